package io.coldgate.storage.catalog;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.mysql.Database;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a reader needs of the catalog. It serves any MySQL snapshot whose epoch is at most this one's, since files say in
 * which epochs they count.
 *
 * @param files in id order: those with purged rows, and perhaps some that are about to have them
 * @param settled the tombstones of earlier epochs than the guard's
 * @param settledSince no tombstone in {@code settled} has this epoch or a later one
 */
public record ArchiveState(GuardRow guard, List<ArchiveFile> files, RowSet settled, long settledSince) {
    public static final ArchiveState EMPTY = new ArchiveState(GuardRow.ABSENT, List.of(), RowSet.EMPTY, 0);

    /** Reads what has changed since, and up to {@code filesAhead} files that the running purge has yet to reach. */
    public ArchiveState refreshed(Database db, ArchivedTable table, int filesAhead) {
        FileCatalog catalog = new FileCatalog(db, table);
        GuardCatalog guards = new GuardCatalog(db, table);
        return db.transaction(() -> {
            GuardRow now = guards.read();
            // It goes back only when the database is restored, and then nothing known can be trusted.
            if (now.epoch() < guard.epoch()) {
                return EMPTY.refreshed(db, table, filesAhead);
            }
            boolean sameFiles = now.filesVersion() == guard.filesVersion() && !guard.equals(GuardRow.ABSENT);
            int from = sameFiles ? RowIds.file(guard.purgedTo()) : 0;
            int last = RowIds.file(now.purgedTo());
            List<ArchiveFile> known = Stream.of(
                            sameFiles
                                    ? files.stream()
                                            .filter(file -> file.id() < from || file.born() > 0)
                                            .toList()
                                    : catalog.compacted(),
                            catalog.purgedBetween(from, last),
                            catalog.purgingAfter(last, filesAhead))
                    .flatMap(List::stream)
                    .sorted(Comparator.comparingInt(ArchiveFile::id))
                    .toList();
            if (now.purgedTo() > 0 && now.filesVersion() == 0 && known.stream().noneMatch(file -> file.id() == last)) {
                throw new ColdgateException(
                        "the catalog of " + table.name() + " has lost files; restore it from a backup");
            }
            RowSet more = now.epoch() == guard.epoch() ? RowSet.EMPTY : guards.tombstones(guard.epoch(), now.epoch());
            return new ArchiveState(now, known, settled.plus(more), more.isEmpty() ? settledSince : now.epoch());
        });
    }

    /** The id just past the last row that the purge has passed, or is known to be coming to. */
    public long end() {
        return files.stream()
                .filter(file -> file.born() == 0)
                .mapToLong(file -> RowIds.of(file.id(), file.rows()))
                .reduce(guard.purgedTo(), Math::max);
    }

    /** The files that a snapshot of this epoch reads for the rows below an id. */
    public List<ArchiveFile> filesAt(long epoch, long below) {
        return files.stream()
                .filter(file -> file.countsAt(epoch) && RowIds.rowsBelow(below, file) > 0)
                .toList();
    }
}
