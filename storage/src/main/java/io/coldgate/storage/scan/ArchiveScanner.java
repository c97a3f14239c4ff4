package io.coldgate.storage.scan;

import static java.util.Objects.requireNonNull;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.RowIds;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.filter.ValueRange;
import io.coldgate.storage.parquet.FileIndex;
import io.coldgate.storage.scan.ScanStats.Counter;
import io.coldgate.storage.store.DamagedFileException;
import io.coldgate.storage.store.ObjectStore;
import io.coldgate.storage.table.Column;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** Reads the archived rows that match a filter, skipping what it can by file, row group, bloom filter and page. */
public final class ArchiveScanner implements AutoCloseable {
    private static final int FEW_PAGES = 3;
    private static final int FILES_TOGETHER = 32;

    private final ObjectStore store;
    private final ArchiveCache cache;
    private final ExecutorService requests = Executors.newFixedThreadPool(64, Threads.daemons("coldgate-read"));
    private final ExecutorService prefetches =
            Executors.newFixedThreadPool(FILES_TOGETHER, Threads.daemons("coldgate-prefetch"));

    public ArchiveScanner(ObjectStore store, ArchiveCache cache) {
        this.store = store;
        this.cache = cache;
    }

    /**
     * Hands the consumer each page's matching rows.
     *
     * @param prune false reads every page, for tests that compare
     * @param stillWanted runs between row groups, and throws to cancel
     */
    public void scan(Scan scan, boolean prune, Runnable stillWanted, Scan.Consumer consumer) {
        List<ArchiveFile> files = scan.view().files();
        if (files.stream().anyMatch(file -> file.state() == ArchiveFile.State.SWEPT)) {
            throw new ColdgateException(
                    "files of " + scan.table().name()
                            + " that this transaction's snapshot needs were compacted and have been deleted; start a new transaction");
        }
        List<ArchiveFile> candidates = files.stream()
                .filter(file -> !prune || scan.filter().mayMatch(file))
                .sorted(consumer.fileOrder())
                .toList();
        scan.stats().add(Counter.FILES_PRUNED_BY_RANGE, (long) files.size() - candidates.size());
        boolean together = prune && candidates.size() > 1 && store.isRemote() && isLookUp(scan);
        for (int i = 0; i < candidates.size(); i++) {
            ArchiveFile file = candidates.get(i);
            stillWanted.run();
            if (together && i % FILES_TOGETHER == 0) {
                prefetch(
                        scan, candidates.subList(i, Math.min(candidates.size(), i + FILES_TOGETHER)), consumer.bound());
            }
            if (prune && !consumer.bound().mayMatch(file)) {
                scan.stats().add(Counter.FILES_PRUNED_BY_RANGE, 1);
            } else if (!read(scan, file, prune, stillWanted, consumer)) {
                return;
            }
        }
    }

    /** Whether the filter fixes a column to a few values. */
    private static boolean isLookUp(Scan scan) {
        return scan.filter().columns().anyMatch(column -> scan.filter().pinning(column) != null);
    }

    /** Sends the requests for several files at once. One that fails is made again, and dealt with, in its turn. */
    private void prefetch(Scan scan, List<ArchiveFile> files, Filter bound) {
        CompletableFuture.allOf(files.stream()
                        .filter(bound::mayMatch)
                        .map(file -> CompletableFuture.runAsync(
                                () -> new FileScan(scan, file, true, batch -> true, cache, 0).prefetch(), prefetches))
                        .toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null)
                .join();
    }

