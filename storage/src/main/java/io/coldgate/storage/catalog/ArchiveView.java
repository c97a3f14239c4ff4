package io.coldgate.storage.catalog;

import io.coldgate.storage.mysql.Database;
import java.util.List;

/**
 * The archived rows of one snapshot: those of these files with an id below {@code below} that are not dead.
 *
 * @param files in id order
 */
public record ArchiveView(List<ArchiveFile> files, long below, RowSet dead) {
    /** The rows as last committed. They hold still only while the guard is locked. */
    public static ArchiveView current(Database db, ArchivedTable table) {
        return db.transaction(() -> {
            ArchiveState state = ArchiveState.EMPTY.refreshed(db, table, 0);
            GuardRow guard = state.guard();
            return new ArchiveView(
                    state.filesAt(guard.epoch(), guard.purgedTo()),
                    guard.purgedTo(),
                    state.settled().plus(new GuardCatalog(db, table).tombstones(guard.epoch(), Long.MAX_VALUE)));
        });
    }

    public ArchiveView without(RowSet rows) {
        return new ArchiveView(files, below, dead.with(rows));
    }
}
