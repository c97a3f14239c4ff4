package io.coldgate.storage.export;

import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.Difference;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.scan.ArchiveScanner;
import io.coldgate.storage.scan.Scan;
import io.coldgate.storage.scan.ScanStats;
import io.coldgate.storage.shuffle.SortRecord;
import io.coldgate.storage.shuffle.Stage;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.Vector;
import java.util.List;
import java.util.function.Consumer;

/** Finds keys that some archive files hold twice between them. */
final class KeyStage implements Stage {
    private final Shard shard;
    private final ArchivedTable table;

    KeyStage(Shard shard, ArchivedTable table) {
        this.shard = shard;
        this.table = table;
    }

    @Override
    public List<byte[]> boundaries(List<String> inputs, int mostParts) {
        return Buckets.boundaries(Math.min(inputs.size(), mostParts));
    }

    @Override
    public void read(String input, Consumer<SortRecord> records, Consumer<String> results) {
        ArchiveFile file = Messages.read(input, ArchiveFile.class);
        List<Column> key = table.layout().key();
        Buckets buckets = buckets();
        try (ArchiveScanner scanner = new ArchiveScanner(shard.store(), new ArchiveCache(0))) {
            scanner.scan(
                    new Scan(
                            table,
                            new ArchiveView(List.of(file), Long.MAX_VALUE, RowSet.EMPTY),
                            Filter.all(),
                            key,
                            new ScanStats()),
                    false,
                    () -> {},
                    batch -> {
                        Vector[] label = buckets.labelOf(batch.page());
                        batch.rows().stream().forEach(row -> records.accept(buckets.of(label, row, 0, 0, 0)));
                        return true;
                    });
        }
    }

    private Buckets buckets() {
        TableLayout layout = table.layout();
        return new Buckets(
                new TableLayout(layout.name(), layout.columns(), layout.key(), null, List.of()), shard.orders());
    }

    @Override
    public Reducer reducer(Consumer<String> results) {
        Buckets buckets = buckets();
        return new Buckets.Join(results, 1) {
            @Override
            protected void join(List<Buckets.Entry> ofOneKey) {
                if (ofOneKey.size() > 1) {
                    report(buckets.describe(ofOneKey.get(0), Difference.Problem.DUPLICATE, null, null, null));
                }
            }
        };
    }
}
