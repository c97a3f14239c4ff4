package io.coldgate.jobs.validate;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.compare.DuplicateKeyStage;
import io.coldgate.jobs.compare.KeyBuckets;
import io.coldgate.jobs.compare.StageResult;
import io.coldgate.jobs.compare.WorkerMessages;
import io.coldgate.jobs.shuffle.LocalShuffle;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.shuffle.SortRecord;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the rows of MySQL whose keys are in none of some imported files, which have no key ranges to walk. */
public final class UncopiedRows implements ShuffleStage {
    private static final String MYSQL = "";
    private static final int LIVE = 1;

    private final Shard shard;
    private final TableLayout layout;
    private final DuplicateKeyStage copies;
    private final Consumer<Consumer<@Nullable Object[]>> walk;

    private UncopiedRows(Shard shard, ArchivedTable table, Consumer<Consumer<@Nullable Object[]>> walk) {
        this.shard = shard;
        this.layout = table.layout();
        this.copies = new DuplicateKeyStage(shard, table);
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
                        Stream.concat(Stream.of(MYSQL), files.stream().map(WorkerMessages::write))
                                .toList(),
                        json -> Optional.ofNullable(WorkerMessages.read(json, StageResult.class)
                                        .difference())
                                .ifPresent(report));
    }

    @Override
    public List<byte[]> boundaries(List<String> inputs, int mostParts) {
        return KeyBuckets.boundaries(mostParts);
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
        KeyBuckets buckets = new KeyBuckets(layout, shard.orders());
        RowHasher hasher = layout.hasher();
        walk.accept(row -> records.accept(buckets.of(buckets.labelOf(row), 0, LIVE, hasher.hash(row), 0)));
    }

    @Override
    public Reducer reducer(Consumer<String> results) {
        KeyBuckets buckets = new KeyBuckets(layout, shard.orders());
        return new KeyBuckets.Join(results, Long.MAX_VALUE) {
            @Override
            protected void join(List<KeyBuckets.Entry> ofOneKey) {
                KeyBuckets.Entry row = ofOneKey.get(0);
                if (ofOneKey.size() == 1 && row.kind() == LIVE) {
                    report(buckets.describe(row, Difference.Problem.MISSING, row.hash(), null, null));
                }
            }
        };
    }
}
