package io.coldgate.archive.keyindex;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.parquet.BloomFilters;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.ValueOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/** Brings a table's {@link KeyIndex} up to date with its files. It may be killed anywhere, and needs the table's lock. */
public final class KeyIndexer {
    /** A segment is made in memory, at eight bytes a row. */
    private static final int MAX_ROWS = 8_000_000;

    private static final int MAX_FILES = 256;
    /** Adding files means rebuilding the last partial segment, so that waits until there are this many new files. */
    private static final int MIN_NEW_FILES = 8;

    private final ArchivedTable table;
    private final ValueOrders orders;
    private final ObjectStore store;
    private final KeyCatalog catalog;
    private final List<ArchiveFile> files;

    /** @param table with the look-ups of its configuration */
    public KeyIndexer(DbConnection db, ArchivedTable table, ValueOrders orders, ObjectStore store) {
        this.table = table;
        this.orders = orders;
        this.store = store;
        this.catalog = new KeyCatalog(db, table);
        this.files = new FileCatalog(db, table)
                .all().stream().filter(ArchiveFile::inUse).toList();
    }

    public void run() {
        List<KeySegment> segments = catalog.segments();
        Set<Long> kept = new HashSet<>();
        for (List<Column> lookup : table.layout().lookups()) {
            if (lookup.stream().allMatch(this::isScattered)
                    && !lookup.equals(Collections.singletonList(table.layout().tenant()))) {
                List<Integer> ids = lookup.stream().map(Column::id).toList();
                kept.addAll(update(
                        lookup,
                        segments.stream()
                                .filter(segment -> segment.columns().equals(ids)
                                        && segment.forms().equals(forms(lookup)))
                                .toList()));
            }
        }
        catalog.keepOnly(kept);
    }

    /**
     * Drops each segment that was built from a deleted file, since its hashes hint at the erased keys. Then updates the
     * index.
     */
    public void runAfterErasure() {
        Set<Long> present = files.stream().map(ArchiveFile::contentHash).collect(Collectors.toSet());
        catalog.keepOnly(catalog.segments().stream()
                .filter(segment -> LongStream.of(segment.files()).allMatch(present::contains))
                .map(KeySegment::id)
                .collect(Collectors.toSet()));
        run();
    }

    private ValueOrder order(Column column) {
        return requireNonNull(orders.of(column.type()));
    }

    private List<String> forms(List<Column> lookup) {
        return lookup.stream()
                .map(column -> KeySegment.form(column, order(column)))
                .toList();
    }

    /** Whether the files' ranges overlap so that one value of the column could be in several of them. */
    private boolean isScattered(Column column) {
        ValueOrder order = orders.of(column.type());
        if (order == null) {
            return false;
        }
        List<ValueRange> ranges = files.stream()
                .map(file -> file.of(column, order))
                .filter(ValueRange::hasValues)
                .toList();
        long unbounded = ranges.stream().filter(range -> range.min() == null).count();
        List<Object> starts = ranges.stream()
                .flatMap(range -> Stream.ofNullable(range.min()))
                .sorted(order)
                .toList();
        List<Object> ends = ranges.stream()
                .flatMap(range -> Stream.ofNullable(range.max()))
                .sorted(order)
                .toList();
        int others = (int) (KeyIndex.MIN_FILES - 1 - unbounded);
        return others < 0
                || IntStream.range(others, starts.size())
                        .anyMatch(i -> order.compare(starts.get(i), ends.get(i - others)) <= 0);
    }

    /** Returns the segments that the look-up has afterwards. */
    private List<Long> update(List<Column> lookup, List<KeySegment> segments) {
        Set<Long> present = files.stream().map(ArchiveFile::contentHash).collect(Collectors.toSet());
        List<KeySegment> useful = segments.stream()
                .filter(segment -> 2
                                * LongStream.of(segment.files())
                                        .filter(present::contains)
                                        .count()
                        > segment.files().length)
                .toList();
        if (outside(useful).size() < MIN_NEW_FILES) {
            return useful.stream().map(KeySegment::id).toList();
        }
        List<KeySegment> full = useful.stream()
                .filter(segment -> 2 * segment.rows() > MAX_ROWS || 2 * segment.files().length > MAX_FILES)
                .toList();
        List<Long> ids = new ArrayList<>(full.stream().map(KeySegment::id).toList());
        List<ArchiveFile> rest = outside(full);
        for (int start = 0, end = 0; start < rest.size(); start = end) {
            long rows = rest.get(end++).rows();
            for (;
                    end < rest.size()
                            && end - start < MAX_FILES
                            && rows + rest.get(end).rows() <= MAX_ROWS;
                    end++) {
                rows += rest.get(end).rows();
            }
            try {
                ids.add(write(lookup, rest.subList(start, end), (int) rows));
            } catch (DamagedFileException e) {
                // Validation reports the file. Its neighbours are found by their own filters until it is mended.
                LoggerFactory.getLogger(KeyIndexer.class)
                        .warn("some keys of {} are not indexed: {}", table.name(), e.getMessage());
            }
        }
        return ids;
    }

    private List<ArchiveFile> outside(List<KeySegment> segments) {
        Set<Long> covered = segments.stream()
                .flatMapToLong(segment -> LongStream.of(segment.files()))
                .boxed()
                .collect(Collectors.toSet());
        return files.stream()
                .filter(file -> !covered.contains(file.contentHash()))
                .toList();
    }

    private long write(List<Column> lookup, List<ArchiveFile> covered, int rows) {
        // The id is random because gateways cache buckets by it, and a counter could repeat after a restore of the
        // database.
        long id = java.util.concurrent.ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
        KeySegment segment = new KeySegment(
                id,
                lookup.stream().map(Column::id).toList(),
                forms(lookup),
                rows,
                covered.stream().mapToLong(ArchiveFile::contentHash).toArray());
        LongBuffer entries = LongBuffer.allocate(rows);
        try (ArchiveScanner scanner = new ArchiveScanner(store, new ArchiveCache(0))) {
            for (int i = 0; i < covered.size(); i++) {
                int place = i;
                ArchiveView view = new ArchiveView(covered.subList(i, i + 1), Long.MAX_VALUE, RowIdSet.EMPTY);
                scanner.scan(
                        new ScanRequest(table, view, Filter.all(), lookup, new ScanStats()), false, () -> {}, batch -> {
                            for (long hash : BloomFilters.hashes(
                                    lookup,
                                    lookup.stream()
                                            .map(column -> batch.page().keys(column, order(column)))
                                            .toList())) {
                                entries.put(segment.entry(hash, place));
                            }
                            return true;
                        });
            }
        }
        catalog.add(segment, entries.array(), entries.position());
        return id;
    }
}
