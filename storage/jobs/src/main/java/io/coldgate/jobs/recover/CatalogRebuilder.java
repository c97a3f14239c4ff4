package io.coldgate.jobs.recover;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogRepair;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.keyindex.KeyIndexer;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.coordination.CatalogLock;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.IdentityCheck;
import io.coldgate.jobs.lifecycle.LostArchive;
import io.coldgate.jobs.ownership.CatalogLoss;
import io.coldgate.jobs.ownership.KeyConflictFinder;
import io.coldgate.jobs.ownership.Ownership;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Puts a table back into the catalog from its manifest. Every file whose rows had begun to move is taken as fully
 * purged, and then each stored row that has a key of a row in MySQL gets a tombstone. So no row is lost or doubled, but
 * one that was deleted since the manifest was written comes back.
 */
public final class CatalogRebuilder {
    /**
     * What a run did.
     *
     * @param conflictingRows stored rows that got a tombstone because another row has their key
     * @param loadedFiles files of a load or import that had not ended
     * @param completeTo deletes from then on may be undone
     * @param owned whether this database may run jobs on the archive
     */
    public record Result(
            int files, long archivedRows, long conflictingRows, int loadedFiles, Instant completeTo, boolean owned) {}

    private final JobContext context;
    private final Shard shard;
    private final DbConnection db;
    private final ArchivedTable table;
    private final Manifest manifest;
    private final CatalogRepair repair;
    private final List<ArchiveFile> counted = new ArrayList<>();
    private RowIdSet dead = RowIdSet.EMPTY;
    private long purgedTo;
    private long archivedRows;
    private long outvotedRows;

    private CatalogRebuilder(JobContext context, DbConnection db, LostArchive lost) {
        this.context = context;
        this.shard = context.shard();
        this.db = db;
        this.table = lost.table();
        this.manifest = lost.manifest();
        this.repair = new CatalogRepair(db, shard.name(), table.name().schema());
        this.purgedTo = manifest.purgedTo();
    }

    /** The tables that have rows in the store, whether the catalog knows them or not. */
    public static List<TableName> candidates(Shard shard) {
        return LostArchive.besides(shard, Set.of()).values().stream().distinct().toList();
    }

    /**
     * Empty if the table has lost no archive.
     *
     * @param trustStore also takes another database's archive, and replaces a catalog that lacks some of the manifest
     */
    public static Optional<Result> run(JobContext context, boolean trustStore) {
        Shard shard = context.shard();
        String schema = context.table().schema();
        try (DbConnection db = shard.server().connect()) {
            TableLock.take(db, context.table());
            CatalogLock.holding(shard, schema, () -> clearRemnants(shard, db, schema));
            new TableCatalog(db, shard.name())
                    .find(context.table())
                    .ifPresent(listed -> forgetIfStale(shard, db, listed, trustStore));
            Optional<LostArchive> lost =
                    LostArchive.of(shard, db, context.table()).stream().findFirst();
            String owner = lost.map(archive -> archive.manifest().owner()).orElseGet(shard::owner);
            if (!trustStore && !owner.equals(shard.owner())) {
                throw new ColdgateException(
                        "the archive of " + context.table() + " was made by the database at " + owner + ", not "
                                + shard.owner()
                                + "; if its rows are this one's too, add --trust-store, and if not, run `coldgate adopt "
                                + context.table() + " --discard-archive`");
            }
            return lost.map(archive -> new CatalogRebuilder(context, db, archive).rebuild());
        }
    }

    private static void forgetIfStale(Shard shard, DbConnection db, ArchivedTable table, boolean trustStore) {
        Manifest manifest = Ownership.requireInStore(shard, table);
        Optional<SchemaMismatchException> reloaded = new IdentityCheck(shard).ofCatalog(db, table);
        if (reloaded.isEmpty() && CatalogLoss.of(db, table, manifest) == CatalogLoss.NONE) {
            return;
        }
        if (!trustStore) {
            throw reloaded.isPresent() ? reloaded.get() : new ColdgateException(CatalogLoss.problem(table.name()));
        }
        // Nothing would take the entry's place, and the table would pass for a plain one.
        if (manifest.ended() != 0) {
            throw new ColdgateException("the archive of " + table.name()
                    + " ended after this catalog was saved; to keep its rows run `coldgate adopt --restored`, and to give them up, `coldgate adopt "
                    + table.name() + " --discard-archive`");
        }
        new CatalogRepair(db, shard.name(), table.name().schema()).forget(table.id());
    }

