package io.coldgate.jobs.restore;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.HoldCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.dependents.ParentLookup;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.PacketLimit;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.Fence;
import io.coldgate.jobs.coordination.GuardRequest;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.lifecycle.ArchiveCloser;
import io.coldgate.jobs.lifecycle.JobCloser;
import io.coldgate.jobs.lifecycle.LostArchive;
import io.coldgate.jobs.lifecycle.TableHold;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.NoWaitRows;
import io.coldgate.jobs.rows.RowMatcher;
import io.coldgate.jobs.rows.RowSelection;
import io.coldgate.jobs.rows.SourceTable;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Puts archived rows back into MySQL. A batch inserts its rows and gives them tombstones in one transaction, so the
 * tombstones are also the checkpoint.
 */
public final class Restorer {
    private static final long BATCH_HEAP_BYTES = 4 << 20;
    private static final int DUPLICATE_KEY = 1062;

    private record Row(@Nullable Object[] values, long id) {}

    private final JobContext context;
    private final RowSelection selection;
    private final DbConnection db;
    private final ArchivedTable table;
    private final TableLayout layout;
    private final GuardCatalog guard;
    private final GuardRequest guardRequest;
    private final RowInserts inserts;
    private final List<ParentLookup> foreignKeys;
    private final SourceTable source;
    private final Backoff backoff;
    private final Throttle throttle;
    private final List<Row> batch = new ArrayList<>();
    private long batchBytes;
    private long restored;
    private long orphans;
    private String firstOrphan = "";

    /** The tombstones that clients have written since the job began. */
    private RowIdSet thawed = RowIdSet.EMPTY;

    private long knownEpoch;

    private Restorer(
            JobContext context, RowSelection selection, DbConnection db, ArchivedTable table, Throttle throttle) {
        this.context = context;
        this.selection = selection;
        this.db = db;
        this.table = table;
        this.layout = table.layout();
        this.throttle = throttle;
        this.guard = new GuardCatalog(db, table);
        this.guardRequest = new GuardRequest(db, table);
        this.inserts = new RowInserts(layout, SourceTable.unchanged(db, layout));
        this.foreignKeys = ParentLookup.of(layout, ServerObjects.foreignKeys(db));
        this.source = new SourceTable(db, layout, new JobRecord.Cutoff(0, ZoneOffset.UTC));
        this.backoff = new Backoff(db, context, "restore");
        RowInserts.enter(db);
    }

    /**
     * What a run did.
     *
     * @param plain whether the table is left without an archive
     */
    public record Result(long rows, boolean plain) {}

    public static Result run(JobContext context, RowSelection selection) {
        Shard shard = context.shard();
        try (DbConnection db = shard.server().connect();
                Throttle throttle = new Throttle(shard, context.pace())) {
            TableLock.take(db, context.table());
            LostArchive.requireNone(shard, db, context.table());
            JobRecord.Cutoff cutoff = JobRecord.Cutoff.now(db);
            ArchivedTable table =
                    TableChanges.findCurrent(shard, db, context.table()).orElse(null);
            long rows = table == null ? 0 : new Restorer(context, selection, db, table, throttle).restore(cutoff);
            return new Result(rows, selection.equals(RowSelection.ALL) && new ArchiveCloser(context, db).run(table));
        }
    }

    /** Brings back those of a filter's rows that are wanted, and holds none. The caller has the table's job lock. */
    public static void thaw(
            JobContext context, ArchivedTable table, Filter filter, Predicate<@Nullable Object[]> wanted) {
        try (DbConnection db = context.shard().server().connect();
                Throttle throttle = new Throttle(context.shard(), context.pace());
                ArchiveScanner scanner = new ArchiveScanner(context.shard().store(), new ArchiveCache(0))) {
            Restorer restorer = new Restorer(context.silent(), RowSelection.ALL, db, table, throttle);
            restorer.knownEpoch = restorer.guard.read().epoch();
            List<Column> columns = table.layout().columns();
            ScanRequest scan = new ScanRequest(table, ArchiveView.current(db, table), filter, columns, new ScanStats());
            scanner.scan(
                    scan,
                    true,
                    () -> {},
                    page -> page.forEachRow(columns, (row, rowId) -> {
                        if (wanted.test(row)) {
                            restorer.add(new Row(row, rowId));
                        }
                        return true;
                    }));
            restorer.flush();
            restorer.requireNoOrphans();
        }
    }

