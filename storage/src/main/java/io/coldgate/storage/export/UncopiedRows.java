package io.coldgate.storage.export;

import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.job.Difference;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.shuffle.LocalShuffle;
import io.coldgate.storage.shuffle.SortRecord;
import io.coldgate.storage.shuffle.Stage;
import io.coldgate.storage.store.DamagedFileException;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.RowHasher;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the rows of MySQL whose keys are in none of some imported files, which have no key ranges to walk. */
public final class UncopiedRows implements Stage {
    private static final String MYSQL = "";
    private static final int LIVE = 1;

    private final Shard shard;
    private final TableLayout layout;
    private final KeyStage copies;
    private final Consumer<Consumer<@Nullable Object[]>> walk;

    private UncopiedRows(Shard shard, ArchivedTable table, Consumer<Consumer<@Nullable Object[]>> walk) {
        this.shard = shard;
        this.layout = table.layout();
        this.copies = new KeyStage(shard, table);
        this.walk = walk;
    }

    /** Reports each as missing. {@code walk} hands over MySQL's rows. */
    public static void report(
            Shard shard,
            ArchivedTable table,
            List<ArchiveFile> files,
            Consumer<Consumer<@Nullable Object[]>> walk,
            Consumer<Difference> report) {
        LocalShuffle.modest()
                .run(
                        new UncopiedRows(shard, table, walk),
                        Stream.concat(Stream.of(MYSQL), files.stream().map(Messages::write))
                                .toList(),
                        json -> Optional.ofNullable(
                                        Messages.read(json, Finding.class).difference())
                                .ifPresent(report));
    }

    @Override
    public List<byte[]> boundaries(List<String> inputs, int mostParts) {
        return Buckets.boundaries(mostParts);
    }

    @Override
    public void read(String input, Consumer<SortRecord> records, Consumer<String> results) {
        if (!input.equals(MYSQL)) {
            try {
                copies.read(input, records, results);
            } catch (DamagedFileException e) {
                // Validation has reported the file, and its rows are now missing too.
            }
            return;
        }
        Buckets buckets = new Buckets(layout, shard.orders());
        RowHasher hasher = layout.hasher();
        walk.accept(row -> records.accept(buckets.of(buckets.labelOf(row), 0, LIVE, hasher.hash(row), 0)));
    }

    @Override
    public Reducer reducer(Consumer<String> results) {
        Buckets buckets = new Buckets(layout, shard.orders());
        return new Buckets.Join(results, Long.MAX_VALUE) {
            @Override
            protected void join(List<Buckets.Entry> ofOneKey) {
                Buckets.Entry row = ofOneKey.get(0);
                if (ofOneKey.size() == 1 && row.kind() == LIVE) {
                    report(buckets.describe(row, Difference.Problem.MISSING, row.hash(), null, null));
                }
            }
        };
    }
}
