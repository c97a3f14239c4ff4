package io.coldgate.jobs.erase;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.parquet.ParquetFooter;
import io.coldgate.archive.rowid.Bitmaps;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.FileRedirect;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.RewrittenFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Removes matching rows from every object in one table's folder, whether or not anything still reads it. */
final class FolderEraser implements AutoCloseable {
    /** @param listed whether the catalog or manifest describes it, with the digests to verify it by */
    private record MatchingObject(ArchiveFile file, boolean listed, RowIdSet matches) {}

    private final JobContext context;
    private final ObjectStore store;
    private final DbConnection db;
    private final ArchivedTable table;
    private final boolean live;
    private final ErasureSearch search;

    /** The objects with copies that match the selection, by name. */
    private final Map<String, MatchingObject> holders = new TreeMap<>();

    /** The objects with copies that do not match, but are earlier states of rows that do. */
    private final Map<String, MatchingObject> earlier = new TreeMap<>();

    private final Set<String> replaced = new HashSet<>();

    /** @param live false for an ended archive, which only its manifest describes */
    FolderEraser(JobContext context, DbConnection db, ArchivedTable table, boolean live, ErasureSearch search) {
        this.context = context;
        this.store = context.shard().store();
        this.db = db;
        this.table = table;
        this.live = live;
        this.search = search;
    }

    ArchivedTable table() {
        return table;
    }

    boolean understandsSelection() {
        return search.understandsSelection();
    }

    private Manifest current() {
        return live ? Manifest.current(db, table, context.shard().owner()) : manifest();
    }

    private Manifest manifest() {
        return Manifest.read(store, table).orElseThrow(() -> Ownership.notInStore(context.shard(), table));
    }

    private List<ArchiveFile> listed() {
        return live ? new FileCatalog(db, table).all() : manifest().files();
    }

    /** Lists the folder and finds the objects that hold a matching row. */
    void findMatches() {
        holders.clear();
        searchAll(holders, search::matches);
    }

    /** Hands over the keys of the matching copies, some at a time. */
    void keys(Consumer<List<ErasedKeys.ErasedKey>> sink) {
        List<ErasedKeys.ErasedKey> chunk = new ArrayList<>();
        for (MatchingObject holder : holders.values()) {
            search.keys(holder.file(), holder.matches(), chunk::add);
            if (chunk.size() >= ErasedKeys.CHUNK) {
                sink.accept(chunk);
                chunk.clear();
            }
        }
        if (!chunk.isEmpty()) {
            sink.accept(chunk);
        }
    }

    /** Adds the earlier states of the rows that have these values of these columns. */
    void findEarlierVersions(List<Column> columns, List<ErasedKeys.ErasedKey> keys) {
        ErasedKeys erased = new ErasedKeys(context.shard().orders(), table.layout(), columns, keys);
        Filter filter = erased.filter();
        searchAll(earlier, (file, rows) -> {
            MatchingObject matching = holders.get(file.name());
            return search.earlierCopies(file, rows, erased, filter)
                    .minus(matching == null ? RowIdSet.EMPTY : matching.matches());
        });
    }

    private void searchAll(Map<String, MatchingObject> found, BiFunction<ArchiveFile, LiveRows, RowIdSet> finder) {
        Manifest now = current();
        Map<String, ArchiveFile> listed =
                now.files().stream().collect(Collectors.toMap(ArchiveFile::name, file -> file));
        TableFolder folder = TableFolder.list(store, table);
        LiveRows rows = new LiveRows(now, folder);
        folder.sizes().forEach((name, size) -> {
            if (TableFolder.isFile(name)) {
                ArchiveFile file = listed.containsKey(name) ? listed.get(name) : orphan(name, size);
                RowIdSet matches = finder.apply(file, rows);
                if (!matches.isEmpty()) {
                    found.merge(
                            name,
                            new MatchingObject(file, listed.containsKey(name), matches),
                            (known, more) -> new MatchingObject(
                                    file, more.listed(), known.matches().plus(matches)));
                }
            }
        });
        for (ArchiveFile file : listed.values()) {
            boolean present = folder.sizes().containsKey(file.name()) || folder.isForwarded(file.name());
            if (live && !present && file.inUse() && file.purgeMark() > 0) {
                throw new DamagedFileException(store.locate(table.key(file.name())), "is missing");
            }
        }
    }

