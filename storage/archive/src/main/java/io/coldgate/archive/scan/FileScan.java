package io.coldgate.archive.scan;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.parquet.FileIndex;
import io.coldgate.archive.parquet.PageSearch;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.scan.ScanStats.Counter;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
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

/** Scans one file, a row group at a time. */
final class FileScan {
    /** A look-up that is down to this many pages of a row group reads them sparsely. */
    private static final int FEW_PAGES = 6;

    private static final long AHEAD_BYTES = 4 << 20;

    /**
     * Prefetched bytes count against no statement's memory limit, so this and the number of prefetch threads must bound
     * the heap.
     */
    private static final long PREFETCH_BYTES = 512 << 10;

    private final ScanRequest scan;
    private final ArchiveFile file;
    private final boolean prune;
    private final ScanRequest.Consumer consumer;
    private final OpenFile open;

    private final FileIndex index;
    private final int visibleRows;
    private final RoaringBitmap tombstones;

    private final @Nullable RangeCounter counter;
    private int nextRow;
    private boolean delivering;

    /**
     * @param start the position before which the consumer has had every matching row
     * @param counter null unless the consumer only counts
     */
    FileScan(
            ScanRequest scan,
            ArchiveFile file,
            boolean prune,
            ScanRequest.Consumer consumer,
            OpenFile open,
            int start,
            @Nullable RangeCounter counter) {
        this.nextRow = start;
        this.counter = counter;
        this.scan = scan;
        this.file = file;
        this.prune = prune;
        this.consumer = consumer;
        this.open = open;
        this.index = open.index();
        this.visibleRows = file.rowsBelow(scan.view().below());

        this.tombstones =
                index.hasRowIds() ? new RoaringBitmap() : scan.view().dead().positionsIn(file.id());
    }

    /** The consumer has had every matching row before this position. */
    int nextRow() {
        return nextRow;
    }

    /** Whether the consumer has also had some rows after {@link #nextRow}. */
    boolean delivering() {
        return delivering;
    }

    /** The pages that remain after pruning by row groups' ranges and by bloom filters. */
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
            new BloomProbe(open, scan.table().layout()).retain(scan.filter(), pages);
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

    /** The pages of a row group that must be read. */
    private List<Integer> pagesOf(int group, BitSet candidates) {
        List<Integer> pages = new ArrayList<>();
        for (int page = group * index.groupPages(); page < (group + 1) * index.groupPages(); page++) {
            if (candidates.get(page)
                    && page * index.pageRows() < visibleRows
                    && mayMatch(page, FileIndex.ColumnEntry::pageRanges)
                    && countOf(page) < 0) {
                pages.add(page);
            }
        }
        return pages;
    }

    /** A page's matching rows if they can be counted without reading it, or else -1. */
    private long countOf(int page) {
        int first = page * index.pageRows();
        return counter == null || first < nextRow || first >= visibleRows
                ? -1
                : counter.rowsOf(
                        file,
                        (column, order) -> index.range(column, order, FileIndex.ColumnEntry::pageRanges, page),
                        first,
                        Math.min(first + index.rowsIn(page), visibleRows));
    }

    private List<Column> allColumns() {
        List<Column> columns = new ArrayList<>(scan.columns());
        scan.filterColumns().forEach(column -> ScanRequest.addOnce(columns, column));
        if (index.hasRowIds()) {
            ScanRequest.addOnce(columns, RowIds.COLUMN);
        }

        return columns;
    }

    /** Brings the bloom filters into the cache, and a look-up's pages too if they are few and small. */
    void prefetch() {
        BitSet candidates = candidates(new ScanStats());
        Map<Integer, List<Integer>> groups = new HashMap<>();
        groupsOf(candidates).forEach(group -> groups.put(group, pagesOf(group, candidates)));
        if (scan.isLookUp() && groups.values().stream().mapToInt(List::size).sum() <= FEW_PAGES) {
            Map<RowGroupReader, List<Extent>> missing = new HashMap<>();
            groups.forEach((group, pages) -> {
                RowGroupReader reader = new RowGroupReader(open, group, true);
                missing.put(reader, reader.missing(allColumns(), pages));
            });
            if (missing.values().stream().mapToLong(Extent::bytesOf).sum() <= PREFETCH_BYTES) {
                RowGroupReader.loadTogether(missing);
            }
        }
    }

    /** Returns false if the consumer ended the scan. */
    boolean run(Runnable stillWanted, Semaphore permits, boolean remote) {
        BitSet candidates = candidates(scan.stats());
        List<Integer> groups = groupsOf(candidates);
        Map<Integer, RowGroupReader> ahead = new HashMap<>();
        for (int i = 0; i < groups.size(); i++) {
            stillWanted.run();
            int group = groups.get(i);
            List<Integer> pages = pagesOf(group, candidates);
            if (remote && !ahead.containsKey(group) && !pages.isEmpty() && i + 1 < groups.size()) {
                ahead = readAhead(groups.subList(i, groups.size()), candidates);
            }
            RowGroupReader reader = ahead.remove(group);
            if (!readGroup(group, pages, reader != null ? reader : reader(group, pages), permits, remote)) {
                return false;
            }
        }
        return true;
    }

    private RowGroupReader reader(int group, List<Integer> pages) {
        return new RowGroupReader(open, group, isSparse(pages)).metered(scan.meter());
    }