    /** If an erasure has replaced the file, before or during the scan, goes on in the replacement from the same row. */
    private boolean read(Scan scan, ArchiveFile first, boolean prune, Runnable stillWanted, Scan.Consumer consumer) {
        ArchiveFile file = first;
        ArchiveCache pages = cache;
        for (int start = 0; ; ) {
            FileScan part = null;
            try {
                part = new FileScan(scan, file, prune, consumer, pages, start);
                return part.run(stillWanted);
            } catch (DamagedFileException e) {
                if (part != null && part.delivering) {
                    throw e;
                }
                Forward forward = Forward.read(store, scan.table(), file.name()).orElseThrow(() -> e);
                cache.forget(scan.table().key(file.name()));
                Optional<ArchiveFile> moved = forward.follow(file);
                if (moved.isEmpty()) {
                    return true;
                }
                file = moved.get();
                start = forward.keptOf(part == null ? start : part.nextRow);
                // This catalog does not name the replacement, so nothing would evict it after a further erasure.
                pages = new ArchiveCache(0);
            }
        }
    }

    public ArchiveCache cache() {
        return cache;
    }

    @Override
    public void close() {
        prefetches.shutdownNow();
        requests.shutdownNow();
    }

    private final class FileScan {
        private final Scan scan;
        private final ArchiveFile file;
        private final boolean prune;
        private final Scan.Consumer consumer;
        private final String key;
        private final ExtentReader source;
        private final FileIndex index;
        private final int visibleRows;
        private final RoaringBitmap tombstones;
        private final ArchiveCache cache;

        /** The consumer has had every matching row before this position. */
        private int nextRow;

        private boolean delivering;

        FileScan(Scan scan, ArchiveFile file, boolean prune, Scan.Consumer consumer, ArchiveCache cache, int start) {
            this.cache = cache;
            this.nextRow = start;
            this.scan = scan;
            this.file = file;
            this.prune = prune;
            this.consumer = consumer;
            this.key = scan.table().key(file.name());
            this.source = ExtentReader.fromStore(store, key, store.isRemote() ? requests : Runnable::run, scan.stats());
            this.visibleRows = RowIds.rowsBelow(scan.view().below(), file);

            ArchiveCache.Key indexKey = new ArchiveCache.Key(key, file.index().offset(), "");
            FileIndex cached = cache.get(indexKey, FileIndex.class);
            this.index = cached != null
                    ? cached
                    : cache.put(
                            indexKey,
                            FileIndex.decode(requireNonNull(
                                    source.read(List.of(file.index())).get(file.index()))));
            this.tombstones =
                    index.hasRowIds() ? new RoaringBitmap() : scan.view().dead().positionsIn(file.id());
        }

        /** The pages that ranges and bloom filters leave. */
        private BitSet candidates(ScanStats stats) {
            BitSet pages = new BitSet();
            int size = index.groupPages();
            for (int group = 0; group < index.groupCount(); group++) {
                if (group * size * index.pageRows() < visibleRows
                        && mayMatch(group, FileIndex.ColumnEntry::groupRanges)) {
                    pages.set(group * size, Math.min((group + 1) * size, index.pageCount()));
                }
            }
            int inRange = groupsOf(pages).length;
            if (prune) {
                new BloomProbe(key, index, scan.table().layout(), source, cache).retain(scan.filter(), pages);
            }
            stats.add(Counter.ROW_GROUPS_PRUNED_BY_RANGE, (long) index.groupCount() - inRange);
            stats.add(Counter.ROW_GROUPS_PRUNED_BY_BLOOM, (long) inRange - groupsOf(pages).length);
            stats.add(
                    !pages.isEmpty()
                            ? Counter.FILES_READ
                            : inRange > 0 ? Counter.FILES_PRUNED_BY_BLOOM : Counter.FILES_PRUNED_BY_RANGE,
                    1);
            return pages;
        }

        private int[] groupsOf(BitSet pages) {
            int size = index.groupPages();
            return IntStream.iterate(
                            pages.nextSetBit(0), page -> page >= 0, page -> pages.nextSetBit((page / size + 1) * size))
                    .map(page -> page / size)
                    .toArray();
        }

        private List<Integer> pagesOf(int group, BitSet candidates) {
            return index.pagesOf(group)
                    .filter(page -> candidates.get(page)
                            && page * index.pageRows() < visibleRows
                            && mayMatch(page, FileIndex.ColumnEntry::pageRanges))
                    .boxed()
                    .toList();
        }

