package io.coldgate.jobs.ddl;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.schema.ArchivedRowChecks;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.schema.LayoutChange;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ownership.Ownership;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps the catalog in step with changes to archived tables, whether they came through a gateway or not. */
public final class TableChanges {
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final Shard shard;
    private final DbConnection db;
    private final Runnable stillWanted;
    private final TableCatalog catalog;
    private final IdentityCheck identity;
    private final LayoutLock layoutLock;
    private final ManifestUpdater manifests;

    /** @param stillWanted runs during long work and waits, and throws to give up */
    public TableChanges(Shard shard, DbConnection db, Runnable stillWanted) {
        this.shard = shard;
        this.db = db;
        this.stillWanted = stillWanted;
        this.catalog = new TableCatalog(db, shard.name());
        this.identity = new IdentityCheck(shard);
        this.layoutLock = new LayoutLock(db, stillWanted);
        this.manifests = new ManifestUpdater(shard, db);
    }

    /** Finds a table's live archive, checks that this database owns it, and brings it up to date. Needs the {@link TableLock}. */
    public static Optional<ArchivedTable> findCurrent(Shard shard, DbConnection db, TableName name) {
        Optional<ArchivedTable> found = new TableCatalog(db, shard.name()).find(name);
        found.ifPresent(table -> Ownership.manifest(shard, db, table));
        return found.map(table -> caughtUp(shard, db, table));
    }

    /** Finishes any interrupted DDL, adopts direct changes, and returns the table as it is now. Needs the {@link TableLock}. */
    public static ArchivedTable caughtUp(Shard shard, DbConnection db, ArchivedTable table) {
        TableChanges changes = new TableChanges(shard, db, () -> {});
        return changes.adopt(changes.recovered(table), DirectChangeHints.NONE);
    }

    /** As {@link #recover}, for a command that goes by the table's name. */
    public ArchivedTable recovered(ArchivedTable table) {
        return recover(table)
                .filter(now -> now.name().equals(table.name()))
                .orElseThrow(() -> new ColdgateException(
                        table.name() + " has just been renamed, emptied or dropped; run the command again"));
    }

    public ArchivedRowChecks rowsOf(ArchivedTable table) {
        return new ArchivedRowChecks(db, shard.store(), table, stillWanted);
    }

    public LiveTable live(ArchivedTable table) {
        LiveTable live = LiveTable.read(db, table.name())
                .orElseThrow(
                        () -> new SchemaMismatchException(
                                table.name(),
                                "it no longer exists",
                                "put it back, or run `coldgate adopt " + table.name()
                                        + " --moved-to NAME` if it was renamed, or the same with --discard-archive if it was dropped"));
        if (!live.canMoveRows()) {
            throw new SchemaMismatchException(
                    table.name(), "it is no longer a plain InnoDB table", "undo that change there");
        }
        return live;
    }

    /** Throws if a catalog of format 1 says that the table was replaced directly on the server. */
    public static void requireNotReplaced(ArchivedTable table) {
        DdlIntent intent = table.intent();
        if (intent != null && intent.kind() == DdlIntent.Kind.REPLACED) {
            throw SchemaMismatchException.replaced(
                    table.name(), new TableName(table.name().schema(), intent.name()));
        }
    }

    /** Clears the record that makes {@link #requireNotReplaced} throw. */
    public void vouchFor(ArchivedTable table) {
        layoutLock.run(List.of(table), () -> {
            if (table.intent() != null) {
                catalog.clearIntent(table);
            }
        });
    }

    /** The layout that fits the table as it is now. Changes nothing. */
    public TableLayout examine(ArchivedTable table, LiveTable live, DirectChangeHints hints) {
        TableLayout layout = fittingLayout(table, live, hints);
        requireIdentity(table, layout.named(live.name()), hints);
        return layout;
    }

    /**
     * Throws if the table is not the recorded one. Otherwise returns an action that records its identity as it was
     * found.
     */
    private Runnable requireIdentity(ArchivedTable table, TableLayout layout, DirectChangeHints hints) {
        return identity.require(
                db, table.withLayout(layout), hints, !layout.name().equals(table.name()));
    }

