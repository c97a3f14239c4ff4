package io.coldgate.jobs.compact;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.Batches;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.lifecycle.SweepResult;
import io.coldgate.jobs.ownership.Ownership;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Deletes the objects of a live table that its manifest has called unused for longer than the grace period. */
final class Sweeper {
    private static final int TOMBSTONE_BATCH = 5000;

    private final Shard shard;
    private final DbConnection db;
    private final ArchivedTable table;
    private final Backoff backoff;
    private final FileCatalog files;
    private final GuardCatalog guard;

    /** @param db holds the table's job lock, so an object that the catalog lacks is nobody's work in progress */
    Sweeper(Shard shard, DbConnection db, ArchivedTable table, Backoff backoff) {
        this.shard = shard;
        this.db = db;
        this.table = table;
        this.backoff = backoff;
        this.files = new FileCatalog(db, table);
        this.guard = new GuardCatalog(db, table);
    }

    SweepResult sweep(Duration grace) {
        Manifest before = Ownership.manifest(shard, db, table);
        long now = db.number("SELECT UNIX_TIMESTAMP()");
        List<ArchiveFile> known = files.all();
        TableFolder folder = TableFolder.list(shard.store(), table);
        // Stop if a needed file is missing, since an object that seems unused may hold the last copy of its rows.
        folder.missing(known).stream().findFirst().ifPresent(name -> {
            throw new DamagedFileException(shard.store().locate(table.key(name)), "is missing");
        });
        Set<String> needed = folder.neededBy(known);
        Map<String, Long> unused = Stream.concat(
                        folder.sizes().keySet().stream(), known.stream().map(ArchiveFile::name))
                .filter(name -> !needed.contains(name))
                .distinct()
                .collect(Collectors.toMap(
                        name -> name, name -> before.unused().getOrDefault(name, now), Math::max, TreeMap::new));
        Set<String> due = unused.entrySet().stream()
                .filter(since -> now - since.getValue() >= grace.toSeconds())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        SweepResult sweep = SweepResult.of(folder.sizes(), unused.keySet(), due);
        if (!unused.equals(before.unused()) || before.epoch() != guard.read().epoch()) {
            record(unused);
        }
        List<ArchiveFile> leaving =
                known.stream().filter(file -> due.contains(file.name())).toList();
        RowIdSet spare = spareTombstones(leaving);
        if (!leaving.isEmpty()) {
            backoff.transaction(() -> {
                guard.lock();
                guard.filesChanged();
                files.remove(leaving);
            });
        }
        due.forEach(folder::delete);
        Batches.of(spare, TOMBSTONE_BATCH, rowIds -> backoff.transaction(() -> guard.forget(rowIds)));
        if (!spare.isEmpty() || !due.isEmpty()) {
            unused.keySet().removeAll(due);
            record(unused);
        }
        return sweep;
    }

    private void record(Map<String, Long> unused) {
        Manifest.current(db, table, shard.owner()).withUnused(unused).replace(shard.store(), table);
    }

    /**
     * The tombstones whose rows are in no file once these files have gone. An erasure takes rows out of the files without
     * a grace period, so its newest tombstone stays: under snapshot isolation, that is how an older transaction learns of it.
     */
    private RowIdSet spareTombstones(List<ArchiveFile> leaving) {
        Set<Integer> leavingIds = leaving.stream().map(ArchiveFile::id).collect(Collectors.toSet());
        RowIdSet dead = guard.tombstones();
        RowIdSet.Builder storedNow = new RowIdSet.Builder();
        RowIdSet.Builder storedAfterwards = new RowIdSet.Builder();
        files.forEachAmong(dead, (fileId, rowId) -> {
            storedNow.add(rowId);
            if (!leavingIds.contains(fileId)) {
                storedAfterwards.add(rowId);
            }
        });
        RowIdSet erased = dead.minus(storedNow.build());
        return dead.minus(storedAfterwards.build()).minus(guard.lastBuriedByJob(erased));
    }
}
