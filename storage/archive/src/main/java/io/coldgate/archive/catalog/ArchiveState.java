package io.coldgate.archive.catalog;

import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a reader needs of one table's catalog. It can serve any MySQL snapshot whose epoch is at most its own, because
 * each file records the epochs in which it is visible.
 *
 * @param files in id order: the files with purged rows that are not in the tree, and perhaps some that the purge is
 *     about to reach
 * @param tree holds most of the files of a table that has too many for the heap
 * @param settled the tombstones from epochs before the guard's, which are final
 * @param settledSince no tombstone in {@code settled} has this epoch or a later one
 */
public record ArchiveState(
        GuardRow guard, List<ArchiveFile> files, @Nullable FileTree tree, RowIdSet settled, long settledSince) {
    public static final ArchiveState EMPTY = new ArchiveState(GuardRow.ABSENT, List.of(), null, RowIdSet.EMPTY, 0);
    static final int MAX_LISTED = 2048;
    /** The most files that one statement may read, since their catalog rows are all in the heap at once. */
    private static final int MAX_FOUND = 30_000;

    /**
     * Reads what has changed since this state was read, and up to {@code filesAhead} files that the running purge has
     * yet to reach.
     *
     * @param trees null keeps every file in the heap
     */
    public ArchiveState refreshed(
            DbConnection db, ArchivedTable table, int filesAhead, @Nullable Supplier<FileTree.Builder> trees) {
        FileCatalog catalog = new FileCatalog(db, table);
        GuardCatalog guards = new GuardCatalog(db, table);
        return db.transaction(() -> {
            GuardRow now = guards.read();
            // The epoch goes back only when the database is restored, and then nothing that was read earlier can be
            // trusted.
            if (now.epoch() < guard.epoch()) {
                return EMPTY.refreshed(db, table, filesAhead, trees);
            }
            boolean sameFiles = now.filesVersion() == guard.filesVersion()
                    && !guard.equals(GuardRow.ABSENT)
                    && (trees == null || files.size() < 2 * MAX_LISTED + filesAhead);
            int from = RowIds.file(guard.purgedTo());
            int last = RowIds.file(now.purgedTo());
            List<ArchiveFile> known = new ArrayList<>();
            if (trees == null) {
                FileLists.requireRoom(db, table);
            }
            FileTree.Builder builder = sameFiles || trees == null || !catalog.isLarge() ? null : trees.get();
            if (sameFiles) {
                files.stream()
                        .filter(file -> file.id() < from || file.firstEpoch() > 0)
                        .forEach(known::add);
                known.addAll(catalog.purgedBetween(from, last));
            } else {
                catalog.forEachRead(last, file -> {
                    boolean steady =
                            file.state() != ArchiveFile.State.SWEPT && (file.id() < last || file.firstEpoch() > 0);
                    if (builder != null && steady) {
                        builder.add(file);
                    } else {
                        known.add(file);
                    }
                });
            }
            known.addAll(catalog.purgingAfter(last, filesAhead));
            known.sort(Comparator.comparingInt(ArchiveFile::id));
            if (now.purgedTo() > 0 && now.filesVersion() == 0 && known.stream().noneMatch(file -> file.id() == last)) {
                throw new ColdgateException(
                        "the catalog of " + table.name() + " has lost files; " + ExistingCatalogTables.REMEDY);
            }
            RowIdSet more =
                    now.epoch() == guard.epoch() ? RowIdSet.EMPTY : guards.tombstones(guard.epoch(), now.epoch());
            return new ArchiveState(
                    now,
                    known,
                    sameFiles ? tree : builder == null ? null : builder.build(),
                    settled.plus(more),
                    more.isEmpty() ? settledSince : now.epoch());
        });
    }

    /**
     * The id just past the last row that the purge has passed, or that is in a file which it is known to reach next.
     */
    public long end() {
        return files.stream()
                .filter(file -> file.firstEpoch() == 0)
                .mapToLong(file -> RowIds.of(file.id(), file.rows()))
                .reduce(guard.purgedTo(), Math::max);
    }

    /** The files that a snapshot of this epoch reads for the rows below an id. */
    public FileFinder filesAt(long epoch, long below) {
        return filesAt(epoch, below, (found, filter) -> found);
    }

    /**
     * As {@link #filesAt(long, long)}, where {@code narrow} may rule out further files. It is given them in batches.
     */
    public FileFinder filesAt(long epoch, long below, BiFunction<FileFinder.Found, Filter, FileFinder.Found> narrow) {
        return files(epoch, file -> file.visibleAt(epoch) && file.rowsBelow(below) > 0, narrow);
    }

    /** The files that a snapshot of this epoch, or of any later one, may read. */
    public FileFinder filesSince(long epoch, BiFunction<FileFinder.Found, Filter, FileFinder.Found> narrow) {
        return files(epoch, file -> file.retiredEpoch() == 0 || epoch < file.retiredEpoch(), narrow);
    }

    private FileFinder files(
            long epoch, Predicate<ArchiveFile> read, BiFunction<FileFinder.Found, Filter, FileFinder.Found> narrow) {
        return filter -> {
            FileFinder.Found listed = narrow.apply(FileFinder.Found.among(files, read, filter), filter);
            return tree == null
                    ? listed
                    : withTree(
                            tree,
                            listed,
                            epoch,
                            filter,
                            read,
                            some -> narrow.apply(new FileFinder.Found(some, 0, 0), filter)
                                    .files());
        };
    }

    private static FileFinder.Found withTree(
            FileTree tree,
            FileFinder.Found listed,
            long epoch,
            Filter filter,
            Predicate<ArchiveFile> read,
            UnaryOperator<List<ArchiveFile>> narrow) {
        List<ArchiveFile> found = new ArrayList<>(listed.files());
        List<ArchiveFile> waiting = new ArrayList<>();
        AtomicInteger inRange = new AtomicInteger();
        Runnable take = () -> {
            inRange.addAndGet(waiting.size());
            found.addAll(narrow.apply(waiting));
            waiting.clear();
            if (found.size() > MAX_FOUND) {
                throw new ColdgateException("the statement would read more than " + MAX_FOUND
                        + " archive files; narrow it with a condition on the tenant, the key or a date");
            }
        };
        tree.find(filter, epoch, file -> {
            if (read.test(file) && waiting.add(file) && waiting.size() == MAX_LISTED) {
                take.run();
            }
        });
        take.run();
        found.sort(Comparator.comparingInt(ArchiveFile::id));
        return new FileFinder.Found(
                found,
                listed.outOfRange() + Math.max(0, tree.filesInUse() - inRange.get()),
                listed.withoutKey()
                        + inRange.get()
                        - (found.size() - listed.files().size()));
    }
}