    /**
     * Removes what a damaged catalog still has of the tables whose entries are incomplete, so that they can be
     * rebuilt from their manifests. Fails, before it removes anything, if a manifest is missing.
     */
    private static void clearRemnants(Shard shard, DbConnection db, String schema) {
        CatalogRepair repair = new CatalogRepair(db, shard.name(), schema);
        List<CatalogRepair.StaleEntry> remnants = repair.remnants();
        for (CatalogRepair.StaleEntry remnant : remnants) {
            String key = shard.folder(schema) + ArchivedTable.checked(schema, remnant.folder()) + "/" + Manifest.NAME;
            Manifest manifest = Manifest.read(shard.store(), key)
                    .orElseThrow(() -> new ConfigurationException("the catalog of schema " + schema
                            + " is damaged, and there is no " + shard.store().locate(key)
                            + " to rebuild it from; check the `archive` setting and the shard's name"));
            if (remnant.ended() && manifest.ended() == 0 && manifest.owner().equals(shard.owner())) {
                shard.store().put(key, Json.bytes(manifest.endedAt(db.number("SELECT UNIX_TIMESTAMP()"))));
            }
        }
        remnants.forEach(remnant -> repair.forget(remnant.id()));
        if (CatalogTables.anyIn(db, schema)) {
            repair.createTables();
        }
    }

    private Result rebuild() {
        LiveTable live = LiveTable.read(db, table.name())
                .filter(LiveTable::canMoveRows)
                .orElseThrow(() -> new ColdgateException("the store has archived rows of " + table.name()
                        + ", which is not an InnoDB table here; put the table back under that name, or run `coldgate adopt "
                        + table.name() + " --discard-archive`"));
        List<ArchiveFile> files = manifest.files().stream()
                .filter(file -> file.state() == ArchiveFile.State.PURGED || file.moving())
                .toList();
        try (KeyConflictFinder taken = new KeyConflictFinder(shard, db, table, live)) {
            CatalogLock.holding(shard, table.name().schema(), repair::createTables);
            repair.clear(table);
            RowIdSet known = new GuardCatalog(db, table).tombstones();
            dead = known.plus(manifest.dead());
            context.progress()
                    .phase(
                            "rebuild",
                            files.stream().mapToLong(ArchiveFile::rows).sum());
            // Rows that were being admitted come last, as they give way to all others.
            files.stream()
                    .sorted(Comparator.comparing(CatalogRebuilder::isAdmitting))
                    .forEach(file -> take(file, taken));
            context.progress().end();
            repair.addTombstones(table, dead.minus(known));
        }
        long lastEpoch = Math.max(
                manifest.epoch(),
                db.number("SELECT MAX(epoch) FROM " + table.catalog(CatalogTables.TOMBSTONES) + " WHERE table_id = "
                        + table.id()));
        repair.publish(
                table,
                purgedTo,
                lastEpoch + GuardRow.REBUILD_STEP,
                manifest.files().stream().mapToInt(ArchiveFile::jobId).reduce(1, Math::max),
                archivedRows);
        new IdentityCheck(shard).record(db, table);
        boolean owned = manifest.owner().equals(shard.owner());
        if (owned) {
            Manifest.checkpoint(shard.store(), db, table, shard.owner());
        }
        if (table.layout().differenceFrom(live) == null) {
            new KeyIndexer(db, table.withLayout(context.layoutOf(table, live)), shard.orders(), shard.store()).run();
        }
        return new Result(
                files.size(),
                archivedRows,
                outvotedRows,
                (int) files.stream().filter(CatalogRebuilder::isAdmitting).count(),
                Instant.ofEpochSecond(manifest.completeTo()),
                owned);
    }

    private static boolean isAdmitting(ArchiveFile file) {
        return file.state() == ArchiveFile.State.ADMITTING;
    }

    /** The entry keeps its name even if an erasure has replaced the object, as that of an older backup does. */
    private void take(ArchiveFile file, KeyConflictFinder taken) {
        StoredFile stored = StoredFile.follow(shard.store(), table, file).orElse(null);
        RowIdSet.Builder ids = new RowIdSet.Builder();
        if (stored != null) {
            outvote(taken.byHotRows(stored, dead));
            if (isAdmitting(file)) {
                outvote(taken.byEarlierRows(stored, counted, dead));
            }
            stored.forEachRow(Filter.all(), List.of(), (row, rowId) -> {
                ids.add(rowId);
                archivedRows += dead.contains(rowId) ? 0 : 1;
                purgedTo = Math.max(purgedTo, rowId + 1);
                return true;
            });
        }
        if (file.firstEpoch() == 0) {
            purgedTo = Math.max(purgedTo, RowIds.of(file.id(), file.rows()));
        }
        new FileCatalog(db, table).add(file.purged(), stored == null || stored.hasRowIds() ? ids.build() : null);
        counted.add(file.purged());
        context.progress().advance(file.rows());
    }

    private void outvote(RowIdSet rows) {
        outvotedRows += rows.stream().count();
        dead = dead.plus(rows);
    }
}