    private long restore(JobRecord.Cutoff cutoff) {
        requireNoTrigger();
        Shard shard = context.shard();
        boolean all = selection.equals(RowSelection.ALL);
        try (RowMatcher matcher = all
                        ? null
                        : new RowMatcher(
                                shard, context.pruner(), table, true, selection.condition(context, layout), cutoff);
                ArchiveScanner scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0))) {
            if (all) {
                TableHold.place(shard, table.name());
                JobCloser.abandonOpenJob(context.shard(), db, table, context.progress());
            }
            if (!shard.server().version().mariaDb()) {
                // MySQL cannot insert without waiting, so a client must not hold a gap and then ask for the guard.
                guardRequest.make();
                Fence.pass(shard, db, table, Fence.Change.FILES, backoff);
            }
            knownEpoch = guard.read().epoch();
            ArchiveView view = ArchiveView.current(db, table);
            Filter filter = matcher == null ? Filter.all() : matcher.filter();
            List<ArchiveFile> files =
                    view.files().stream().filter(filter::mayMatch).toList();
            context.progress()
                    .phase(
                            "restore",
                            files.stream().mapToLong(ArchiveFile::rows).sum());
            for (ArchiveFile file : files) {
                RowIdSet chosen = matcher == null ? null : matcher.matches(file);
                long before = restored;
                if (chosen == null || !chosen.isEmpty()) {
                    ScanRequest scan = new ScanRequest(
                            table,
                            new ArchiveView(List.of(file), view.below(), view.dead()),
                            filter,
                            layout.columns(),
                            new ScanStats());
                    scanner.scan(
                            scan,
                            true,
                            () -> {},
                            page -> page.forEachRow(layout.columns(), (row, rowId) -> {
                                if (chosen == null || chosen.contains(rowId)) {
                                    add(new Row(row, rowId));
                                }
                                return true;
                            }));
                    flush();
                }
                context.progress().advance(file.rows() - (restored - before));
            }
        }
        context.progress().end();
        Manifest.checkpoint(shard.store(), db, table, shard.owner());
        requireNoOrphans();
        return restored;
    }

    private void requireNoOrphans() {
        if (orphans > 0) {
            throw new ColdgateException(
                    orphans + " of the rows of " + table.name()
                            + " stay archived, as they have no parent, such as " + firstOrphan
                            + "; `coldgate validate` lists them. Put their parents back or delete them through the gateway, and run the command again");
        }
    }

    private void requireNoTrigger() {
        List<TableName> triggers = Triggers.unguarded(db, table.name(), "INSERT");
        if (!triggers.isEmpty()) {
            TableName trigger = triggers.get(0);
            throw new ColdgateException(
                    "trigger " + trigger.name() + " would fire for every restored row; " + Triggers.remedy(trigger));
        }
    }

    private void add(Row row) {
        batch.add(row);
        batchBytes += Values.heapBytes(row.values());
        if (batch.size() >= context.pace().batchRows() || batchBytes >= BATCH_HEAP_BYTES) {
            flush();
        }
    }

    /** @param orphans the rows that stay archived, each with the foreign key that has no parent for it */
    private record Moved(int rows, long epoch, List<String> orphans) {}

    private void flush() {
        if (batch.isEmpty()) {
            return;
        }
        Moved moved = backoff.yieldingToWrites(throttle, new GuardCatalog(db, table), () -> {
            Ownership.requireSameLayout(table, guard.lock());
            thawed = thawed.plus(guard.tombstones(knownEpoch, Long.MAX_VALUE));
            List<Row> rows = new ArrayList<>(batch);
            rows.removeIf(row -> thawed.contains(row.id()));
            List<String> left = new ArrayList<>();
            for (ParentLookup parents : foreignKeys) {
                for (@Nullable Object[] orphan : parents.orphans(db, values(rows))) {
                    rows.removeIf(row -> row.values() == orphan);
                    left.add(layout.displayKey(layout.keyOf(orphan)) + " under foreign key "
                            + parents.key().name());
                }
            }
            // The guard is written first, so that a binlog reader can tell a move between tiers by its first event.
            long epoch = guard.settle(rows.stream().map(Row::id).toList());
            if (!rows.isEmpty()) {
                insert(values(rows));
                requireParentsStay(values(rows));
            }
            return new Moved(rows.size(), epoch, left);
        });
        knownEpoch = moved.epoch();
        restored += moved.rows();
        firstOrphan = orphans > 0 || moved.orphans().isEmpty()
                ? firstOrphan
                : moved.orphans().get(0);
        orphans += moved.orphans().size();
        batch.clear();
        batchBytes = 0;
        context.progress().advance(moved.rows());
    }

    private static List<@Nullable Object[]> values(List<Row> rows) {
        return rows.stream().<@Nullable Object[]>map(Row::values).toList();
    }

    /**
     * Checks that no direct client is deleting the rows' parents. A delete from now on will find the inserted rows, and
     * a dirty read shows one that came earlier. Locking the parents instead could deadlock with a client that waits for
     * the guard.
     */
    private void requireParentsStay(List<@Nullable Object[]> rows) {
        for (ParentLookup parents : foreignKeys) {
            boolean stay = context.shard().server().call(other -> {
                other.update("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
                return other.transaction(() -> parents.orphans(other, rows).isEmpty());
            });
            if (!stay) {
                throw new ColdgateException(
                        "a direct client is deleting rows of " + parents.key().parent() + " that archived rows of "
                                + table.name() + " refer to; run the command again once it has finished");
            }
        }
    }

    private void insert(List<@Nullable Object[]> rows) {
        try {
            inserts.statements(
                    rows,
                    sql -> guardRequest.makeIfLost(
                            () -> NoWaitRows.write(db, () -> db.update(PacketLimit.fitting(db, sql)))));
        } catch (DatabaseException e) {
            throw e.code() != DUPLICATE_KEY
                    ? e
                    : new ColdgateException(
                            "a row in MySQL has the key of an archived row of " + table.name() + " ("
                                    + ColdgateException.reason(e)
                                    + "); change or delete it directly on the server, and run the command again",
                            e);
        }
        // From here on no DDL can change the table before the commit.
        requireNoTrigger();
        SourceTable.unchanged(db, layout);
        List<List<Object>> keys = rows.stream().map(layout::keyOf).toList();
        Map<Tuple, Long> found = source.lock(keys);
        RowHasher hasher = layout.hasher();
        for (int i = 0; i < rows.size(); i++) {
            if (!Long.valueOf(hasher.hash(rows.get(i)))
                    .equals(found.get(new Tuple(keys.get(i).toArray())))) {
                throw new ColdgateException(
                        "MySQL did not store row " + layout.displayKey(keys.get(i)) + " of " + table.name()
                                + " as the archive has it, so its batch was rolled back; check the table's generated columns and max_allowed_packet");
            }
        }
        String tenant = selection.tenant();
        String these = RowInserts.anyOf(layout.key(), keys, ZoneOffset.UTC);
        if (tenant != null) {
            new HoldCatalog(db, table).addTenant(RowSelection.tenantColumn(context, layout), tenant, these);
        } else if (selection.where() != null) {
            new HoldCatalog(db, table).addRows(these);
        }
    }
}
