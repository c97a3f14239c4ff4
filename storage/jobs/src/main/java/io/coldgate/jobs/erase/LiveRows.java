package io.coldgate.jobs.erase;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.rowid.Bitmaps;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.shard.TableFolder;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.roaringbitmap.RoaringBitmap;

/** Tells the live copies of a table's archived rows from dead ones. For an ended archive, this is as of its end. */
final class LiveRows {
    private final long purgedTo;
    private final Map<Integer, RoaringBitmap> tombstones = new HashMap<>();
    private final Set<String> readable;

    LiveRows(Manifest manifest, TableFolder folder) {
        purgedTo = manifest.purgedTo();
        manifest.tombstones().forEach((file, positions) -> tombstones.put(file, Bitmaps.decode(positions)));
        readable = new HashSet<>(folder.neededBy(manifest.files()));
        manifest.files().stream()
                .filter(file -> file.state() == ArchiveFile.State.RETIRED)
                .forEach(file -> readable.add(file.name()));
    }

    boolean counts(ArchiveFile file, long rowId) {
        RoaringBitmap dead = tombstones.get(RowIds.file(rowId));
        return readable.contains(file.name())
                && rowId < purgedTo
                && (dead == null || !dead.contains(RowIds.position(rowId)));
    }

    boolean mayHoldDead(ArchiveFile file) {
        return file.state() != ArchiveFile.State.PURGED
                || (file.firstEpoch() == 0 ? tombstones.containsKey(file.id()) : !tombstones.isEmpty());
    }
}
