package io.coldgate.execution.table;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.jobs.ddl.TableChanges;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Finds out whether a table's AUTO_INCREMENT has fallen back into the archived ids, and remembers that it has not. */
final class AutoIncrementCheck {
    /** At the observation of this version, the next value was past every id that was archived up to that purge mark. */
    private record Safe(long version, BigDecimal next, long purgedTo) {}

    private final Shard shard;
    private final TableObserver observer;
    private volatile @Nullable Safe safe;
    private volatile @Nullable SchemaMismatchException failure;

    AutoIncrementCheck(Shard shard, TableObserver observer) {
        this.observer = observer;
        this.shard = shard;
    }

    /** Throws if the server could hand out an id that an archived row has. */
    void require(ArchivedTable table, LiveTable live) {
        TableObservation seen = observer.observe();
        long purgedTo = observer.purgedTo();
        Safe known = safe;
        // Within a run of the server only DDL makes the counter fall, and that leads to a new observation.
        if (live.autoIncrementColumn() == null || (known != null && known.version() == seen.version())) {
            return;
        }
        if (known != null
                && known.purgedTo() == purgedTo
                && seen.nextAutoIncrement().compareTo(known.next()) >= 0) {
            safe = new Safe(seen.version(), seen.nextAutoIncrement(), purgedTo);
        } else {
            try (DbConnection db = shard.server().connect()) {
                BigDecimal next = new TableChanges(shard, db, () -> {}).requireFreshIds(table, live);
                safe = new Safe(seen.version(), next, purgedTo);
            } catch (SchemaMismatchException e) {
                failure = e;
                throw e;
            }
        }
        failure = null;
    }

    /** What the last check threw. */
    @Nullable
    SchemaMismatchException failure() {
        return failure;
    }
}
