package io.coldgate.storage.catalog;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.mysql.Database;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/**
 * What a reader needs of the catalog. It serves any MySQL snapshot whose {@code purged_to} is at most this one's: the
 * purge only moves forward, and writes a row's tombstone in the transaction that passes the row.
 *
 * @param files in id order: those with purged rows, and perhaps some that are about to have them
 */
public record ArchiveState(long purgedTo, List<ArchiveFile> files, Map<Integer, RoaringBitmap> tombstones) {
    public static final ArchiveState EMPTY = new ArchiveState(0, List.of(), Map.of());

    /** Reads what has changed since, and up to {@code filesAhead} files that the running purge has yet to reach. */
    public ArchiveState refreshed(Database db, ArchivedTable table, int filesAhead) {
        FileCatalog catalog = new FileCatalog(db, table);
        return db.transaction(() -> {
            long now = catalog.purgedTo();
            // It goes back only when the database is restored, and then nothing known can be trusted.
            int from = now < purgedTo ? 0 : RowIds.file(purgedTo);
            List<ArchiveFile> known = new ArrayList<>(
                    files.stream().filter(file -> file.id() < from).toList());
            known.addAll(catalog.committedFrom(from, RowIds.file(now) - from + 1 + filesAhead));
            Map<Integer, RoaringBitmap> dead = new HashMap<>(tombstones);
            dead.keySet().removeIf(fileId -> fileId >= from);
            dead.putAll(catalog.tombstonesFrom(from));
            if (now > 0 && known.stream().noneMatch(file -> file.id() == RowIds.file(now))) {
                throw new ColdgateException(
                        "the catalog of " + table.name() + " has lost files; restore it from a backup");
            }
            return new ArchiveState(now, known, dead);
        });
    }

    /** The id just past the last row that this knows of. */
    public long end() {
        return files.isEmpty()
                ? 0
                : RowIds.of(
                        files.get(files.size() - 1).id(),
                        files.get(files.size() - 1).rows());
    }

    public RoaringBitmap tombstonesOf(ArchiveFile file) {
        return tombstones.getOrDefault(file.id(), new RoaringBitmap());
    }
}
