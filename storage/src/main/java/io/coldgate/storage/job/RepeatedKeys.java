package io.coldgate.storage.job;

import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.Job;
import io.coldgate.storage.filter.Comparison;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.filter.ValueRange;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.scan.ArchiveScanner;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.scan.ScanStats;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Order;
import io.coldgate.storage.value.Tuple;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Finds copied rows whose key an earlier job has purged, as happens when a client inserts it again directly. The purge
 * leaves them in MySQL, where validation reports them and they can still be changed.
 */
final class RepeatedKeys implements AutoCloseable {
    private static final int CACHE_BYTES = 16 << 20;

    private final Shard shard;
    private final ArchivedTable table;
    private final ArchiveView earlier;
    private final ArchiveScanner scanner;

    RepeatedKeys(Shard shard, Database db, ArchivedTable table, Job job) {
        this.shard = shard;
        this.table = table;
        ArchiveView all = ArchiveView.current(db, table);
        this.earlier = new ArchiveView(
                all.files().stream()
                        .filter(file -> file.born() > 0 || file.jobId() != job.id())
                        .toList(),
                all.below(),
                all.dead());
        this.scanner = new ArchiveScanner(shard.store(), new ArchiveCache(CACHE_BYTES));
    }

    /** The positions of those among a file's keys. */
    BitSet among(ArchiveFile file, List<List<Object>> keys) {
        List<Column> columns = table.layout().key();
        Map<Tuple, Integer> positions = new HashMap<>();
        BitSet repeated = new BitSet();
        scanner.scan(
                new Scan(table, earlier, within(file, columns.get(0)), columns, new ScanStats()),
                true,
                () -> {},
                batch -> {
                    for (int position = positions.size(); position < keys.size(); position++) {
                        positions.put(shard.orders().comparable(columns, keys.get(position)), position);
                    }
                    return batch.forEachRow(columns, (row, rowId) -> {
                        Integer position = positions.get(shard.orders()
                                .comparable(
                                        columns,
                                        Stream.of(row)
                                                .<Object>map(Objects::requireNonNull)
                                                .toList()));
                        if (position != null) {
                            repeated.set(position);
                        }
                        return true;
                    });
                });
        return repeated;
    }

    private Filter within(ArchiveFile file, Column first) {
        Order order = shard.orders().of(first.type());
        if (order != null && file.lastKey().isEmpty()) {
            // An imported file knows its bounds as keys only, which is all that a scan uses.
            ValueRange range = file.of(first, order);
            return range.min() == null || range.max() == null
                    ? Filter.all()
                    : Filter.and(List.of(
                            new Filter.Compare(first, order, Comparison.GREATER_OR_EQUAL, range.min(), range.min()),
                            new Filter.Compare(first, order, Comparison.LESS_OR_EQUAL, range.max(), range.max())));
        }
        return order == null
                ? Filter.all()
                : Filter.and(List.of(
                        file.afterKey().isEmpty()
                                ? Filter.all()
                                : Filter.compare(
                                        first,
                                        order,
                                        Comparison.GREATER_OR_EQUAL,
                                        file.afterKey().get(0)),
                        Filter.compare(
                                first,
                                order,
                                Comparison.LESS_OR_EQUAL,
                                file.lastKey().get(0))));
    }

    @Override
    public void close() {
        scanner.close();
    }
}