    private TableLayout fittingLayout(ArchivedTable table, LiveTable live, DirectChangeHints hints) {
        if (hints.equals(DirectChangeHints.NONE)) {
            if (table.layout().differenceFrom(live) == null) {
                return table.layout();
            }
            // The operator must be told that this may be another table before being asked about its columns.
            requireIdentity(table, table.layout().named(live.name()), hints);
        }
        try (ArchivedRowChecks rows = rowsOf(table)) {
            return new LayoutChange(db, shard.server().version(), table, live, rows).adopting(hints);
        }
    }

    /** For a command that changes nothing: the table with the layout that a job would adopt. */
    public ArchivedTable asItStands(ArchivedTable table) {
        requireNotReplaced(table);
        LiveTable live = live(table);
        if (table.intent() != null) {
            throw new ColdgateException(
                    table.name()
                            + " is being changed; run the command again afterwards, or `coldgate archive` if that was interrupted");
        }
        return table.withLayout(examine(table, live, DirectChangeHints.NONE));
    }

    /** Throws if the server would hand out an id that an archived row has, and otherwise returns the next one. */
    public BigDecimal requireFreshIds(ArchivedTable table, LiveTable live) {
        BigDecimal next = InnoDbSize.of(db, table.name()).nextAutoIncrement();
        try (ArchivedRowChecks rows = rowsOf(table)) {
            BigDecimal needed = rows.counterFrom(live, next);
            if (needed.compareTo(next) > 0) {
                throw new SchemaMismatchException(
                        table.name(),
                        "AUTO_INCREMENT is " + next + " but ids up to " + needed.subtract(BigDecimal.ONE)
                                + " are archived, so they could be used again",
                        "run: ALTER TABLE " + table.name().sql() + " AUTO_INCREMENT = " + needed);
            }
        }
        return next;
    }

    /** Records what was done directly on the server. Needs the {@link TableLock}. */
    public ArchivedTable adopt(ArchivedTable table, DirectChangeHints hints) {
        return adopt(table, live(table), hints);
    }

    /** As {@link #adopt(ArchivedTable, DirectChangeHints)}, for a table that may now have another name. */
    public ArchivedTable adopt(ArchivedTable table, LiveTable live, DirectChangeHints hints) {
        TableLayout layout;
        Runnable recordIdentity;
        try {
            layout = fittingLayout(table, live, hints).named(live.name());
            recordIdentity = requireIdentity(table, layout, hints);
        } catch (SchemaMismatchException e) {
            identity.record(db, table);
            throw e;
        }
        if (layout.columns().equals(table.layout().columns())
                && live.name().equals(table.name())
                && hints.equals(DirectChangeHints.NONE)) {
            recordIdentity.run();
            return table;
        }
        layoutLock.run(List.of(table), () -> {
            catalog.saveLayout(table.withLayout(layout));
            recordIdentity.run();
        });
        ArchivedTable adopted = catalog.reload(table).orElseThrow();
        manifests.checkpoint(adopted);
        return adopted;
    }

    /** Ends the archive of a table that was emptied or dropped directly on the server. Needs the {@link TableLock}. */
    public void discard(ArchivedTable table) {
        layoutLock.run(List.of(table), () -> catalog.end(table));
        manifests.recordEnd(table);
    }

    /** Records what a statement is about to do. Every write that does not know of it has ended when this returns. */
    public void begin(Map<ArchivedTable, DdlIntent> intents) {
        try {
            intents.forEach((table, intent) -> TableRebuilds.begin(shard, db, table, intent.id()));
            layoutLock.run(intents.keySet(), () -> intents.forEach(catalog::saveIntent));
        } catch (RuntimeException e) {
            intents.forEach((table, intent) ->
                    TableRebuilds.end(shard, db, table, intent.id(), TableRebuilds.RebuildEffect.FAILED));
            throw e;
        }
    }

