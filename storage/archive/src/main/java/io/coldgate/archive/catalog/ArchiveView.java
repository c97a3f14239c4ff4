package io.coldgate.archive.catalog;

import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The archived rows of one snapshot: those of these files with an id below {@code below} that are not dead.
 */
public record ArchiveView(FileFinder finder, long below, RowIdSet dead) {
    /** @param files in id order */
    public ArchiveView(List<ArchiveFile> files, long below, RowIdSet dead) {
        this(FileFinder.among(files), below, dead);
    }

    /** All of them, in id order. */
    public List<ArchiveFile> files() {
        return finder.find(Filter.all()).files();
    }

    /** The rows as last committed. They hold still only while the guard is locked. */
    public static ArchiveView current(DbConnection db, ArchivedTable table) {
        return current(db, table, null);
    }

    /** As {@link #current(Database, ArchivedTable)}, with a tree to hold the files if they are many. */
    public static ArchiveView current(
            DbConnection db, ArchivedTable table, @Nullable Supplier<FileTree.Builder> trees) {
        return db.transaction(() -> {
            ArchiveState state = ArchiveState.EMPTY.refreshed(db, table, 0, trees);
            GuardRow guard = state.guard();
            return new ArchiveView(
                    state.filesAt(guard.epoch(), guard.purgedTo()),
                    guard.purgedTo(),
                    state.settled().plus(new GuardCatalog(db, table).tombstones(guard.epoch(), Long.MAX_VALUE)));
        });
    }

    public ArchiveView without(RowIdSet rows) {
        return new ArchiveView(finder, below, dead.with(rows));
    }
}
