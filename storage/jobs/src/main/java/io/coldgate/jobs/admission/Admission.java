package io.coldgate.jobs.admission;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.keyindex.KeyIndexer;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.Fence;
import io.coldgate.jobs.coordination.RangeLockHolders;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.lifecycle.ArchiveRegistrar;
import io.coldgate.jobs.lifecycle.JobCloser;
import io.coldgate.jobs.lifecycle.LostArchive;
import io.coldgate.jobs.lifecycle.TableHold;
import io.coldgate.jobs.rows.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns files whose rows never were in MySQL, such as those of a load or an import, into part of a table's archive.
 *
 * <p>Files are read back, entered in the catalog as {@code ADMITTING}, and made known to the gateways. Then each is
 * admitted in a transaction of its own, which holds the guard, checks the file's keys against both tiers and moves
 * {@code purged_to} past it, as a purge batch would. Rows that must not become visible get a tombstone in that
 * transaction.
 *
 * <p>An admission holds the table's job lock while it is open. Row ids only grow, so admitting a file abandons any copy
 * that awaits its purge.
 */
public final class Admission implements AutoCloseable {
    /** What becomes of a row whose key a stored row, or one that arrived before it, already has. */
    public enum Policy {
        KEEP,
        REPLACE
    }

    /**
     * What became of some rows.
     *
     * @param admitted includes those that replaced another
     * @param kept left out, because a row with their key stays
     * @param conflicting left out, because another row has their value of a further unique key
     * @param orphaned left out, because a foreign key finds no parent for them
     */
    public record RowCounts(long admitted, long replaced, long kept, long conflicting, long orphaned) {
        public static final RowCounts NOTHING = new RowCounts(0, 0, 0, 0, 0);

        public RowCounts plus(RowCounts other) {
            return new RowCounts(
                    admitted + other.admitted,
                    replaced + other.replaced,
                    kept + other.kept,
                    conflicting + other.conflicting,
                    orphaned + other.orphaned);
        }
    }

    /** Is called for each file, inside the transaction that admits it. */
    public interface Listener {
        /** May write on the connection, or throw to roll the file back. Runs again if the transaction is repeated. */
        void admitting(DbConnection db, ArchiveFile file, RowCounts outcome);
    }

    /** Each key of each row takes 30 bytes while its batch is checked, and a batch gets a quarter of the heap. */
    private static final long BATCH_KEYS = Math.min(Runtime.getRuntime().maxMemory() / 120, 1 << 28);

    private final JobContext context;
    private final Shard shard;
    private final DbConnection db;
    private final Throttle throttle;
    private final Backoff backoff;
    private final TableLayout layout;
    private final LiveTable live;
    private final TableConstraints constraints;
    private final @Nullable Column counted;
    private @Nullable ArchivedTable table;
    private boolean announced;

    private Admission(JobContext context, TableLayout wanted, DbConnection db) {
        this.context = context;
        this.shard = context.shard();
        this.db = db;
        TableLock.take(db, wanted.name());
        LostArchive.requireNone(shard, db, wanted.name());
        this.table = new TableCatalog(db, shard.name()).find(wanted.name()).isEmpty()
                ? null
                : ArchiveRegistrar.register(shard, db, wanted, context.progress());
        this.layout = table == null ? wanted : table.layout();
        this.live = SourceTable.unchanged(db, layout);
        this.constraints = TableConstraints.of(shard, db, layout, live);
        this.counted = live.autoIncrementColumn() == null ? null : layout.column(live.autoIncrementColumn());
        this.throttle = new Throttle(shard, context.pace());
        this.backoff = new Backoff(db, context, "admission");
    }

    /**
     * Takes the table's job lock.
     *
     * @param layout from a {@link Preflight} that found no blocker to the copy or to the purge
     */
    public static Admission open(JobContext context, TableLayout layout) {
        DbConnection db = context.shard().server().connect();
        try {
            return new Admission(context, layout, db);
        } catch (RuntimeException e) {
            db.close();
            throw e;
        }
    }

    /** Why no file can be admitted, if so. */
    public Optional<String> obstacle() {
        if (TableHold.exists(shard, layout.name())) {
            return Optional.of("the table was restored, and stays in MySQL until `coldgate release`");
        }
        return counted != null && counted.type().family() != TypeFamily.INTEGER
                ? Optional.of("the AUTO_INCREMENT column is not an integer")
                : Optional.ofNullable(constraints.obstacle());
    }

