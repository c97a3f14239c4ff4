package io.coldgate.archive.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.parquet.ArchiveFileWriter;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.FolderStore;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.ValueOrder;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Seeded rows through the writer and back, against plain Java's answer. */
class ArchiveScannerTest {
    private static final Column ID = new Column(1, 0, "id", ColumnType.of("bigint unsigned"), false, false);
    private static final Column TENANT = new Column(2, 1, "tenant", ColumnType.of("smallint"), true, false);
    private static final Column DAY = new Column(3, 2, "day", ColumnType.of("date"), true, false);
    private static final Column TAG = new Column(4, 3, "tag", ColumnType.of("varbinary(2)"), true, false);
    private static final List<Column> COLUMNS = List.of(ID, TENANT, DAY, TAG);
    private static final TableLayout LAYOUT = new TableLayout(
            new TableName("s", "../t"),
            COLUMNS,
            List.of(ID),
            TENANT,
            List.of(List.of(ID), List.of(TAG), List.of(TENANT, DAY)));
    private static final ArchivedTable TABLE = new ArchivedTable("main", 1, "t-1", LAYOUT, true, 0);

    private final Random random = new Random(11);
    private final List<Object[]> rows = new ArrayList<>();
    private final List<long[]> reads = new CopyOnWriteArrayList<>();
    private ObjectStore store;
    private ArchiveView view;
    private byte[] content;

    private static ValueOrder order(ColumnType type) {
        return type.heldAsBytes()
                ? ValueOrder.Natural.BYTES
                : type.unsigned() ? ValueOrder.Natural.UNSIGNED : ValueOrder.Natural.SIGNED;
    }

    @BeforeEach
    void write(@TempDir Path folder) {
        for (int i = 0; i < 70_000; i++) {
            long tenant = random.nextInt(60) - 30;
            // Whole pages of NULL, and dates that Parquet cannot hold.
            Long day = tenant % 7 == 0 || tenant < -25
                    ? null
                    : Temporals.pack(2020 + (int) tenant / 10, random.nextInt(13), random.nextInt(32), 0);
            rows.add(new Object[] {
                Long.MAX_VALUE - 30_000 + i,
                tenant == 3 ? null : tenant,
                day,
                random.nextInt(9) == 0 ? null : new byte[] {(byte) random.nextInt(), (byte) random.nextInt()}
            });
        }
        store = new FolderStore(folder);
        view = new ArchiveView(List.of(store(1, rows)), RowIds.of(1, rows.size()), RowIdSet.EMPTY);
    }

    private ArchiveFile store(int id, List<Object[]> own) {
        ArchiveFileWriter.Written written = ArchiveFileWriter.write(LAYOUT, ArchiveScannerTest::order, own);
        content = written.content();
        store.put(TABLE.key(id + ".parquet"), content);
        return new ArchiveFile(
                id,
                1,
                id + ".parquet",
                ArchiveFile.State.PURGED,
                own.size(),
                content.length,
                own.size(),
                List.of(),
                List.of(),
                0,
                0,
                written.index(),
                written.ranges(),
                0,
                0);
    }

    private Set<Tuple> scan(ArchiveCache cache, Filter filter, ScanStats stats) {
        Set<Tuple> found = new HashSet<>();
        try (ArchiveScanner scanner = new ArchiveScanner(store, cache)) {
            scanner.scan(
                    new ScanRequest(TABLE, view, filter, COLUMNS, stats),
                    true,
                    () -> {},
                    batch -> batch.forEachRow(COLUMNS, (row, rowId) -> found.add(new Tuple(row))));
        }
        return found;
    }

