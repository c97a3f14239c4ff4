package io.coldgate.archive.catalog;

import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The archived rows that one snapshot sees: the rows of these files whose ids are less than {@code below} and not in
 * {@code dead}.
 */
public record ArchiveView(FileFinder finder, long below, RowIdSet dead) {
    /** @param files in id order */
    public ArchiveView(List<ArchiveFile> files, long below, RowIdSet dead) {
        this(FileFinder.among(files), below, dead);
    }

    /** All the files, in id order. */
    public List<ArchiveFile> files() {
        return finder.find(Filter.all()).files();
    }

    /** The archived rows as last committed. They can change at any time unless the caller has locked the guard. */
    public static ArchiveView current(DbConnection db, ArchivedTable table) {
        return current(db, table, null);
    }

    /** As {@link #current(DbConnection, ArchivedTable)}, with a tree to hold the files if they are many. */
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
