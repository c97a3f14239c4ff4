package io.coldgate.jobs.compact;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.keyindex.KeyIndexer;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.RowSetDigest;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.lifecycle.EndedArchives;
import io.coldgate.jobs.lifecycle.JobCloser;
import io.coldgate.jobs.lifecycle.SweepResult;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.FileBudget;
import io.coldgate.jobs.rows.RewrittenFile;
import io.coldgate.jobs.rows.SourceTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Rewrites a table's purged files into fewer and better sorted ones, then deletes what has been unused long enough. */
public final class Compactor {
    private static final long RUN_HEAP_BYTES = 48 << 20;

    /** What a run did. */
    public record Result(int filesRead, int filesWritten, long droppedRows, SweepResult swept) {}

    private static final int MAX_PASSES = 5;

    private final JobContext context;
    private final Shard shard;
    private final DbConnection db;
    private final ArchivedTable table;
    private final TableLayout layout;
    private final FileCatalog files;
    private final GuardCatalog guard;
    private final Backoff backoff;
    private int filesRead;
    private int filesWritten;
    private long droppedRows;

    private Compactor(JobContext context, DbConnection db, ArchivedTable table, Backoff backoff) {
        this.context = context;
        this.shard = context.shard();
        this.db = db;
        this.table = table;
        this.layout = context.layoutOf(table, SourceTable.unchanged(db, table.layout()));
        this.files = new FileCatalog(db, table);
        this.guard = new GuardCatalog(db, table);
        this.backoff = backoff;
    }

    /** Compacts, and deletes the objects that were last needed longer ago than {@code grace}. */
    public static Result run(JobContext context, Duration grace) {
        return run(context, grace, false);
    }

    /** With {@code all}, the files in use are left with exactly the archived rows, and all with the same columns. */
    public static Result run(JobContext context, Duration grace, boolean all) {
        try (DbConnection db = context.shard().server().connect()) {
            TableLock.take(db, context.table());
            Backoff backoff = new Backoff(db, context, "compaction");
            ArchivedTable table = TableChanges.findCurrent(context.shard(), db, context.table())
                    .orElse(null);
            SweepResult ended = new EndedArchives(context.shard(), db).sweep(context.table(), grace);
            if (table == null) {
                return new Result(0, 0, 0, ended);
            }
            Compactor compactor = new Compactor(context, db, table, backoff);
            if (all) {
                compactor.compactAll();
            } else {
                compactor.compact();
            }
            new KeyIndexer(
                            db,
                            table.withLayout(compactor.layout),
                            context.shard().orders(),
                            context.shard().store())
                    .run();
            SweepResult sweep = new Sweeper(context.shard(), db, table, backoff).sweep(grace);
            return new Result(compactor.filesRead, compactor.filesWritten, compactor.droppedRows, sweep.plus(ended));
        }
    }

    private void compact() {
        RowIdSet dead = settledTombstones();
        for (List<List<ArchiveFile>> merges = plan(dead); !merges.isEmpty(); merges = plan(dead)) {
            mergeEach(merges, dead);
        }
    }

    /** Clients may delete more rows while the files are rewritten, so it looks again until it finds none. */
    private void compactAll() {
        // The files of an unfinished job are in use, but their rows are not archived.
        JobCloser.abandonOpenJob(context.shard(), db, table, context.progress());
        backoff.transaction(() -> files.moveAll(ArchiveFile.State.ADMITTING, ArchiveFile.State.ABANDONED));
        compact();
        for (int pass = 0; ; pass++) {
            RowIdSet dead = settledTombstones();
            Map<Integer, Integer> deadByFile = files.countAmong(dead);
            List<List<ArchiveFile>> stale = files.inState(ArchiveFile.State.PURGED).stream()
                    .filter(file -> deadByFile.getOrDefault(file.id(), 0) > 0 || !hasTodaysColumns(file))
                    .map(List::of)
                    .toList();
            if (stale.isEmpty()) {
                return;
            }
            if (pass == MAX_PASSES) {
                throw new ColdgateException("clients keep deleting or changing archived rows of " + table.name()
                        + ", so its files still have dead ones; stop them, and run the command again");
            }
            mergeEach(stale, dead);
        }
    }

    /** Only a rewritten file has the column of row ids, and other programs expect the same columns in every file. */
    private boolean hasTodaysColumns(ArchiveFile file) {
        String key = table.key(file.name());
        Extent extent = file.index();
        FileIndex index = FileIndex.decode(extent.cut(
                shard.store().read(key, extent.offset(), extent.length()),
                extent.offset(),
                shard.store().locate(key)));
        Function<List<Column>, List<Object>> form = columns -> columns.stream()
                .<Object>map(column -> List.of(column.id(), column.name(), column.type()))
                .toList();
        return index.hasRowIds() && form.apply(index.ownColumns()).equals(form.apply(layout.columns()));
    }

