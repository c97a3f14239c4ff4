package io.coldgate.plan.session;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The settings that change what a statement means, as the server reports them.
 *
 * @param resultsCharset null where each column is sent in its own
 * @param zone null for a time zone whose offset can change
 * @param timeoutMillis 0 for none
 * @param auroraReadCommitted whether this is an Aurora reader on which READ COMMITTED gives a statement no snapshot
 * @param snapshotIsolation whether InnoDB fails a transaction that locks a row newer than its snapshot
 * @param resultFormat null where no result goes to a client
 */
public record SessionState(
        Dialect dialect,
        @Nullable String schema,
        String connectionCharset,
        @Nullable String resultsCharset,
        Set<String> sqlMode,
        @Nullable ZoneOffset zone,
        long selectLimit,
        String isolation,
        long maxPacketBytes,
        long timeoutMillis,

        boolean foreignKeyChecks,
        boolean auroraReadCommitted,
        boolean snapshotIsolation,
        @Nullable ResultFormat resultFormat) {
    /**
     * The further settings that shape a result's column definitions.
     *
     * @param charset empty for NULL, which differs from {@code binary} here
     * @param collation the number that text columns are sent with, which no variable shows
     * @param divisionDigits {@code div_precision_increment}
     */
    public record ResultFormat(String charset, int collation, int divisionDigits) {}

    /** Whether operators and strings mean what Coldgate's own evaluation takes them to mean. */
    public boolean ordinaryMode() {
        return Collections.disjoint(
                sqlMode, Set.of("HIGH_NOT_PRECEDENCE", "PAD_CHAR_TO_FULL_LENGTH", "EMPTY_STRING_IS_NULL"));
    }

    public ZoneOffset zoneOrUtc() {
        return zone == null ? ZoneOffset.UTC : zone;
    }

    public static String isolationVariable(ServerVersion version) {
        return version.mariaDb() && version.number() < 110_101 ? "tx_isolation" : "transaction_isolation";
    }
}
