package io.coldgate.jobs.validate;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.dependents.ParentLookup;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.RowSetDigest;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.compare.Difference.Problem;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.ownership.CatalogLoss;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.SourceTable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Compares a table's files with MySQL, a file and its key range at a time. Digests go first, and rows are compared only
 * where those differ. Purged rows are checked against the digest that the copy took from MySQL, and against
 * the unique and foreign keys.
 */
public final class Validator {
    private record StoredRow(
            int position, List<Object> key, @Nullable Object tenant) {}

    private record Copy(long rowId, List<Object> key, long hash) {}

    private static final int LOOKUP_KEYS = 1000;

    private final Shard shard;
    private final ArchivedTable table;
    private final TableLayout layout;
    private final SourceTable source;
    private final String archiveWhen;
    private final Filter scope;
    private final RowHasher hasher;

    public Validator(Shard shard, ArchivedTable table, SourceTable source, String archiveWhen, Filter scope) {
        this.shard = shard;
        this.table = table;
        this.layout = table.layout();
        this.source = source;
        this.archiveWhen = source.unlessHeld(table, archiveWhen);
        this.scope = scope;
        this.hasher = layout.hasher();
    }

    /**
     * Reports every difference within the scope, and returns how many stored rows were checked.
     *
     * @param configured the table's {@code archive_when}. The catalog's copy is never run: whoever can write to the
     *     schema could put any SQL there.
     */
    public static long validate(
            Shard shard,
            ArchivedTable catalogued,
            @Nullable String configured,
            Filter scope,
            Progress progress,
            Consumer<Difference> report) {
        Manifest manifest = Ownership.requireInStore(shard, catalogued);
        try (DbConnection db = shard.server().connect()) {
            CatalogLoss.requireCorrectReads(shard, db, catalogued, manifest);
            ArchivedTable table = new TableChanges(shard, db, () -> {}).asItStands(catalogued);
            FileCatalog catalog = new FileCatalog(db, table);
            Optional<JobRecord> open = new JobCatalog(db, table).open();
            if (open.isPresent() && !open.get().archiveWhen().equals(configured)) {
                throw new ConfigurationException(
                        "the copy of " + table.name() + " was made with `archive_when: "
                                + open.get().archiveWhen().replaceAll("\\s+", " ")
                                + "`, which this configuration does not have; put it back, or run `coldgate archive` to copy again");
            }
            SourceTable source = new SourceTable(
                    db, table.layout(), open.map(JobRecord::cutoff).orElseGet(() -> JobRecord.Cutoff.now(db)));
            Validator validator =
                    new Validator(shard, table, source, open.isPresent() ? requireNonNull(configured) : "FALSE", scope);
            long purgedTo = catalog.purgedTo();
            List<ArchiveFile> files =
                    catalog.all().stream().filter(ArchiveFile::inUse).toList();
            RowIdSet tombstones = new GuardCatalog(db, table).tombstones();
            long rows = files.stream().mapToLong(ArchiveFile::rows).sum();
            progress.phase("validate", rows);
            validator.checkFiles(
                    db,
                    files,
                    new VisibleArchivedRows(table.layout(), catalog, scope, purgedTo, tombstones),
                    progress,
                    report);
            open.ifPresent(job -> validator.checkTail(job, files, report));
            progress.end();
            return rows;
        }
    }

    private void checkFiles(
            DbConnection db,
            List<ArchiveFile> files,
            VisibleArchivedRows served,
            Progress progress,
            Consumer<Difference> report) {
        List<OrphanFinder> foreignKeys = ParentLookup.of(layout, ServerObjects.foreignKeys(db)).stream()
                .map(parents -> new OrphanFinder(db, parents, served))
                .toList();
        Consumer<BiConsumer<ArchiveFile, StoredFile>> eachFile = visitor -> files.forEach(file -> {
            StoredFile stored = checkFile(file, served.tombstones(), served.catalog(), report);
            if (stored != null) {
                foreignKeys.forEach(key -> key.check(file, stored, report));
                visitor.accept(file, stored);
            }
            progress.advance(file.rows());
        });
        new UniqueKeyValidator(shard, db, served, files).check(eachFile, rows -> walkHotRows(rows, progress), report);
    }