    private ArchiveFile orphan(String name, long size) {
        ParquetFooter footer = ParquetFooter.read(store, table.key(name), size);
        int id = Integer.parseInt(name.substring(0, name.indexOf('-')));
        // A column without a range would be taken for one that the file lacks.
        Map<Integer, ColumnRange> unknown = table.layout().columns().stream()
                .collect(Collectors.toMap(Column::id, column -> new ColumnRange("", 0, ValueRange.UNKNOWN)));
        return new ArchiveFile(
                id,
                0,
                name,
                ArchiveFile.State.ABANDONED,
                footer.rows(),
                size,
                0,
                List.of(),
                List.of(),
                0,
                0,
                footer.index(),
                unknown,
                0,
                0);
    }

    private Stream<MatchingObject> all() {
        return Stream.concat(holders.values().stream(), earlier.values().stream());
    }

    int objects() {
        return (int) all().map(holder -> holder.file().name()).distinct().count();
    }

    /** Every stored copy of a matching row. */
    long copies() {
        return all().mapToLong(holder -> holder.matches().stream().count()).sum();
    }

    /** Whether a file that awaits its purge is among the objects. */
    boolean touchesOpenJob() {
        return all().anyMatch(holder -> holder.file().inUse() && holder.file().state() != ArchiveFile.State.PURGED);
    }

    /** The matching rows that the table has in its archive. */
    RowIdSet archivedRows() {
        ArchiveView view = ArchiveView.current(db, table);
        TableFolder folder = TableFolder.list(store, table);
        RowIdSet.Builder rows = new RowIdSet.Builder();
        for (ArchiveFile file : view.files()) {
            MatchingObject holder = holders.get(file.name());
            RowIdSet matches = folder.isForwarded(file.name())
                    ? search.matchesToday(file)
                    : holder == null ? RowIdSet.EMPTY : holder.matches();
            matches.stream()
                    .filter(rowId -> rowId < view.below() && !view.dead().contains(rowId))
                    .forEach(rows::add);
        }
        return rows.build();
    }

    boolean hasRewritten() {
        return !replaced.isEmpty();
    }

    void removeEarlier(Backoff backoff) {
        if (!earlier.isEmpty()) {
            rewrite(List.copyOf(earlier.values()), backoff);
            earlier.clear();
        }
    }

    void removeMatching(Backoff backoff) {
        List<MatchingObject> chosen = List.copyOf(holders.values());
        holders.clear();
        rewrite(chosen, backoff);
    }

    /**
     * Rewrites objects without their matching rows. An old object is deleted only once the catalog and a redirect point
     * to its replacement. So after a kill, one that has a redirect can be deleted at once, and any other is simply
     * rewritten again.
     */
    private void rewrite(List<MatchingObject> chosen, Backoff backoff) {
        TableFolder folder = TableFolder.list(store, table);
        Map<String, ArchiveFile> listed = listed().stream().collect(Collectors.toMap(ArchiveFile::name, file -> file));
        Map<String, Long> unused = new HashMap<>(manifest().unused());
        if (live && !chosen.isEmpty()) {
            // With their tombstones in the manifest, the rows stay gone even if the job and then the catalog are lost.
            current().withUnused(unused).replace(store, table);
        }
        for (MatchingObject holder : chosen) {
            String name = holder.file().name();
            if (!folder.isForwarded(name)) {
                FileRedirect redirect = replace(
                        new MatchingObject(listed.getOrDefault(name, holder.file()), holder.listed(), holder.matches()),
                        backoff);
                redirect.write(store, table, name);
                // The replacement inherits the time, or an unused file that is rewritten daily would never be swept.
                Long since = unused.get(name);
                if (since != null && redirect.target() != null) {
                    unused.put(redirect.target().name(), since);
                }
            }
            folder.delete(name);
            replaced.add(name);
            holders.remove(name);
            context.progress().advance(holder.matches().stream().count());
        }
        current().withUnused(unused).replace(store, table);
        tidy();
    }

