package io.coldgate.jobs.ownership;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.ManifestStream;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * How a table's catalog falls short of its manifest. A catalog that is behind is correct if the whole database was
 * restored, but gives wrong answers if the catalog alone went back or lost rows. The check needs no lock if the
 * manifest was read first.
 */
public enum CatalogLoss {
    NONE,
    /** The manifest is newer than the catalog. */
    BEHIND,
    /** The catalog is not older than the manifest, and yet lacks files or tombstones. */
    GAPS;

    /**
     * What is needed of a manifest's files. A gateway's heap has no room for a long list of them.
     */
    private static final class Files implements Consumer<ArchiveFile> {
        private final long purgedTo;
        private final RoaringBitmap moved = new RoaringBitmap();
        private @Nullable ArchiveFile next;

        Files(long purgedTo) {
            this.purgedTo = purgedTo;
        }

        @Override
        public void accept(ArchiveFile file) {
            if (file.purgeMark() > 0) {
                moved.add(file.id());
            }
            if (next == null && file.firstEpoch() == 0 && file.purgeMark() > file.rowsBelow(purgedTo)) {
                next = file;
            }
        }

        static Files of(DbConnection db, ArchivedTable table, Manifest manifest) {
            Files files = new Files(new FileCatalog(db, table).purgedTo());
            manifest.files().forEach(files);
            return files;
        }
    }

    public static CatalogLoss of(DbConnection db, ArchivedTable table, Manifest manifest) {
        return of(db, table, manifest, Files.of(db, table, manifest));
    }

    private static CatalogLoss of(DbConnection db, ArchivedTable table, Manifest manifest, Files listed) {
        GuardCatalog guards = new GuardCatalog(db, table);
        FileCatalog files = new FileCatalog(db, table);
        return db.transaction(() -> {
            GuardRow guard = guards.read();
            if (manifest.purgedTo() > guard.purgedTo() || manifest.epoch() > guard.epoch()) {
                return BEHIND;
            }
            // An entry leaves only with a new version of the list, and a tombstone only after its file.
            boolean lostFiles = manifest.filesVersion() == guard.filesVersion()
                    && !listed.moved.stream().allMatch(files.ids()::contains);
            return lostFiles
                            || !files.countAmong(manifest.dead().minus(guards.tombstones()))
                                    .isEmpty()
                    ? GAPS
                    : NONE;
        });
    }

    public static String problem(TableName table) {
        return "the archive of " + table
                + " is ahead of this database's catalog. If the whole database was restored or cloned, and"
                + " takes the owner's place, run `coldgate adopt --restored`; if the catalog alone was replaced or has lost rows, `coldgate rebuild "
                + table + " --trust-store`";
    }

    /**
     * Throws if reads on the owning database would be wrong. Any other database's history has diverged from the
     * manifest's, so nothing can be told there.
     */
    public static void requireCorrectReads(Shard shard, DbConnection db, ArchivedTable table, Manifest manifest) {
        if (misleads(shard, db, table, manifest, Files.of(db, table, manifest))) {
            throw new ColdgateException(problem(table.name()));
        }
    }

    /** As {@link #requireCorrectReads}, for a gateway. */
    public static Optional<String> forGateway(Shard shard, ArchivedTable table) {
        Files listed = new Files(shard.server().call(db -> new FileCatalog(db, table).purgedTo()));
        return ManifestStream.read(shard.store(), table, listed)
                .filter(manifest -> shard.server().call(db -> of(db, table, manifest, listed)) != NONE)
                .filter(manifest -> {
                    try (DbConnection db = shard.server().connect()) {
                        return misleads(shard, db, table, manifest, listed);
                    }
                })
                .map(manifest -> problem(table.name()));
    }

    /** Whether this database has written a manifest that is newer than its catalog. */
    public static boolean isBehindOwnManifest(Shard shard, DbConnection db, ArchivedTable table) {
        return ManifestStream.read(shard.store(), table, file -> {})
                .filter(manifest -> manifest.owner().equals(shard.owner()))
                .filter(manifest ->
                        manifest.epoch() > new GuardCatalog(db, table).read().epoch())
                .isPresent();
    }

    private static boolean misleads(
            Shard shard, DbConnection db, ArchivedTable table, Manifest manifest, Files listed) {
        if (manifest.ended() != 0 || !manifest.owner().equals(shard.owner())) {
            return false;
        }
        return switch (of(db, table, manifest, listed)) {
            case NONE -> false;
            case GAPS -> true;
            case BEHIND -> nextRowsAreNowhere(shard, db, table, manifest, listed);
        };
    }

    /** A database that was restored with its tables has some of the rows that were archived next. */
    private static boolean nextRowsAreNowhere(
            Shard shard, DbConnection db, ArchivedTable table, Manifest manifest, Files listed) {
        FileCatalog files = new FileCatalog(db, table);
        long purgedTo = listed.purgedTo;
        Optional<StoredFile> stored =
                Optional.ofNullable(listed.next).flatMap(file -> StoredFile.follow(shard.store(), table, file));
        Optional<LiveTable> live = LiveTable.read(db, table.name());
        if (stored.isEmpty() || live.isEmpty()) {
            return false;
        }
        RowIdSet dead = manifest.dead();
        RowIdSet.Builder moved = new RowIdSet.Builder();
        stored.get().forEachRow(Filter.all(), List.of(), (row, rowId) -> {
            if (rowId >= purgedTo && rowId < manifest.purgedTo() && !dead.contains(rowId)) {
                moved.add(rowId);
            }
            return true;
        });
        RowIdSet rows = moved.build();
        // Without the earlier files, a restored database may be refused until `adopt --restored`, but no stale catalog
        // passes.
        List<ArchiveFile> archived = files.isLarge() ? List.of() : files.inState(ArchiveFile.State.PURGED);
        try (KeyConflictFinder taken = new KeyConflictFinder(shard, db, table, live.get())) {
            return !rows.isEmpty()
                    && taken.byHotRows(stored.get(), dead).stream().noneMatch(rows::contains)
                    && taken.byEarlierRows(stored.get(), archived, new GuardCatalog(db, table).tombstones()).stream()
                            .noneMatch(rows::contains);
        }
    }
}
