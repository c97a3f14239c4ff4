package io.coldgate.jobs.compare;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.shuffle.SortRecord;
import java.util.List;
import java.util.function.Consumer;

/** Finds keys that some archive files hold twice between them. */
public final class DuplicateKeyStage implements ShuffleStage {
    private final Shard shard;
    private final ArchivedTable table;

    public DuplicateKeyStage(Shard shard, ArchivedTable table) {
        this.shard = shard;
        this.table = table;
    }

    @Override
    public List<byte[]> boundaries(List<String> inputs, int mostParts) {
        return KeyBuckets.boundaries(Math.min(inputs.size(), mostParts));
    }

    @Override
    public void read(String input, Consumer<SortRecord> records, Consumer<String> results) {
        ArchiveFile file = WorkerMessages.read(input, ArchiveFile.class);
        List<Column> key = table.layout().key();
        KeyBuckets buckets = buckets();
        try (ArchiveScanner scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0))) {
            scanner.scan(
                    new ScanRequest(
                            table,
                            new ArchiveView(List.of(file), Long.MAX_VALUE, RowIdSet.EMPTY),
                            Filter.all(),
                            key,
                            new ScanStats()),
                    false,
                    () -> {},
                    batch -> {
                        ColumnVector[] label = buckets.labelOf(batch.page());
                        batch.rows().stream().forEach(row -> records.accept(buckets.of(label, row, 0, 0, 0)));
                        return true;
                    });
        }
    }

    private KeyBuckets buckets() {
        TableLayout layout = table.layout();
        return new KeyBuckets(
                new TableLayout(layout.name(), layout.columns(), layout.key(), null, List.of()), shard.orders());
    }

    @Override
    public Reducer reducer(Consumer<String> results) {
        KeyBuckets buckets = buckets();
        return new KeyBuckets.Join(results, 1) {
            @Override
            protected void join(List<KeyBuckets.Entry> ofOneKey) {
                if (ofOneKey.size() > 1) {
                    report(buckets.describe(ofOneKey.get(0), Difference.Problem.DUPLICATE, null, null, null));
                }
            }
        };
    }
}
