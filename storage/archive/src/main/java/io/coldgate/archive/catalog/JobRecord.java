package io.coldgate.archive.catalog;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.Temporals;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One run of {@code archive} over a table.
 *
 * @param coveredKey the last key of the last file; empty before the first
 * @param checkpointKey how far the copy has read
 * @param paused why the job is waiting, if it is
 * @param keptRows copied rows that the purge left in MySQL
 */
public record JobRecord(
        int id,
        State state,
        String archiveWhen,
        Cutoff cutoff,
        List<Object> coveredKey,
        List<Object> checkpointKey,
        @Nullable String paused,
        String startedAt,
        String updatedAt,
        long purgedRows,
        long keptRows) {
    /** The stages of a job. */
    public enum State {
        COPYING,
        VALIDATING,
        VALIDATED,
        /** Its files came from an export, and await their purge. */
        IMPORTED,
        PURGING,
        DONE,
        ABANDONED;

        public boolean open() {
            return this != DONE && this != ABANDONED;
        }
    }

    /** The moment and zone in which the condition is evaluated, so that {@code NOW()} stays still. */
    public record Cutoff(long epochMicros, ZoneOffset zone) {
        public static Cutoff now(DbConnection db) {
            return db.list(
                            "SELECT UNIX_TIMESTAMP(), TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())",
                            row -> new Cutoff(
                                    row.getLong(1) * Temporals.SECOND, ZoneOffset.ofTotalSeconds(row.getInt(2))))
                    .get(0);
        }

        /** Fixes a connection's {@code NOW()} and time zone at this cutoff. */
        public void stopClockOf(DbConnection db) {
            db.update(
                    "SET time_zone = ?, timestamp = ?",
                    zone.getTotalSeconds() == 0 ? "+00:00" : zone.getId(),
                    BigDecimal.valueOf(epochMicros, 6));
        }

        public String utc() {
            return Temporals.formatDateTime(Temporals.fromEpochMicros(epochMicros), 0);
        }
    }
}
