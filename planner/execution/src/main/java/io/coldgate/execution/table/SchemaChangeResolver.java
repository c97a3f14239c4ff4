package io.coldgate.execution.table;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.sql.error.Refusal;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds out what DDL has done to one archived table, whether it ran through a gateway or directly on the server. */
public final class SchemaChangeResolver {
    public static final Duration CHANGE_WAIT = Duration.ofSeconds(20);

    /** Examining a change may scan a whole column, so a failure is cached for this many times the time that it took. */
    private static final int FAILURE_TIME_SHARE = 20;

    private record Failure(
            ArchivedTable table, @Nullable LiveTable live, SchemaMismatchException cause, long untilNanos) {}

    /** A layout that fits the table, and that the catalog may not have yet, as on a replica. */
    record Adopted(ArchivedTable catalogued, TableLayout layout) {}

    private final Object examining = new Object();

    private volatile @Nullable Adopted adopted;

    private volatile @Nullable Failure failure;
    private final Shard shard;

    SchemaChangeResolver(Shard shard) {
        this.shard = shard;
    }

    /** The table with the layout that {@link #examine} found, if that fits the observation, and otherwise as it is. */
    ArchivedTable withAdoptedLayout(ArchivedTable listed, @Nullable TableObservation seen) {
        Adopted known = adopted;
        return known != null && known.catalogued().equals(listed) && seen != null && seen.fits(known.layout())
                ? listed.withLayout(known.layout())
                : listed;
    }

    /** Why the last attempt on this version of the table failed. Null if none has. */
    @Nullable
    SchemaMismatchException failureOf(ArchivedTable table) {
        Failure last = failure;
        return last != null && last.table().equals(table) ? last.cause() : null;
    }

    /** Waits until the table's pending DDL is in the catalog. If the DDL's gateway has gone, this records the outcome. */
    void awaitChange(ArchivedTable table, Runnable stillWanted) {
        long start = System.nanoTime();
        while (!changeEnded(table, stillWanted)) {
            stillWanted.run();
            if (System.nanoTime() - start > CHANGE_WAIT.toNanos()) {
                throw Refusal.FAILURE.of(
                        table.name()
                                + " is being changed by another statement; end any open transaction that has used it, and try again");
            }
            Threads.sleep(Duration.ofMillis(25));
        }
    }

    boolean changeEnded(ArchivedTable table, Runnable stillWanted) {
        DdlIntent intent = requireNonNull(table.intent());
        if (!shard.server()
                .call(db -> new TableCatalog(db, shard.name()).reload(table))
                .map(ArchivedTable::intent)
                .equals(Optional.of(intent))) {
            return true;
        }
        TableChanges.requireNotReplaced(table);
        if (shard.server().call(db -> intent.running(db) || db.isReadOnly())) {
            return false;
        }
        return cachingFailure(table, null, db -> {
            new TableChanges(shard, db, stillWanted).settle(table, intent.id(), null);
            return true;
        });
    }

    /** Finds the layout that fits the live table, for the next poll to use. It is read-only, and throws if none fits. */
    Adopted examine(TableObservation seen, Runnable stillWanted) {
        ArchivedTable table = seen.catalogued();
        return cachingFailure(table, seen.live(), db -> {
            if (!new TableCatalog(db, shard.name()).reload(table).equals(Optional.of(table))) {
                throw new StaleCatalogException(table.name());
            }
            TableChanges changes = new TableChanges(shard, db, stillWanted);
            LiveTable live = changes.live(table);
            Adopted known = adopted;
            if (known == null
                    || !known.catalogued().equals(table)
                    || known.layout().differenceFrom(live) != null) {
                known = new Adopted(table, changes.examine(table, live, DirectChangeHints.NONE));
            }
            adopted = known;
            return known;
        });
    }

    private <T> T cachingFailure(ArchivedTable table, @Nullable LiveTable live, Function<DbConnection, T> work) {
        synchronized (examining) {
            long start = System.nanoTime();
            Failure last = failure;
            if (last != null
                    && last.table().equals(table)
                    && Objects.equals(last.live(), live)
                    && start - last.untilNanos() < 0) {
                throw last.cause();
            }
            try (DbConnection db = shard.server().connect()) {
                T result = work.apply(db);
                failure = null;
                return result;
            } catch (SchemaMismatchException e) {
                failure = new Failure(table, live, e, start + (System.nanoTime() - start) * FAILURE_TIME_SHARE);
                throw e;
            }
        }
    }
}