        private List<Column> allColumns() {
            return Stream.of(
                            scan.filter().columns(),
                            scan.columns().stream(),
                            Stream.ofNullable(index.hasRowIds() ? RowIds.COLUMN : null))
                    .flatMap(Function.identity())
                    .distinct()
                    .toList();
        }

        /** Brings the bloom filters into the cache, and the pages too if they are few. */
        void prefetch() {
            BitSet candidates = candidates(new ScanStats());
            int[] groups = groupsOf(candidates);
            List<Integer> pages = groups.length == 0 ? List.of() : pagesOf(groups[0], candidates);
            if (!pages.isEmpty() && pages.size() <= FEW_PAGES) {
                new RowGroupReader(key, index, groups[0], source, cache, true).fetch(allColumns(), pages);
            }
        }

        boolean run(Runnable stillWanted) {
            BitSet candidates = candidates(scan.stats());
            for (int group : groupsOf(candidates)) {
                stillWanted.run();
                if (!readGroup(group, pagesOf(group, candidates))) {
                    return false;
                }
            }
            return true;
        }

        private boolean mayMatch(int part, Function<FileIndex.ColumnEntry, List<ValueRange>> level) {
            Filter.Ranges ranges = (column, order) -> index.range(column, order, level, part);
            return !prune || (scan.filter().mayMatch(ranges) && consumer.bound().mayMatch(ranges));
        }

        /** Reads the filter's columns first, and the others only for pages that turn out to match. */
        private boolean readGroup(int group, List<Integer> pages) {
            scan.stats().add(pages.isEmpty() ? Counter.ROW_GROUPS_PRUNED_BY_RANGE : Counter.ROW_GROUPS_READ, 1);
            scan.stats().add(Counter.PAGES_READ, pages.size());
            scan.stats().add(Counter.PAGES_PRUNED, index.pagesOf(group).count() - pages.size());
            boolean lookUp = pages.size() <= FEW_PAGES && isLookUp(scan);
            RowGroupReader reader = new RowGroupReader(key, index, group, source, cache, lookUp);
            // A second round of requests would cost more than the pages that it might spare.
            reader.fetch(
                    lookUp && store.isRemote()
                            ? allColumns()
                            : scan.filter().columns().distinct().toList(),
                    pages);
            Map<Integer, Batch> matches = new LinkedHashMap<>();
            for (int page : pages) {
                int first = page * index.pageRows();
                int end = Math.min(first + index.rowsIn(page), visibleRows);
                BitSet rows = new BitSet();
                rows.set(Math.max(0, Math.min(nextRow, end) - first), end - first);
                for (long dead = tombstones.nextValue(first);
                        dead >= 0 && dead < end;
                        dead = tombstones.nextValue((int) dead + 1)) {
                    rows.clear((int) dead - first);
                }
                Batch batch = new Batch(reader.page(page), rows, RowIds.of(file.id(), first));
                scan.filter().retain(batch.page(), rows);
                if (!rows.isEmpty()) {
                    matches.put(page, batch);
                }
            }
            reader.fetch(matches.isEmpty() ? List.of() : allColumns(), matches.keySet());
            delivering = true;
            for (Batch matched : matches.values()) {
                Batch batch = index.hasRowIds() ? alive(matched) : matched;
                scan.stats().add(Counter.ARCHIVED_ROWS, batch.rows().cardinality());
                if (!consumer.accept(batch)) {
                    return false;
                }
            }
            delivering = false;
            nextRow = Math.max(nextRow, Math.min(index.rows(), (group + 1) * index.groupPages() * index.pageRows()));
            return true;
        }

        private Batch alive(Batch matched) {
            BitSet rows = matched.rows();
            Batch batch = new Batch(matched.page(), rows, 0, matched.page().values(RowIds.COLUMN));
            for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
                long rowId = batch.rowId(row);
                if (rowId >= scan.view().below() || scan.view().dead().contains(rowId)) {
                    rows.clear(row);
                }
            }
            return batch;
        }
    }
}