    private FileRedirect replace(MatchingObject holder, Backoff backoff) {
        ArchiveFile old = holder.file();
        RoaringBitmap removed = new RoaringBitmap();
        RewrittenFile rest = writeRest(holder, removed);
        ArchiveFile file = rest == null ? null : rest.file();
        List<ArchiveFile> replacement = file == null
                ? List.of()
                : List.of(old.storedAs(
                        file.name(),
                        file.rows(),
                        file.bytes(),
                        file.hashSum(),
                        file.contentHash(),
                        file.index(),
                        file.ranges()));
        MatchingObject stillMatching = holders.get(old.name());
        if (stillMatching != null && file != null) {
            holders.put(file.name(), new MatchingObject(replacement.get(0), holder.listed(), stillMatching.matches()));
        }
        if (holder.listed() && live) {
            GuardCatalog guard = new GuardCatalog(db, table);
            FileCatalog files = new FileCatalog(db, table);
            backoff.transaction(() -> {
                guard.lock();
                guard.filesChanged();
                files.erase(old);
                if (rest != null) {
                    files.add(replacement.get(0), rest.rowIds());
                }
            });
        } else if (holder.listed()) {
            Manifest manifest = manifest();
            manifest.withFiles(manifest.files().stream()
                            .flatMap(entry -> entry.name().equals(old.name())
                                    ? replacement.stream()
                                    : Stream.of(entry.withoutKeys()))
                            .toList())
                    .write(store, table);
        }
        return new FileRedirect(file == null ? null : FileRedirect.Target.of(file), Bitmaps.encode(removed));
    }

    /** Keeps the file's own columns and order, which is what the catalog of an older backup expects. */
    private @Nullable RewrittenFile writeRest(MatchingObject holder, RoaringBitmap removed) {
        ArchiveFile old = holder.file();
        if (holder.matches().stream().count() == old.rows()) {
            removed.add(0L, old.rows());
            return null;
        }
        StoredFile stored =
                holder.listed() ? StoredFile.verify(store, table, old) : StoredFile.unlisted(store, table, old);
        List<Column> columns = stored.ownColumns();
        List<@Nullable Object[]> kept = new ArrayList<>();
        stored.forEachRow(Filter.all(), columns, (row, rowId) -> {
            if (holder.matches().contains(rowId)) {
                removed.add(kept.size() + removed.getCardinality());
            } else {
                kept.add(RewrittenFile.withId(row, rowId));
            }
            return true;
        });
        List<Column> sort = ParquetFooter.read(store, table.key(old.name()), old.bytes()).sort().stream()
                .flatMap(name -> columns.stream().filter(column -> column.name().equals(name)))
                .toList();
        TableLayout layout = new TableLayout(table.name(), columns, sort, null, stored.ownLookups());
        return RewrittenFile.write(context.shard(), table, layout, old.id(), kept);
    }

    private void tidy() {
        TableFolder folder = TableFolder.list(store, table);
        folder.sizes().keySet().stream().filter(TableFolder::isPartial).forEach(folder::delete);
        staleVersions(folder).forEach(name -> store.deleteOldVersions(table.key(name)));
    }

    /** Files never change, so the old versions of one that has just been searched hold nothing that it does not. */
    private List<String> staleVersions(TableFolder folder) {
        Set<String> needed = live ? folder.neededBy(listed()) : Set.of();
        return folder.withOldVersions().stream()
                .filter(name -> !needed.contains(name) || !folder.sizes().containsKey(name))
                .toList();
    }

    /** Lists and searches again. Returns the address of something that may still hold a matching row, if there is any. */
    Optional<String> leftover() {
        findMatches();
        TableFolder folder = TableFolder.list(store, table);
        return Stream.of(
                        holders.keySet().stream(),
                        replaced.stream().filter(folder.sizes()::containsKey),
                        folder.sizes().keySet().stream().filter(TableFolder::isPartial),
                        staleVersions(folder).stream())
                .flatMap(Function.identity())
                .map(name -> store.locate(table.prefix() + name))
                .findFirst();
    }

    @Override
    public void close() {
        search.close();
    }
}