    /** The table, which is entered in the catalog if it is not yet. Files must be written with its layout. */
    public synchronized ArchivedTable table() {
        if (table == null) {
            table = ArchiveRegistrar.register(shard, db, layout, context.progress());
        }
        return table;
    }

    /**
     * Writes rows to a new object in the table's folder, for {@link #admit}. Any thread may call this.
     *
     * @param rows at least one, in any order
     */
    public ArchiveFile write(List<@Nullable Object[]> rows) {
        IncomingFile.Builder file = newFile();
        rows.forEach(file::add);
        return file.write(table());
    }

    /**
     * Admits files in this order, and each file's rows in their own order. A file that an earlier run admitted is
     * skipped, for as long as the catalog has its name.
     *
     * @param files without row ids, and of at most 2,000,000 rows each; their ids, states and key ranges are ignored
     */
    public RowCounts admit(List<ArchiveFile> files, Policy policy, Listener listener) {
        return admit(files, policy, false, listener);
    }

    /**
     * Admits files that share no key. If together they have no more rows than one file may, they are admitted in one
     * transaction.
     */
    public RowCounts admitDistinct(List<ArchiveFile> files, Listener listener) {
        return admit(
                files,
                Policy.KEEP,
                files.stream().mapToLong(ArchiveFile::rows).sum() <= TableSettings.DEFAULT_FILE_ROWS,
                listener);
    }

    private RowCounts admit(List<ArchiveFile> files, Policy policy, boolean together, Listener listener) {
        obstacle().ifPresent(reason -> {
            throw new ColdgateException("rows cannot go straight to the archive of " + layout.name() + ": " + reason);
        });
        Set<String> done = new FileCatalog(db, table())
                .all().stream()
                        .filter(file -> file.purgeMark() > 0)
                        .map(ArchiveFile::name)
                        .collect(Collectors.toSet());
        List<ArchiveFile> waiting =
                files.stream().filter(file -> !done.contains(file.name())).toList();
        context.progress()
                .phase("admit", waiting.stream().mapToLong(ArchiveFile::rows).sum());
        RowCounts total = RowCounts.NOTHING;
        List<IncomingFile> incoming = new ArrayList<>();
        long rows = 0;
        for (int i = 0; i < waiting.size(); i++) {
            announce();
            incoming.add(IncomingFile.read(shard, table(), constraints, counted, waiting.get(i)));
            rows += waiting.get(i).rows();
            if (i + 1 == waiting.size() || fillsBatch(rows + waiting.get(i + 1).rows(), incoming.size())) {
                total = total.plus(admitRound(incoming, policy, together, listener));
                incoming.clear();
                rows = 0;
            }
        }
        context.progress().end();
        return total;
    }

    private RowCounts admitRound(List<IncomingFile> incoming, Policy policy, boolean together, Listener listener) {
        RowCounts total = RowCounts.NOTHING;
        try (AdmissionBatch batch = prepareBatch(incoming, List.of())) {
            for (List<IncomingFile> group : together
                    ? List.of(batch.incomingFiles())
                    : batch.incomingFiles().stream().map(List::of).toList()) {
                List<AdmissionTransaction> changes = group.stream()
                        .map(incomingFile -> new AdmissionTransaction(batch, incomingFile))
                        .toList();
                total = total.plus(backoff.yieldingToWrites(throttle, new GuardCatalog(db, table()), () -> {
                    RowCounts sum = RowCounts.NOTHING;
                    for (int i = 0; i < group.size(); i++) {
                        RowCounts outcome = changes.get(i).apply(db, (entry, holder) -> policy == Policy.REPLACE);
                        listener.admitting(db, group.get(i).file(), outcome);
                        sum = sum.plus(outcome);
                    }
                    return sum;
                }));
                group.forEach(incomingFile ->
                        context.progress().advance(incomingFile.file().rows()));
            }
        }
        return total;
    }

    /** Whether this many rows, in this many files, are as many as one batch can check. */
    public boolean fillsBatch(long rows, int files) {
        return rows * Math.max(1, constraints.unique().size()) >= BATCH_KEYS
                || files >= ArchivedKeyLookup.MAX_BLOCKS / 4;
    }

    /** The columns of the rows, without entering the table in the catalog. */
    public TableLayout layout() {
        return layout;
    }

    public LiveTable live() {
        return live;
    }

    public TableConstraints constraints() {
        return constraints;
    }

    /** The table, if the catalog has it. */
    public synchronized Optional<ArchivedTable> catalogued() {
        return Optional.ofNullable(table);
    }

