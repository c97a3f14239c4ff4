package io.coldgate.execution.table;

import io.coldgate.execution.table.TableTracker.Observation;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableChanges;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.schema.Mismatch;
import io.coldgate.storage.table.LiveTable;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Finds out whether a table's AUTO_INCREMENT has fallen back into the archived ids, and remembers that it has not. */
final class AutoIncrementCheck {
    /** At the look of this version, the next value was past every id that was archived up to that purge mark. */
    private record Safe(long version, BigDecimal next, long purgedTo) {}

    private final Shard shard;
    private volatile @Nullable Safe safe;
    private volatile @Nullable Mismatch failure;

    AutoIncrementCheck(Shard shard) {
        this.shard = shard;
    }

    /** Throws if the server could hand out an id that an archived row has. */
    void require(ArchivedTable table, LiveTable live, Observation seen, long purgedTo) {
        Safe known = safe;
        // Within a run of the server only DDL makes the counter fall, and that leads to a new look.
        if (live.autoIncrementColumn() == null || (known != null && known.version() == seen.version())) {
            return;
        }
        if (known != null && known.purgedTo() == purgedTo && seen.counter().compareTo(known.next()) >= 0) {
            safe = new Safe(seen.version(), seen.counter(), purgedTo);
        } else {
            try (Database db = shard.server().connect()) {
                BigDecimal next = new TableChanges(shard, db, () -> {}).requireFreshIds(table, live);
                safe = new Safe(seen.version(), next, purgedTo);
            } catch (Mismatch e) {
                failure = e;
                throw e;
            }
        }
        failure = null;
    }

    /** What the last check threw. */
    @Nullable
    Mismatch failure() {
        return failure;
    }
}
