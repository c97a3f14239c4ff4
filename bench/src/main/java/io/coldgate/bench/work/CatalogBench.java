package io.coldgate.bench.work;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.FileTree;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.FolderStore;
import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/** A tenant's look-up among a million files, which exist in the catalog alone. */
public final class CatalogBench {
    private static final int FILES = 1_000_000;
    private static final int FILES_AT_ONCE = 1000;
    private static final int FIRST_ID = 1_000_000;
    private static final int TENANTS_PER_FILE = 6;
    private static final long CACHE_BYTES = 128 << 20;

    private final ArchivedTable table;
    private final Column tenant;
    private final ValueOrder order;
    private final Random random = new Random(1);

    private CatalogBench(Shard shard) {
        table = shard.tables().stream()
                .filter(one -> one.name().schema().equals("app"))
                .findFirst()
                .orElseThrow();
        tenant = requireNonNull(table.layout().tenant());
        order = requireNonNull(shard.orders().of(tenant.type()));
    }

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb server = rig.data().archivedCopy();
                FolderStore store = new FolderStore(rig.data().archive());
                Shard shard = Shard.connect("main", server.settings(), List.of(), store);
                DbConnection db = shard.server().connect()) {
            CatalogBench bench = new CatalogBench(shard);
            bench.addFiles(db);
            ArchiveCache cache = new ArchiveCache(CACHE_BYTES);
            long start = System.nanoTime();
            ArchiveState state = ArchiveState.EMPTY.refreshed(
                    db, bench.table, 0, () -> new FileTree.Builder(bench.table, shard.orders()::of, cache));
            rig.report()
                    .figure("reading a catalog of 1,000,000 files", "s", Samples.of((System.nanoTime() - start) / 1e9));
            String work = "finding a tenant's file among 1,000,000";
            underAMillisecond(rig, work, seconds -> bench.medianMillis(state, seconds));
            rig.report()
                    .compare(
                            "the cache after that",
                            "its budget",
                            "MiB",
                            Samples.of(cache.usedBytes() / (double) (1 << 20)),
                            Samples.of(CACHE_BYTES / (double) (1 << 20)),
                            Target.time(1));

            try (RunningGateway gateway = rig.data().launcher(server).serve();
                    JdbcClient client = gateway.connect()) {
                bench.explain(client);
                underAMillisecond(
                        rig, "a tenant's look-up through a gateway, where no file has the tenant", seconds -> {
                            Samples times = new Samples();
                            for (BooleanSupplier going = Rounds.lasting(seconds); going.getAsBoolean(); ) {
                                // It sorts between two files' tenants, so the tree is walked to a leaf and no file is
                                // opened.
                                String absent =
                                        name(bench.random.nextInt(FILES) * TENANTS_PER_FILE + TENANTS_PER_FILE - 1)
                                                + "x";
                                JdbcClient.Timed answer =
                                        client.timed("SELECT * FROM action_log WHERE base_id = ?", absent);
                                ResultCheck.require("an absent tenant's rows", List.of(), answer.rows());
                                times.add(answer.millis());
                            }
                            return times.median();
                        });

                ResultCheck.require(
                        "a real row",
                        1L,
                        client.number("SELECT id FROM action_log WHERE base_id < 'b' AND request_id = MD5(1)"));
                gateway.reportHeap(rig.report(), "1,000,000 files");
            }
        }
    }

    private static void underAMillisecond(BenchContext rig, String work, Rounds.Contender side) throws Exception {
        List<Samples> times = rig.rounds().warmed(work, side, seconds -> 1);
        rig.report().compare(work, "the limit", "ms", times.get(0), times.get(1), Target.time(1));
    }

    private void explain(JdbcClient client) throws SQLException {
        for (int i = 0; i < 100; i++) {
            List<String> plan = client.rows(
                            "EXPLAIN SELECT * FROM action_log WHERE base_id = ?",
                            name(random.nextInt(FILES * TENANTS_PER_FILE)))
                    .get(0);
            ResultCheck.require("the files in a tenant's range", "1", plan.get(5));
        }
    }

    /** Sorts after every tenant of the history. */
    private static String name(int number) {
        return String.format(Locale.ROOT, "syn%014d", number);
    }

    /** As compaction leaves them: each has its own tenants, and in the other columns the ranges of a real file. */
    private void addFiles(DbConnection db) {
        Log.progress("catalog: adding the files");
        ArchiveFile real = new FileCatalog(db, table).all().get(0);
        Map<Integer, ColumnRange> ranges = new TreeMap<>(real.ranges());
        for (int first = 0; first < FILES; first += FILES_AT_ONCE) {
            StringJoiner rows =
                    new StringJoiner(",", "INSERT INTO " + table.catalog(CatalogTables.FILES) + " VALUES ", "");
            for (int i = first; i < first + FILES_AT_ONCE; i++) {
                ranges.put(
                        tenant.id(),
                        new ColumnRange(
                                order.name(),
                                0,
                                new ValueRange(
                                        key(i * TENANTS_PER_FILE), key((i + 1) * TENANTS_PER_FILE - 1), false, true)));
                rows.add("(" + table.id() + "," + (FIRST_ID + i) + ",1,'" + ArchiveFile.newName(FIRST_ID + i)
                        + "','PURGED',1,1,1,'[]','[]'," + random.nextLong() + "," + random.nextLong() + ",0,0,0,'"
                        + Json.text(ranges) + "',1,0,NULL)");
            }
            db.update(rows.toString());
        }
    }

    private Object key(int number) {
        return order.key(name(number).getBytes(US_ASCII));
    }

    private double medianMillis(ArchiveState state, double seconds) {
        Samples times = new Samples();
        BooleanSupplier going = Rounds.lasting(seconds);
        do {
            int number = random.nextInt(FILES * TENANTS_PER_FILE);
            byte[] name = name(number).getBytes(US_ASCII);
            long start = System.nanoTime();
            List<ArchiveFile> found = state.filesAt(
                            state.guard().epoch(), state.guard().purgedTo())
                    .find(Filter.compare(tenant, order, Comparison.EQUAL, name))
                    .files();
            times.add((System.nanoTime() - start) / 1e6);
            ResultCheck.require(
                    "a tenant's files",
                    List.of(FIRST_ID + number / TENANTS_PER_FILE),
                    found.stream().map(ArchiveFile::id).toList());
        } while (going.getAsBoolean());
        return times.median();
    }
}