    /** Makes the store pass for a distant one, and notes where each request starts and ends. */
    private void moveStoreAway() {
        ObjectStore near = store;
        store = (ObjectStore) Proxy.newProxyInstance(
                ObjectStore.class.getClassLoader(), new Class<?>[] {ObjectStore.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("read")) {
                        reads.add(new long[] {(long) arguments[1], (long) arguments[1] + (int) arguments[2]});
                    }
                    return method.getName().equals("isRemote") ? (Object) true : method.invoke(near, arguments);
                });
    }

    private record Case(Filter filter, java.util.function.Predicate<Object[]> expected) {}

    private Case randomCase(int depth, Object[] sample) {
        if (depth > 0) {
            Case a = randomCase(depth - 1, sample);
            Case b = randomCase(random.nextInt(depth), sample);
            return random.nextInt(3) > 0
                    ? new Case(Filter.and(List.of(a.filter, b.filter)), a.expected.and(b.expected))
                    : new Case(Filter.or(List.of(a.filter, b.filter)), a.expected.or(b.expected));
        }
        Column column = COLUMNS.get(random.nextInt(4));
        Object value = sample[column.position()];
        if (value == null) {
            return new Case(new Filter.NullTest(column, true), row -> row[column.position()] == null);
        }
        Comparison operator = random.nextInt(3) > 0 ? Comparison.EQUAL : Comparison.values()[random.nextInt(6)];
        ValueOrder order = order(column.type());
        return new Case(
                Filter.compare(column, order, operator, value),
                row -> row[column.position()] != null && operator.holds(order.compare(row[column.position()], value)));
    }

    @ParameterizedTest
    @CsvSource({"false, 2097152", "true, 2097152", "true, 100000"})
    void pruningNeverLosesARowAndTheCacheKeepsToItsBudget(boolean remote, int budget) {
        if (remote) {
            moveStoreAway();
        }
        ArchiveCache cache = new ArchiveCache(budget);
        ScanStats stats = new ScanStats();
        for (int round = 0; round < 150; round++) {
            Case test = randomCase(random.nextInt(3), rows.get(random.nextInt(rows.size())));
            Set<Tuple> expected =
                    rows.stream().filter(test.expected).map(Tuple::new).collect(Collectors.toSet());
            assertThat(scan(cache, test.filter, stats).equals(expected))
                    .as(test.filter.sql(ZoneOffset.UTC))
                    .isTrue();
            assertThat(cache.usedBytes()).isLessThanOrEqualTo(budget);
        }
        assertThat(Stream.of(
                                ScanStats.Counter.ROW_GROUPS_PRUNED_BY_RANGE,
                                ScanStats.Counter.ROW_GROUPS_PRUNED_BY_BLOOM,
                                ScanStats.Counter.PAGES_PRUNED)
                        .map(stats::get))
                .allMatch(count -> count > 20);
    }

    @Test
    void aDistantFilesBloomFiltersComeWithItsIndex() {
        moveStoreAway();
        ScanStats stats = new ScanStats();
        assertThat(scan(
                        new ArchiveCache(0),
                        Filter.compare(TAG, ValueOrder.Natural.BYTES, Comparison.EQUAL, new byte[] {100}),
                        stats))
                .isEmpty();
        assertThat(stats.get(ScanStats.Counter.FILES_PRUNED_BY_BLOOM)).isOne();
        assertThat(reads).hasSize(1);
    }

    @Test
    void aDistantScanReadsAheadOnceItHasPassedARowGroup() {
        moveStoreAway();
        List<Long> readUpTo = new ArrayList<>();
        try (ArchiveScanner scanner = new ArchiveScanner(store, new ArchiveCache(0))) {
            scanner.scan(
                    new ScanRequest(TABLE, view, Filter.all(), COLUMNS, new ScanStats()),
                    true,
                    () -> {},
                    // The first request is for the index.
                    batch -> readUpTo.add(reads.stream()
                            .skip(1)
                            .mapToLong(read -> read[1])
                            .max()
                            .orElseThrow()));
        }
        // Three row groups of 16 pages, of which the last two come together.
        assertThat(readUpTo).hasSize(35);
        assertThat(readUpTo.get(15)).isLessThan(readUpTo.get(16));
        assertThat(readUpTo.get(16)).isEqualTo(readUpTo.get(34));
    }

    @Test
    void largePagesAreNotFetchedBeforeTheirFilesTurn() {
        List<ArchiveFile> files = new ArrayList<>();
        for (int id = 1; id <= 8; id++) {
            byte[] wide = new byte[1 << 20];
            random.nextBytes(wide);
            files.add(store(id, List.<Object[]>of(new Object[] {(long) id, 1L, null, wide})));
        }
        moveStoreAway();
        ScanStats stats = new ScanStats();
        try (ArchiveScanner scanner = new ArchiveScanner(store, new ArchiveCache(64 << 20))) {
            scanner.scan(
                    new ScanRequest(
                            TABLE,
                            new ArchiveView(files, Long.MAX_VALUE, RowIdSet.EMPTY),
                            Filter.compare(TENANT, ValueOrder.Natural.SIGNED, Comparison.EQUAL, 1L),
                            COLUMNS,
                            stats),
                    true,
                    () -> {},
                    batch -> false);
        }
        assertThat(stats.get(ScanStats.Counter.BYTES)).isBetween(1L << 20, 2L << 20);
    }

    @Test
    void aFlippedBitGivesTheRightRowsOrAnError() {
        Filter filter = Filter.compare(TAG, ValueOrder.Natural.BYTES, Comparison.EQUAL, rows.get(0)[3]);
        Set<Tuple> expected = scan(new ArchiveCache(0), filter, new ScanStats());
        int noticed = 0;
        for (int round = 0; round < 60; round++) {
            byte[] damaged = content.clone();
            damaged[random.nextInt(damaged.length)] ^= 1 << random.nextInt(8);
            store.put(TABLE.key("1.parquet"), damaged);
            try {
                assertThat(scan(new ArchiveCache(0), filter, new ScanStats())).isEqualTo(expected);
            } catch (DamagedFileException e) {
                noticed++;
            }
        }
        assertThat(noticed).isGreaterThan(10);
    }

    @Test
    void aNameFromTheCatalogCannotLeaveTheTablesFolder() {
        assertThat(ObjectKeys.segment("../a b")).isEqualTo("!2e!2e!2fa!20b");
        assertThatThrownBy(() -> TABLE.key("../other/1.parquet")).hasMessageContaining("outside the table's folder");
        assertThatThrownBy(() -> new ArchivedTable("main", 1, "..", LAYOUT, true, 0).key("1.parquet"))
                .hasMessageContaining("outside the table's folder");
    }
}