    private void walkHotRows(Consumer<@Nullable Object[]> rows, Progress progress) {
        source.walk(List.of(), List.of(), "TRUE", "TRUE", new SourceTable.Visitor() {
            @Override
            public void row(@Nullable Object[] values, boolean wanted) {
                rows.accept(values);
            }

            /** A cancelled validation stops at its next report of progress. */
            @Override
            public void windowEnd(List<Object> lastKey, int count) {
                progress.advance(0);
            }
        });
    }

    /** Returns the file's content; null if it is damaged, or has no row to check. */
    private @Nullable StoredFile checkFile(
            ArchiveFile file, RowIdSet tombstones, FileCatalog catalog, Consumer<Difference> report) {
        if (file.state() == ArchiveFile.State.ADMITTING
                || (file.state() == ArchiveFile.State.PURGED && !scope.mayMatch(file))) {
            return null;
        }
        CompletableFuture<Optional<StoredFile>> reading = Threads.start(
                "coldgate-verify",
                () -> file.state() == ArchiveFile.State.PURGED
                        ? StoredFile.follow(shard.store(), table, file)
                        : Optional.of(StoredFile.verify(shard.store(), table, file)));
        RowSetDigest live = file.purgeMark() > 0 || file.lastKey().isEmpty() ? null : liveDigest(file);
        StoredFile stored;
        try {
            stored = Threads.await(reading).orElse(null);
        } catch (DamagedFileException e) {
            report.accept(new Difference(
                    Problem.DAMAGED, null, shard.store().locate(table.key(file.name())), null, null, file.name()));
            return null;
        }
        if (stored == null) {
            return null;
        }
        if (stored.hasRowIds()
                || (file.state() == ArchiveFile.State.PURGED && file.lastKey().isEmpty())) {
            findDuplicates(file, stored, tombstones, catalog, report);
        } else if (live == null || !storedDigest(stored).equals(live)) {
            compareRows(file, stored, tombstones.positionsIn(file.id()), catalog, report);
        }
        return stored;
    }

    /** The keys of a rewritten file are not one range, so they are looked up. */
    private void findDuplicates(
            ArchiveFile file,
            StoredFile stored,
            RowIdSet tombstones,
            FileCatalog catalog,
            Consumer<Difference> report) {
        Map<Tuple, Copy> copies = new HashMap<>();
        Runnable lookUp = () -> {
            for (@Nullable
            Object[] row : source.find(copies.values().stream().map(Copy::key).toList())) {
                Copy copy = copies.get(shard.orders().comparable(layout.key(), layout.keyOf(row)));
                if (copy != null) {
                    reportIfAlive(
                            copy.rowId(), ofLiveRow(Problem.DUPLICATE, row, copy.hash(), file.name()), catalog, report);
                }
            }
            copies.clear();
        };
        stored.forEachRow(scope, layout.columns(), (row, rowId) -> {
            if (!tombstones.contains(rowId)) {
                copies.put(
                        shard.orders().comparable(layout.key(), layout.keyOf(row)),
                        new Copy(rowId, layout.keyOf(row), hasher.hash(row)));
            }
            if (copies.size() == LOOKUP_KEYS) {
                lookUp.run();
            }
            return true;
        });
        if (!copies.isEmpty()) {
            lookUp.run();
        }
    }

    /** A row that a client has thawed since the tombstones were read is no duplicate. */
    private static void reportIfAlive(
            long rowId, Difference duplicate, FileCatalog catalog, Consumer<Difference> report) {
        if (!catalog.withoutTombstone(List.of(rowId)).isEmpty()) {
            report.accept(duplicate);
        }
    }

    /** Whether MySQL's matching rows in the file's range are exactly the file's. */
    public boolean digestsAgree(ArchiveFile file) {
        CompletableFuture<RowSetDigest> stored =
                Threads.start("coldgate-verify", () -> storedDigest(StoredFile.verify(shard.store(), table, file)));
        return liveDigest(file).equals(Threads.await(stored));
    }

    private RowSetDigest storedDigest(StoredFile stored) {
        RowSetDigest.Builder archive = new RowSetDigest.Builder();
        stored.forEachRow(scope, List.of(), (row, rowId) -> {
            archive.add(stored.hashAt(RowIds.position(rowId)));
            return true;
        });
        return archive.build();
    }