    public AutoIncrement counter() {
        return new AutoIncrement(shard, context.progress(), live, requireNonNull(counted));
    }

    public IncomingFile.Builder newFile() {
        return new IncomingFile.Builder(shard, layout, constraints, counted);
    }

    /** Writes a file and reads it back. Any thread may call this. */
    public IncomingFile writeAndVerify(IncomingFile.Builder file) {
        announce();
        return file.writeAndVerify(table());
    }

    /**
     * Abandons any copy that awaits its purge, which would block {@code purged_to}, and lets gateways learn of the
     * table.
     */
    private synchronized void announce() {
        if (!announced) {
            JobCloser.abandonOpenJob(context.shard(), db, table(), context.progress());
            backoff.transaction(() -> {
                new FileCatalog(db, table()).moveAll(ArchiveFile.State.ADMITTING, ArchiveFile.State.ABANDONED);
                new TableCatalog(db, shard.name()).announce(table(), true);
            });
            announced = true;
        }
    }

    /**
     * Prepares files for their transactions, which must then run in this order.
     *
     * @param others for each unique key, the keys of further rows that are to be looked up in the archive too
     */
    public AdmissionBatch prepareBatch(List<IncomingFile> incoming, List<List<KeyHashes>> others) {
        List<IncomingFile> registered = incoming.isEmpty() ? incoming : register(incoming);
        AdmissionBatch batch = new AdmissionBatch(shard, db, table(), constraints, registered, others);
        try {
            if (!registered.isEmpty()) {
                awaitGateways();
            }
            return batch;
        } catch (RuntimeException e) {
            batch.close();
            throw e;
        }
    }

    private List<IncomingFile> register(List<IncomingFile> incoming) {
        if (counted != null) {
            // AUTO_INCREMENT is raised before the fence, so that any INSERT which has drawn a lower id ends before the
            // files are admitted.
            @Nullable Object[] highest = incoming.get(0).sample();
            for (IncomingFile incomingFile : incoming) {
                highest = AutoIncrement.isAbove(counted, incomingFile.sample(), highest)
                        ? incomingFile.sample()
                        : highest;
            }
            counter().raisePast(table(), highest);
        }
        FileCatalog files = new FileCatalog(db, table());
        int firstId = files.nextId();
        List<IncomingFile> numbered = IntStream.range(0, incoming.size())
                .mapToObj(i -> incoming.get(i).numbered(firstId + i))
                .toList();
        Set<String> names = incoming.stream()
                .map(incomingFile -> incomingFile.file().name())
                .collect(Collectors.toSet());
        List<ArchiveFile> triedBefore = files.inState(ArchiveFile.State.ABANDONED).stream()
                .filter(file -> names.contains(file.name()))
                .toList();
        backoff.transaction(() -> {
            files.setPurging(true);
            triedBefore.forEach(files::erase);
            numbered.forEach(incomingFile -> files.add(incomingFile.file()));
        });
        // A catalog that is rebuilt from the manifest must have every visible file.
        Manifest.checkpoint(shard.store(), db, table(), shard.owner());
        return numbered;
    }

    /** Returns once every gateway answers for the table and knows its new files, and no earlier range lock is left. */
    private void awaitGateways() {
        boolean first = new FileCatalog(db, table()).purgedTo() < RowIds.of(1, 0);
        Fence.pass(shard, db, table(), first ? Fence.Change.NAME : Fence.Change.FILES, backoff);
        RangeLockHolders.await(db, backoff);
    }

    /** Abandons the files that were not admitted, and brings the manifest up to date. */
    @Override
    public void close() {
        try (db;
                throttle) {
            ArchivedTable known = catalogued().orElse(null);
            if (known == null) {
                return;
            }
            FileCatalog files = new FileCatalog(db, known);
            if (announced) {
                backoff.transaction(() -> {
                    files.setPurging(false);
                    files.moveAll(ArchiveFile.State.ADMITTING, ArchiveFile.State.ABANDONED);
                    new TableCatalog(db, shard.name()).announce(known, files.purgedTo() > 0);
                });
            }
            if (new TableCatalog(db, shard.name())
                    .reload(known)
                    .map(ArchivedTable::layoutVersion)
                    .equals(Optional.of(known.layoutVersion()))) {
                Manifest.checkpoint(shard.store(), db, known, shard.owner());
                new KeyIndexer(db, known.withLayout(layout), shard.orders(), shard.store()).run();
            }
        }
    }
}