    private boolean isSparse(List<Integer> pages) {
        return pages.size() <= FEW_PAGES && scan.isLookUp();
    }

    /**
     * Fetches the pages of the next row groups in one round of requests. A scan may end early, so it fetches no more
     * row groups than it has already read. It includes the columns outside the filter only while most pages have had a
     * match.
     */
    private Map<Integer, RowGroupReader> readAhead(List<Integer> groups, BitSet candidates) {
        boolean dense = scan.filterColumns().isEmpty()
                || 2 * scan.stats().matchedPages.get() > scan.stats().get(Counter.PAGES_READ);
        long room = scan.stats().get(Counter.ROW_GROUPS_READ) + 1;
        Map<Integer, RowGroupReader> readers = new HashMap<>();
        Map<RowGroupReader, List<Extent>> missing = new HashMap<>();
        long bytes = 0;
        for (int i = 0; i < groups.size() && room > 0 && bytes < AHEAD_BYTES; i++) {
            List<Integer> pages = pagesOf(groups.get(i), candidates);
            RowGroupReader reader = reader(groups.get(i), pages);
            List<Extent> extents =
                    reader.missing(dense || isSparse(pages) ? allColumns() : scan.filterColumns(), pages);
            readers.put(groups.get(i), reader);
            missing.put(reader, extents);
            bytes += reader.heapBytes() + Extent.bytesOf(extents);
            room -= isSparse(pages) ? 0 : 1;
        }
        scan.meter().using(0, bytes);
        RowGroupReader.loadTogether(missing);
        return readers;
    }

    private boolean mayMatch(int part, Function<FileIndex.ColumnEntry, List<ValueRange>> level) {
        Filter.Ranges ranges = (column, order) -> index.range(column, order, level, part);
        return !prune || (scan.filter().mayMatch(ranges) && consumer.bound().mayMatch(ranges));
    }

    /** Reads the filter's columns first, and the others only for pages that turn out to match. */
    private boolean readGroup(
            int group, List<Integer> pages, RowGroupReader reader, Semaphore permits, boolean remote) {
        scan.stats().add(pages.isEmpty() ? Counter.ROW_GROUPS_PRUNED_BY_RANGE : Counter.ROW_GROUPS_READ, 1);
        scan.stats().add(Counter.PAGES_READ, pages.size());
        scan.stats()
                .add(
                        Counter.PAGES_PRUNED,
                        (long) Math.min(index.groupPages(), index.pageCount() - group * index.groupPages())
                                - pages.size());
        boolean lookUp = isSparse(pages);
        if (!pages.isEmpty() && !lookUp) {
            EventLoopBudget.requireTime();
        }
        Semaphore needed = lookUp || pages.isEmpty() ? null : permits;

        // A second round of requests would cost more than the pages that it might spare.
        reader.fetch(lookUp && remote ? allColumns() : scan.filterColumns(), pages);
        Map<Integer, BitSet> matches = inTurn(needed, () -> matches(reader, pages));
        scan.stats().matchedPages.addAndGet(matches.size());
        reader.fetch(matches.isEmpty() ? List.of() : allColumns(), List.copyOf(matches.keySet()));
        List<RowBatch> batches = new ArrayList<>();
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
        if (counter != null) {
            counter.add(index.pagesOf(group)
                    .mapToLong(page -> Math.max(0, countOf(page)))
                    .sum());
        }
        delivering = false;
        nextRow = Math.max(nextRow, Math.min(index.rows(), (group + 1) * index.groupPages() * index.pageRows()));
        return true;
    }

    private static <T> T inTurn(@Nullable Semaphore permits, Supplier<T> work) {
        if (permits == null) {
            return work.get();
        }
        permits.acquireUninterruptibly();
        try {
            return work.get();
        } finally {
            permits.release();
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

    private RowBatch batch(RowGroupReader reader, int page, BitSet rows, boolean lookUp) {
        long firstId = RowIds.of(file.id(), page * index.pageRows());
        if (!lookUp || rows.cardinality() > PageSearch.MAX_PICKED_ROWS) {
            EventLoopBudget.requireTime();
            return new RowBatch(reader.page(page), rows, firstId);
        }
        int[] picked = new int[rows.cardinality()];
        ColumnVector ids = new ColumnVector(picked.length, false);
        for (int i = 0, row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
            ids.setLong(i, firstId + row);
            picked[i++] = row;
        }
        BitSet all = new BitSet();
        all.set(0, picked.length);
        return new RowBatch(reader.picked(page, picked), all, 0, ids);
    }

    private boolean deliver(List<RowBatch> batches) {
        for (RowBatch matched : batches) {
            RowBatch batch = index.hasRowIds() ? alive(matched) : matched;
            scan.stats().add(Counter.ARCHIVED_ROWS, batch.rows().cardinality());
            if (!consumer.accept(batch)) {
                return false;
            }
        }
        return true;
    }

    private RowBatch alive(RowBatch matched) {
        BitSet rows = matched.rows();
        RowBatch batch = new RowBatch(matched.page(), rows, 0, matched.page().values(RowIds.COLUMN));
        for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
            long rowId = batch.rowId(row);
            if (rowId >= scan.view().below() || scan.view().dead().contains(rowId)) {
                rows.clear(row);
            }
        }
        return batch;
    }
}
