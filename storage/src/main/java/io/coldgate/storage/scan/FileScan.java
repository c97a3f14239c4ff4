package io.coldgate.storage.scan;

import static java.util.Objects.requireNonNull;

import io.coldgate.storage.Haste;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.RowIds;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.filter.ValueRange;
import io.coldgate.storage.parquet.Extent;
import io.coldgate.storage.parquet.FileIndex;
import io.coldgate.storage.parquet.PageDecoder;
import io.coldgate.storage.scan.ScanStats.Counter;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Vector;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One file's part of a scan. */
final class FileScan {
    /** A look-up that is down to this many pages of a row group reads them sparsely. */
    private static final int FEW_PAGES = 6;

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

    private int nextRow;
    private boolean delivering;

    /** @param start the position before which the consumer has had every matching row */
    FileScan(
            Scan scan,
            ArchiveFile file,
            boolean prune,
            Scan.Consumer consumer,
            ExtentReader source,
            ArchiveCache cache,
            int start) {
        this.cache = cache;
        this.nextRow = start;
        this.scan = scan;
        this.file = file;
        this.prune = prune;
        this.consumer = consumer;
        this.key = scan.table().key(file.name());
        this.source = source;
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

    /** The consumer has had every matching row before this position. */
    int nextRow() {
        return nextRow;
    }

    /** Whether it has had some after that too. */
    boolean delivering() {
        return delivering;
    }

    /** The pages that row groups' ranges and bloom filters leave. */
    private BitSet candidates(ScanStats stats) {
        BitSet pages = new BitSet();
        int size = index.groupPages();
        for (int group = 0; group < index.groupCount(); group++) {
            if (group * size * index.pageRows() < visibleRows && mayMatch(group, FileIndex.ColumnEntry::groupRanges)) {
                pages.set(group * size, Math.min((group + 1) * size, index.pageCount()));
            }
        }
        int inRange = groupsOf(pages).size();
        if (prune) {
            new BloomProbe(key, index, scan.table().layout(), source, cache).retain(scan.filter(), pages);
        }
        stats.add(Counter.ROW_GROUPS_PRUNED_BY_RANGE, (long) index.groupCount() - inRange);
        stats.add(
                Counter.ROW_GROUPS_PRUNED_BY_BLOOM,
                (long) inRange - groupsOf(pages).size());
        stats.add(
                !pages.isEmpty()
                        ? Counter.FILES_READ
                        : inRange > 0 ? Counter.FILES_PRUNED_BY_BLOOM : Counter.FILES_PRUNED_BY_RANGE,
                1);
        return pages;
    }

    boolean hasCandidates() {
        return !candidates(scan.stats()).isEmpty();
    }

    private List<Integer> groupsOf(BitSet pages) {
        List<Integer> groups = new ArrayList<>();
        int size = index.groupPages();
        for (int page = pages.nextSetBit(0); page >= 0; page = pages.nextSetBit((page / size + 1) * size)) {
            groups.add(page / size);
        }
        return groups;
    }

    private List<Integer> pagesOf(int group, BitSet candidates) {
        List<Integer> pages = new ArrayList<>();
        for (int page = group * index.groupPages(); page < (group + 1) * index.groupPages(); page++) {
            if (candidates.get(page)
                    && page * index.pageRows() < visibleRows
                    && mayMatch(page, FileIndex.ColumnEntry::pageRanges)) {
                pages.add(page);
            }
        }
        return pages;
    }

    /** Some may be there twice. */
    private List<Column> allColumns() {
        List<Column> columns = new ArrayList<>(scan.columns());
        scan.filter().columns().forEach(columns::add);
        if (index.hasRowIds()) {
            columns.add(RowIds.COLUMN);
        }
        return columns;
    }

    /** Brings the bloom filters into the cache, and the pages too if they are few. */
    void prefetch() {
        BitSet candidates = candidates(new ScanStats());
        Map<Integer, List<Integer>> groups = new HashMap<>();
        groupsOf(candidates).forEach(group -> groups.put(group, pagesOf(group, candidates)));
        if (groups.values().stream().mapToInt(List::size).sum() <= FEW_PAGES) {
            List<Extent> missing = new ArrayList<>();
            groups.forEach((group, pages) -> missing.addAll(
                    new RowGroupReader(key, index, group, source, cache, true).missing(allColumns(), pages)));
            new RowGroupReader(key, index, 0, source, cache, true).load(missing);
        }
    }

    /** Returns false if the consumer did. */
    boolean run(Runnable stillWanted, Semaphore turns, boolean remote) {
        BitSet candidates = candidates(scan.stats());
        for (int group : groupsOf(candidates)) {
            stillWanted.run();
            if (!readGroup(group, pagesOf(group, candidates), turns, remote)) {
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
    private boolean readGroup(int group, List<Integer> pages, Semaphore turns, boolean remote) {
        scan.stats().add(pages.isEmpty() ? Counter.ROW_GROUPS_PRUNED_BY_RANGE : Counter.ROW_GROUPS_READ, 1);
        scan.stats().add(Counter.PAGES_READ, pages.size());
        scan.stats()
                .add(
                        Counter.PAGES_PRUNED,
                        (long) Math.min(index.groupPages(), index.pageCount() - group * index.groupPages())
                                - pages.size());
        boolean lookUp = pages.size() <= FEW_PAGES && scan.isLookUp();
        if (!pages.isEmpty() && (!lookUp || scan.stats().get(Counter.PAGES_READ) > FEW_PAGES)) {
            Haste.requireTime();
        }
        Semaphore needed = lookUp || pages.isEmpty() ? null : turns;
        RowGroupReader reader = new RowGroupReader(key, index, group, source, cache, lookUp).metered(scan.meter());
        // A second round of requests would cost more than the pages that it might spare.
        reader.fetch(lookUp && remote ? allColumns() : scan.filter().columns().toList(), pages);
        Map<Integer, BitSet> matches = inTurn(needed, () -> matches(reader, pages));
        reader.fetch(matches.isEmpty() ? List.of() : allColumns(), matches.keySet());
        List<Batch> batches = new ArrayList<>();
        matches.forEach((page, rows) -> batches.add(batch(reader, page, rows, lookUp)));
        delivering = true;
        if (consumer.mayWait() && needed != null) {
            inTurn(
                    needed,
                    () -> batches.stream()
                            .map(batch -> scan.columns().stream()
                                    .map(batch.page()::values)
                                    .toList())
                            .toList());
        }
        if (!inTurn(consumer.mayWait() ? null : needed, () -> deliver(batches))) {
            return false;
        }
        delivering = false;
        nextRow = Math.max(nextRow, Math.min(index.rows(), (group + 1) * index.groupPages() * index.pageRows()));
        return true;
    }

    private static <T> T inTurn(@Nullable Semaphore turns, Supplier<T> work) {
        if (turns == null) {
            return work.get();
        }
        turns.acquireUninterruptibly();
        try {
            return work.get();
        } finally {
            turns.release();
        }
    }

    private Map<Integer, BitSet> matches(RowGroupReader reader, List<Integer> pages) {
        Map<Integer, BitSet> matches = new LinkedHashMap<>();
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
            scan.filter().retain(reader.page(page), rows);
            if (!rows.isEmpty()) {
                matches.put(page, rows);
            }
        }
        return matches;
    }

    private Batch batch(RowGroupReader reader, int page, BitSet rows, boolean lookUp) {
        long firstId = RowIds.of(file.id(), page * index.pageRows());
        if (!lookUp || rows.cardinality() > PageDecoder.MAX_PICKED_ROWS) {
            Haste.requireTime();
            return new Batch(reader.page(page), rows, firstId);
        }
        int[] picked = new int[rows.cardinality()];
        Vector ids = new Vector(picked.length, false);
        for (int i = 0, row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
            ids.setLong(i, firstId + row);
            picked[i++] = row;
        }
        BitSet all = new BitSet();
        all.set(0, picked.length);
        return new Batch(reader.picked(page, picked), all, 0, ids);
    }

    private boolean deliver(List<Batch> batches) {
        for (Batch matched : batches) {
            Batch batch = index.hasRowIds() ? alive(matched) : matched;
            scan.stats().add(Counter.ARCHIVED_ROWS, batch.rows().cardinality());
            if (!consumer.accept(batch)) {
                return false;
            }
        }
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