    /**
     * Ends what {@link TableRebuilds#begin} began for a statement without an intent. If the table has other ids now,
     * the manifest is advanced, so that a catalog from before the rebuild is not mistaken for part of a fully restored
     * database.
     */
    public void endRebuild(ArchivedTable table, long id, TableRebuilds.RebuildEffect outcome) {
        if (!TableRebuilds.end(shard, db, table, id, outcome)) {
            return;
        }
        db.update("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
        GuardCatalog guard = new GuardCatalog(db, table);
        try {
            db.inTransaction(() -> {
                guard.lock();
                guard.settle(List.of());
            });
        } catch (DatabaseException e) {
            if (!e.contended()) {
                throw e;
            }
        }
        // A job that is running writes the manifest itself.
        if (TableLock.tryTake(db, table.name(), 0)) {
            catalog.reload(table).ifPresent(manifests::checkpoint);
        }
    }

    /**
     * Waits for any DDL that is running, completes the catalog's side of any that was interrupted, and returns the
     * table as the catalog then has it.
     */
    public Optional<ArchivedTable> recover(ArchivedTable known) {
        while (true) {
            Optional<ArchivedTable> table = catalog.reload(known);
            DdlIntent intent = table.map(ArchivedTable::intent).orElse(null);
            if (intent == null) {
                return table;
            }
            if (intent.running(db)) {
                stillWanted.run();
                Threads.sleep(PAUSE);
            } else {
                settle(table.get(), intent.id(), null);
            }
        }
    }

    /**
     * Updates the catalog for every table of a statement that has ended. This takes no guard, since a client that is
     * waiting for the result may hold it. None is needed: gateways that know of an intent watch for its end.
     *
     * @param applied whether the statement took effect, or null to tell from the tables
     */
    public void settle(ArchivedTable any, long intentId, @Nullable Boolean applied) {
        List<ArchivedTable> all = catalog.inSchema(any.name().schema());
        List<ArchivedTable> tables = all.stream()
                .filter(table -> table.intent() != null && table.intent().id() == intentId)
                .toList();
        List<Runnable> steps = new ArrayList<>();
        List<ArchivedTable> changed = new ArrayList<>();
        List<ArchivedTable> ended = new ArrayList<>();
        for (ArchivedTable table : tables) {
            DdlIntent intent = requireNonNull(table.intent());
            if (applied == null) {
                requireNotReplaced(table);
            }
            if (!(applied != null ? applied : InterruptedDdl.tookEffect(db, table, intent))) {
                continue;
            }
            if (intent.kind() == DdlIntent.Kind.TRUNCATE || intent.kind() == DdlIntent.Kind.DROP) {
                steps.add(() -> catalog.end(table));
                ended.add(table);
                continue;
            }
            ArchivedTable next = table.withLayout(layoutAfter(table, intent));
            // An unpurged copy under the new name was made from the table that had that name before, so it is ended.
            all.stream()
                    .filter(other -> !other.announced() && other.name().equals(next.name()))
                    .forEach(other -> steps.add(() -> catalog.end(other)));
            steps.add(() -> catalog.saveLayout(next));
            changed.add(next);
        }
        boolean first = db.transaction(() -> {
            boolean ours = tables.stream().allMatch(catalog::clearIntent);
            if (ours) {
                steps.forEach(Runnable::run);
            }
            return ours;
        });
        if (first) {
            if (applied != null) {
                // An ALTER of columns may partition the table anew as well.
                TableRebuilds.RebuildEffect outcome =
                        applied ? TableRebuilds.RebuildEffect.REPARTITIONED : TableRebuilds.RebuildEffect.FAILED;
                tables.forEach(table -> TableRebuilds.end(shard, db, table, intentId, outcome));
            }
            changed.forEach(manifests::checkpoint);
            ended.forEach(manifests::recordEnd);
        }
    }

    private TableLayout layoutAfter(ArchivedTable table, DdlIntent intent) {
        TableName name = new TableName(table.name().schema(), intent.name());
        LiveTable live = live(table.withLayout(table.layout().named(name)));
        if (intent.columns().isEmpty()) {
            return table.layout().named(live.name());
        }
        try (ArchivedRowChecks rows = rowsOf(table)) {
            return new LayoutChange(db, shard.server().version(), table, live, rows).following(intent);
        }
    }

    public boolean hasHotRows(ArchivedTable table) {
        return InterruptedDdl.hasHotRows(db, table);
    }

    /** Starts the grace period of the files of a table whose schema, and so whose catalog, has been dropped. */
    public void endedWithSchema(ArchivedTable table) {
        manifests.endedWithSchema(table);
    }
}