    private RowIdSet settledTombstones() {
        if (guard.unsettled() > 0) {
            backoff.transaction(() -> {
                guard.lock();
                guard.settle(List.of());
            });
        }
        return guard.tombstones();
    }

    private void mergeEach(List<List<ArchiveFile>> merges, RowIdSet dead) {
        context.progress()
                .phase(
                        "compact",
                        merges.stream()
                                .flatMap(List::stream)
                                .mapToLong(ArchiveFile::rows)
                                .sum());
        merges.forEach(inputs -> merge(inputs, dead));
        context.progress().end();
    }

    private List<List<ArchiveFile>> plan(RowIdSet dead) {
        int openJob = new JobCatalog(db, table).open().map(JobRecord::id).orElse(-1);
        Column tenant = layout.tenant();
        return new CompactionPlan(
                        tenant,
                        tenant == null ? null : shard.orders().of(tenant.type()),
                        context.fileRows(),
                        files.countAmong(dead))
                .merges(files.inState(ArchiveFile.State.PURGED).stream()
                        .filter(file -> file.jobId() != openJob)
                        .toList());
    }

    private void merge(List<ArchiveFile> inputs, RowIdSet dead) {
        RowHasher hasher = RewrittenFile.hasher(layout.columns());
        RowSetDigest.Builder read = new RowSetDigest.Builder();
        Outputs outputs = new Outputs();
        Consumer<Consumer<@Nullable Object[]>> liveRows =
                sorter -> inputs.forEach(input -> readLive(input, dead, row -> {
                    read.add(hasher.hash(row));
                    sorter.accept(row);
                }));
        new TenantOrder(layout, shard.orders()::of).sort(liveRows, RUN_HEAP_BYTES, outputs);
        outputs.flush(outputs.rows.size());
        RowSetDigest written = new RowSetDigest(
                outputs.written.stream().mapToLong(file -> file.digest().rows()).sum(),
                outputs.written.stream()
                        .mapToLong(file -> file.digest().hashSum())
                        .sum());
        if (!written.equals(read.build())) {
            throw new ColdgateException("the compacted files of " + table.name()
                    + " differ from their sources and were not used; please report this");
        }
        backoff.transaction(() -> {
            Ownership.requireSameLayout(table, guard.lock());
            long epoch = guard.filesChanged();
            outputs.written.forEach(file -> files.addCompacted(file.file(), file.rowIds(), epoch));
            files.retire(inputs, epoch);
            new TableCatalog(db, shard.name()).saveTenant(table.withLayout(layout));
        });
        filesRead += inputs.size();
        filesWritten += outputs.written.size();
    }

    /** Hands over each row that is not dead, with its id after its values. */
    private void readLive(ArchiveFile input, RowIdSet dead, Consumer<@Nullable Object[]> rows) {
        StoredFile.follow(shard.store(), table, input)
                .ifPresent(stored -> stored.forEachRow(Filter.all(), layout.columns(), (row, rowId) -> {
                    if (dead.contains(rowId)) {
                        droppedRows++;
                    } else {
                        rows.accept(RewrittenFile.withId(row, rowId));
                    }
                    return true;
                }));
        context.progress().advance(input.rows());
    }

    /** Cuts sorted rows into files, between tenants where that leaves a file at least half full. */
    private final class Outputs implements TenantOrder.Sink {
        private final List<RewrittenFile> written = new ArrayList<>();
        private final List<@Nullable Object[]> rows = new ArrayList<>();
        private final int firstId = files.nextId();
        private long heapBytes;
        private int tenantStart;

        @Override
        public void accept(@Nullable Object[] row, boolean newTenant) {
            tenantStart = newTenant ? rows.size() : tenantStart;
            if (rows.size() >= context.fileRows() || heapBytes >= FileBudget.HEAP_BYTES) {
                flush(tenantStart * 2 >= rows.size() ? tenantStart : rows.size());
            }
            rows.add(row);
            heapBytes += FileBudget.heapBytes(row);
        }

        void flush(int count) {
            if (count > 0) {
                written.add(
                        RewrittenFile.write(shard, table, layout, firstId + written.size(), rows.subList(0, count)));
            }
            heapBytes = rows.stream().mapToLong(FileBudget::heapBytes).sum();
            tenantStart = 0;
        }
    }
}
