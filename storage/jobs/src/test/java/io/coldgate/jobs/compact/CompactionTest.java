package io.coldgate.jobs.compact;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What compaction does at sizes that a test on a server cannot afford. */
class CompactionTest {
    private static final Column TENANT = new Column(1, 0, "tenant", ColumnType.of("int"), true, false);
    private static final Column ID = new Column(2, 1, "id", ColumnType.of("int"), false, false);

    private static ArchiveFile file(int id, int megabytes, long born, long firstTenant, long lastTenant) {
        ColumnRange tenants = new ColumnRange(
                ValueOrder.Natural.SIGNED.name(), 0, new ValueRange(firstTenant, lastTenant, false, true));
        return new ArchiveFile(
                id,
                1,
                "f" + id,
                ArchiveFile.State.PURGED,
                100_000,
                (long) megabytes << 20,
                100_000,
                List.of(),
                List.of(),
                0,
                0,
                new Extent(0, 0, 0),
                Map.of(TENANT.id(), tenants),
                born,
                0);
    }

    private static List<List<Integer>> plan(Map<Integer, Integer> dead, ArchiveFile... files) {
        return new CompactionPlan(TENANT, ValueOrder.Natural.SIGNED, 100_000, dead)
                .merges(List.of(files)).stream()
                        .map(merge -> merge.stream().map(ArchiveFile::id).toList())
                        .toList();
    }

    @Test
    void tenantsAreGatheredWithinAWindowOfHistory() {
        assertThat(plan(
                        Map.of(),
                        file(1, 50, 0, 1, 9),
                        file(2, 50, 0, 1, 9),
                        file(3, 50, 0, 1, 9),
                        file(4, 50, 0, 1, 9)))
                .containsExactly(List.of(1, 2), List.of(3, 4));
        assertThat(plan(Map.of(), file(1, 5, 0, 1, 4), file(2, 5, 0, 4, 9))).isEmpty();
    }

    @Test
    void aLargeRunIsNotRewrittenForOneNewFile() {
        assertThat(plan(Map.of(), file(1, 20, 7, 1, 4), file(2, 20, 7, 5, 9), file(3, 5, 0, 1, 9)))
                .isEmpty();
        assertThat(plan(Map.of(), file(1, 20, 7, 1, 4), file(2, 20, 7, 5, 9), file(3, 5, 0, 1, 9), file(4, 5, 0, 1, 9)))
                .containsExactly(List.of(3, 4));
    }

    @Test
    void aLargeFileIsRewrittenForManyDeadRowsOnly() {
        assertThat(plan(Map.of(1, 50, 2, 20_000), file(1, 20, 7, 1, 4), file(2, 20, 7, 5, 9)))
                .containsExactly(List.of(2));
    }

    @Test
    void runsOnDiskMergeIntoOneOrder() {
        Random random = new Random(1);
        List<Object[]> rows = IntStream.range(0, 5000)
                .mapToObj(id ->
                        new Object[] {id % 50 == 0 ? null : (Object) (long) random.nextInt(20), (long) (id * 37 % 5000)
                        })
                .toList();
        List<Object[]> sorted = new ArrayList<>();
        List<Object> newTenants = new ArrayList<>();
        TableLayout layout =
                new TableLayout(new TableName("a", "t"), List.of(TENANT, ID), List.of(ID), TENANT, List.of());
        new TenantOrder(layout, type -> ValueOrder.Natural.SIGNED).sort(rows::forEach, 50_000, (row, newTenant) -> {
            sorted.add(row);
            if (newTenant) {
                newTenants.add(row[0]);
            }
        });
        assertThat(sorted)
                .containsExactlyElementsOf(rows.stream()
                        .sorted(Comparator.<Object[], Long>comparing(
                                        row -> (Long) row[0], Comparator.nullsFirst(Comparator.naturalOrder()))
                                .thenComparing(row -> (Long) row[1]))
                        .toList());
        assertThat(newTenants).hasSize(20).doesNotHaveDuplicates();
    }
}
