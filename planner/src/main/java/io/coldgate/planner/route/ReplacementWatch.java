package io.coldgate.planner.route;

import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.Intent;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.DatabaseException;
import io.coldgate.storage.schema.Sighting;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableName;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notices that a table was truncated or swapped for another directly on the server, which its columns do not show. */
final class ReplacementWatch {
    private static final Logger LOG = LoggerFactory.getLogger(ReplacementWatch.class);
    private static final Duration SAMPLE_EVERY = Duration.ofMillis(500);

    /** A lost connection, and each server's time limit. */
    private static final Set<Integer> PASSING = Set.of(0, 1969, 3024);

    /** Given longer, ordinary deletes could have taken the rows. */
    private static final Duration LONGEST_GAP = Duration.ofSeconds(10);

    /**
     * What was noticed.
     *
     * @param rowsIn the table that has the rows now, or its own name if none has
     * @param withdrawn whether they are back
     */
    record Alarm(long layoutVersion, TableName rowsIn, boolean withdrawn) {}

    private final Shard shard;
    private @Nullable Sighting last;
    private long lastVersion;
    private long seenNanos;
    private boolean warned;
    private volatile @Nullable Alarm alarm;

    ReplacementWatch(Shard shard) {
        this.shard = shard;
    }

    @Nullable
    Alarm alarm() {
        return alarm;
    }

    void look(ArchivedTable table, @Nullable LiveTable live) {
        Alarm raised = alarm;
        Intent intent = table.intent();
        boolean recorded = intent != null && intent.kind() == Intent.Kind.REPLACED;
        if (raised != null && !recorded && (raised.withdrawn() || raised.layoutVersion() != table.layoutVersion())) {
            alarm = null;
            last = null;
        }
        if (alarm == null
                && (intent != null
                        || !table.announced()
                        || table.layoutVersion() != lastVersion
                        || System.nanoTime() - seenNanos > LONGEST_GAP.toNanos())) {
            last = null;
        }
        if (live == null) {
            // No row is deleted from a table while it is missing.
            seenNanos = System.nanoTime();
        } else if (alarm != null || (intent == null && table.announced())) {
            try {
                // The pool may close a connection whose query has timed out, so this is not the caller's.
                alarm = shard.server().call(db -> judge(db, table, live));
            } catch (DatabaseException e) {
                if (!warned && !e.contended() && !e.missingTable() && !PASSING.contains(e.code())) {
                    warned = true;
                    LOG.warn("a direct swap or TRUNCATE of {} may go unnoticed: {}", table.name(), e.getMessage());
                }
            }
        }
    }

    private @Nullable Alarm judge(Database db, ArchivedTable table, LiveTable live) {
        Sighting before = last;
        Alarm raised = alarm;
        if (before != null && raised != null) {
            return new Alarm(raised.layoutVersion(), raised.rowsIn(), before.isBack(db, live));
        }
        long start = System.nanoTime();
        boolean due = before == null || start - seenNanos > SAMPLE_EVERY.toNanos() || before.renewed(db);
        if (!due) {
            return null;
        }
        // Taken first, so that a swap at any moment is seen by this look or the next.
        Sighting next = table.layout().differenceFrom(live) == null ? new Sighting(db, table, live, before) : null;
        TableName rowsIn = before == null ? null : before.replacement(db, live).orElse(null);
        if (rowsIn != null) {
            return new Alarm(table.layoutVersion(), rowsIn, false);
        }
        last = next;
        lastVersion = table.layoutVersion();
        seenNanos = start;
        return null;
    }
}
