package io.coldgate.archive.catalog;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FileTreeTest {
    private static final Column TENANT = new Column(1, 0, "tenant", ColumnType.of("int"), true, false);
    private static final Column ADDED = new Column(2, 1, "added", ColumnType.of("int"), true, false, "5");
    private static final ArchivedTable TABLE = new ArchivedTable(
            "main",
            1,
            "t-1",
            new TableLayout(new TableName("s", "t"), List.of(TENANT, ADDED), List.of(TENANT), TENANT, List.of()),
            true,
            0);

    private final Random random = new Random(5);

    private static ColumnRange range(Long min, Long max) {
        return new ColumnRange("SIGNED", 0, new ValueRange(min, max, min == null, true));
    }

    private ArchiveFile file(int id) {
        long first = id % 3000 * 10L;
        Map<Integer, ColumnRange> ranges = new HashMap<>();
        ranges.put(1, random.nextInt(2000) == 0 ? range(null, null) : range(first, first + random.nextInt(25)));
        if (id > 4000) {
            ranges.put(2, range(7L, 9L));
        }
        return new ArchiveFile(
                id,
                1,
                "f" + id,
                id < 700 ? ArchiveFile.State.RETIRED : ArchiveFile.State.PURGED,
                10,
                10,
                10,
                List.of(),
                List.of(),
                0,
                id,
                new Extent(0, 0, 0),
                ranges,
                1 + id / 2000,
                id < 700 ? 3 : 0);
    }

    @Test
    void itFindsWhatAListDoesWithinTheCachesBudget() {
        ArchiveCache cache = new ArchiveCache(1 << 20);
        List<ArchiveFile> files =
                IntStream.rangeClosed(1, 5003).mapToObj(this::file).toList();
        FileTree.Builder builder = new FileTree.Builder(TABLE, type -> ValueOrder.Natural.SIGNED, cache);
        files.forEach(builder::add);
        ArchiveState shelved = new ArchiveState(GuardRow.ABSENT, List.of(), builder.build(), RowIdSet.EMPTY, 0);
        ArchiveState listed = new ArchiveState(GuardRow.ABSENT, files, null, RowIdSet.EMPTY, 0);
        for (int round = 0; round < 300; round++) {
            Filter filter = Filter.and(List.of(
                    round % 50 == 0
                            ? new Filter.NullTest(TENANT, true)
                            : Filter.compare(
                                    TENANT,
                                    ValueOrder.Natural.SIGNED,
                                    round % 30 == 1 ? Comparison.LESS : Comparison.EQUAL,
                                    random.nextLong(31_000)),
                    round % 3 == 0
                            ? Filter.compare(ADDED, ValueOrder.Natural.SIGNED, Comparison.EQUAL, 5 + random.nextLong(3))
                            : Filter.all()));
            long epoch = 1 + random.nextInt(4);
            assertThat(shelved.filesAt(epoch, Long.MAX_VALUE).find(filter).files())
                    .isEqualTo(
                            listed.filesAt(epoch, Long.MAX_VALUE).find(filter).files());
            assertThat(shelved.filesSince(epoch, (found, unused) -> found)
                            .find(filter)
                            .files())
                    .isEqualTo(files.stream()
                            .filter(file -> filter.mayMatch(file) && (file.id() >= 700 || epoch < 3))
                            .toList());
        }
        assertThat(requireNonNull(shelved.tree()).range(ADDED, ValueOrder.Natural.SIGNED))
                .isEqualTo(new ValueRange(5L, 9L, false, true));
        assertThat(cache.usedBytes()).isBetween(1L, 1L << 20);
    }
}
