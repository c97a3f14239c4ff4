package io.coldgate.execution.table;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.TableChanges;
import java.time.Duration;
import java.util.Map;

/** The background work on one archived table: it records direct changes in the catalog, and reports those that it cannot. */
final class TableMaintenance {
    private static final Duration PENDING_DDL_CHECK_EVERY = Duration.ofSeconds(1);

    private final Shard shard;
    private final CatalogPolling polling;
    private final TableObserver observer;
    private final SchemaChangeResolver resolver;
    private final AutoIncrementCheck autoIncrement;
    private final CatalogRollbackDetector rollbacks;
    private volatile boolean rollbackCheckDue;
    private volatile boolean recountDue;
    private volatile long lastRunNanos = System.nanoTime();

    TableMaintenance(
            Shard shard,
            CatalogPolling polling,
            TableObserver observer,
            SchemaChangeResolver resolver,
            AutoIncrementCheck autoIncrement,
            CatalogRollbackDetector rollbacks) {
        this.shard = shard;
        this.polling = polling;
        this.observer = observer;
        this.resolver = resolver;
        this.autoIncrement = autoIncrement;
        this.rollbacks = rollbacks;
    }

    /** MariaDB has counted an instant ALTER. Until the identity includes that, a later ALTER could be blamed for it. */
    void scheduleRecount() {
        recountDue = true;
    }

    void scheduleRollbackCheck() {
        rollbackCheckDue = true;
    }

    /** Runs the checks that a write to the table would, so that {@link #refusal} is up to date. */
    void checkWritable() {
        ArchivedTable table = observer.catalogued();
        if (!table.announced() || table.intent() != null) {
            return;
        }
        lastRunNanos = System.nanoTime();
        TableObservation seen = observer.observe();
        if (seen.identity().mismatch() == null) {
            TableLayout layout = seen.fits(table.layout())
                    ? table.layout()
                    : resolver.examine(seen, () -> {}).layout();
            if (seen.fits(layout) && !polling.role().readOnly()) {
                autoIncrement.require(table.withLayout(layout), requireNonNull(seen.live()));
            }
        }
    }

    /** Why the table is refused, as far as is known. Never blocks. */
    Map<TableName, String> refusal() {
        ArchivedTable table = observer.catalogued();
        TableObservation seen = observer.observationOf(table);

        ColdgateException cause = seen == null ? null : seen.identity().mismatch();
        if (cause == null && (table.intent() != null || (seen != null && !seen.fits(table.layout())))) {
            cause = resolver.failureOf(table);
        }
        cause = cause == null && seen != null ? autoIncrement.failure() : cause;
        return cause == null ? Map.of() : Map.of(table.name(), String.valueOf(cause.getMessage()));
    }

    /** Whether the refusal is of a fallen AUTO_INCREMENT, which leaves the table readable. */
    boolean refusesOnlyWrites() {
        ColdgateException fallen = autoIncrement.failure();
        return fallen != null && refusal().containsValue(String.valueOf(fallen.getMessage()));
    }

    long lastRunNanos() {
        return lastRunNanos;
    }

    /** Whether the table may have been renamed, or has pending DDL whose gateway may have gone. */
    boolean isUrgent() {
        DdlIntent intent = observer.catalogued().intent();
        return observer.isUrgent()
                || (intent != null
                        && intent.kind() != DdlIntent.Kind.REPLACED
                        && System.nanoTime() - lastRunNanos > PENDING_DDL_CHECK_EVERY.toNanos());
    }

    boolean isRecountDue() {
        return recountDue;
    }

    boolean isRollbackCheckDue() {
        return rollbackCheckDue;
    }

    /** Refuses the table if its catalog was rolled back to an earlier state. A replica learns of that from its source. */
    void checkForRollback() {
        rollbackCheckDue = false;
        if (polling.role().mayWriteCatalogOf(observer.catalogued())
                && shard.server().call(db -> rollbacks.check(db, observer.catalogued()))) {
            observer.invalidate();
        }
    }

    boolean isDue() {
        TableObservation seen = observer.observedNow();
        return seen == null || observer.needsRecording(seen);
    }

    /** Records direct changes in the catalog, which must happen even if no statement ever uses the table. */
    void run() {
        observer.setUrgent(false);
        recountDue = false;
        lastRunNanos = System.nanoTime();
        ArchivedTable table = observer.catalogued();
        if (table.intent() != null) {
            resolver.changeEnded(table, () -> {});
            return;
        }
        TableObservation seen = observer.observe();
        if (!polling.role().mayWriteCatalogOf(table) || !observer.needsRecording(seen)) {
            return;
        }
        boolean differs = table.announced() && seen.identity().mismatch() == null && !seen.fits(table.layout());
        if (differs) {
            resolver.examine(seen, () -> {});
        }
        try (DbConnection db = shard.server().connect()) {
            db.update("SET lock_wait_timeout = 1");
            if (!differs) {
                observer.recordIdentity(db, table);
            } else if (TableLock.tryTake(db, table.name(), 0)) {
                new TableChanges(shard, db, () -> {}).adopt(table, DirectChangeHints.NONE);
            }
        }
    }

    void observe() {
        observer.observe();
    }

    boolean hasOtherNames() {
        return observer.hasOtherNames();
    }
}
