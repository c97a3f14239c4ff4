package io.coldgate.jobs.archive;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.ValueOrder;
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
final class ReinsertedKeys implements AutoCloseable {
    private static final int CACHE_BYTES = 16 << 20;

    private final Shard shard;
    private final ArchivedTable table;
    private final ArchiveView earlier;
    private final ArchiveScanner scanner;

    ReinsertedKeys(Shard shard, DbConnection db, ArchivedTable table, JobRecord job) {
        this.shard = shard;
        this.table = table;
        ArchiveView all = ArchiveView.current(db, table);
        this.earlier = new ArchiveView(
                all.files().stream()
                        .filter(file -> file.firstEpoch() > 0 || file.jobId() != job.id())
                        .toList(),
                all.below(),
                all.dead());
        this.scanner = new ArchiveScanner(shard.store(), new ArchiveCache(CACHE_BYTES));
    }

    /** The positions of the file's keys that an earlier job has already purged. */
    BitSet among(ArchiveFile file, List<List<Object>> keys) {
        List<Column> columns = table.layout().key();
        Map<Tuple, Integer> positions = new HashMap<>();
        BitSet repeated = new BitSet();
        scanner.scan(
                new ScanRequest(table, earlier, within(file, columns.get(0)), columns, new ScanStats()),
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
        ValueOrder order = shard.orders().of(first.type());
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