    private RowSetDigest liveDigest(ArchiveFile file) {
        RowSetDigest.Builder live = new RowSetDigest.Builder();
        source.walk(
                file.afterKey(),
                file.lastKey(),
                archiveWhen + " AND " + source.sql(scope),
                "TRUE",
                (row, wanted) -> live.add(hasher.hash(row)));
        return live.build();
    }

    private void compareRows(
            ArchiveFile file,
            StoredFile stored,
            RoaringBitmap tombstones,
            FileCatalog catalog,
            Consumer<Difference> report) {
        Map<Tuple, StoredRow> unseen = new LinkedHashMap<>();
        List<Column> columns = Stream.concat(layout.key().stream(), Stream.ofNullable(layout.tenant()))
                .toList();
        int keyParts = layout.key().size();
        stored.forEachRow(scope, columns, (row, rowId) -> {
            List<Object> key = Stream.of(row)
                    .limit(keyParts)
                    .<Object>map(Objects::requireNonNull)
                    .toList();
            if (!tombstones.contains(RowIds.position(rowId)) || RowIds.position(rowId) >= file.purgeMark()) {
                unseen.put(
                        shard.orders().comparable(layout.key(), key),
                        new StoredRow(RowIds.position(rowId), key, row.length > keyParts ? row[keyParts] : null));
            }
            return true;
        });
        Map<Long, Difference> duplicates = new LinkedHashMap<>();
        SourceTable.Visitor compare = (row, wanted) -> {
            StoredRow copy = unseen.remove(shard.orders().comparable(layout.key(), layout.keyOf(row)));
            if (copy == null) {
                // Once the purge is under way, a back-dated row is simply a hot row for the next run.
                if (wanted && file.purgeMark() == 0) {
                    report.accept(ofLiveRow(Problem.MISSING, row, null, file.name()));
                }
            } else if (copy.position() < file.purgeMark()) {
                duplicates.put(
                        RowIds.of(file.id(), copy.position()),
                        ofLiveRow(Problem.DUPLICATE, row, stored.hashAt(copy.position()), file.name()));
            } else if (hasher.hash(row) != stored.hashAt(copy.position())) {
                report.accept(ofLiveRow(Problem.CHANGED, row, stored.hashAt(copy.position()), file.name()));
            }
        };
        if (file.lastKey().isEmpty()) {
            ImportedFiles.find(
                    source, unseen.values().stream().map(StoredRow::key).toList(), row -> compare.row(row, false));
        } else {
            source.walk(file.afterKey(), file.lastKey(), source.sql(scope), archiveWhen, compare);
        }
        duplicates.forEach((rowId, duplicate) -> reportIfAlive(rowId, duplicate, catalog, report));
        // Read again, because a purge that is running may have taken rows during the walk.
        int purgedNow = file.rowsBelow(catalog.purgedTo());
        unseen.values().stream()
                .filter(copy -> copy.position() >= purgedNow)
                .forEach(copy -> report.accept(new Difference(
                        Problem.EXTRA,
                        tenant(copy.tenant()),
                        layout.displayKey(copy.key()),
                        null,
                        stored.hashAt(copy.position()),
                        file.name())));
    }

    /** Matching rows past the last file are in no copy. */
    private void checkTail(JobRecord job, List<ArchiveFile> files, Consumer<Difference> report) {
        if (ImportedFiles.areOf(job, files)) {
            if (job.state() == JobRecord.State.IMPORTED) {
                UncopiedRows.report(
                        shard,
                        table,
                        files.stream()
                                .filter(file -> file.jobId() == job.id() && file.purgeMark() == 0)
                                .toList(),
                        rows -> source.walk(
                                List.of(),
                                List.of(),
                                archiveWhen + " AND " + source.sql(scope),
                                "TRUE",
                                (row, wanted) -> rows.accept(row)),
                        report);
            }
            return;
        }
        source.walk(
                job.coveredKey(),
                List.of(),
                archiveWhen + " AND " + source.sql(scope),
                "TRUE",
                (row, wanted) -> report.accept(ofLiveRow(Problem.MISSING, row, null, null)));
    }

    private Difference ofLiveRow(
            Problem problem, @Nullable Object[] row, @Nullable Long archiveHash, @Nullable String file) {
        return Difference.of(problem, layout, row, hasher.hash(row), archiveHash, file, null);
    }

    private @Nullable String tenant(@Nullable Object value) {
        Column tenant = layout.tenant();
        return tenant == null || value == null ? null : Values.display(tenant.type(), value);
    }
}
