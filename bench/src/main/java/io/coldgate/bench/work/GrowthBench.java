package io.coldgate.bench.work;

import static java.util.Objects.requireNonNull;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ParquetFiles;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.gateway.demo.LocalServer;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;

/**
 * The history and ten times as much. Both tables have only their primary key, since InnoDB would take an hour to fill and
 * empty the other indexes; the archive gets the same bloom filters through {@code lookup}.
 */
public final class GrowthBench {
    private static final int FACTOR = 10;

    /** What still counts as flat, or as linear. */
    private static final double LEEWAY = 1.25;

    private static final int DEFAULT_CACHE_MB = 128;
    private static final String HEAP = "live heap after look-ups";

    private final BenchContext rig;
    private final JdbcClient direct;
    private final long rows;
    private final Map<String, Samples> figures = new LinkedHashMap<>();
    private final Map<String, Samples> withLessCache = new LinkedHashMap<>();

    private GrowthBench(BenchContext rig, JdbcClient direct, int times) {
        this.rig = rig;
        this.direct = direct;
        this.rows = times * rig.rows();
    }

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb server = rig.data().historyCopy();
                JdbcClient direct = server.connect()) {
            GrowthBench large = new GrowthBench(rig, direct, FACTOR);
            large.measure(server, "large");
            GrowthBench small = new GrowthBench(rig, direct, 1);
            small.measure(server, "small");
            large.compare(small.figures, "the same, once", true);
            large.compare(small.withLessCache, "once, with a tenth of the cache", false);
        }
    }

    private void compare(Map<String, Samples> peers, String peer, boolean judged) {
        peers.forEach((work, figure) -> rig.report()
                .compare(
                        work + ", ten times the rows",
                        peer,
                        work.equals("copy") ? "s" : work.equals(HEAP) ? "MiB" : "ms",
                        requireNonNull(figures.get(work)),
                        figure,
                        !judged ? Target.NONE : Target.time(LEEWAY * (work.contains("look-up") ? 1 : FACTOR))));
    }

    private void measure(MariaDb server, String schema) throws Exception {
        fill(schema);
        List<List<String>> totals = direct.rows(byAction(schema));
        Path archive = rig.workspace().scratch("archive");
        Launcher coldgate = new Launcher(
                rig.workspace(),
                server,
                Launcher.folder(archive),
                schema + ".action_log: {archive_when: id > 0, tenant: base_id, lookup: [request_id]}");
        Log.progress("growth: archiving " + schema);
        long start = System.currentTimeMillis();
        coldgate.run("archive", "--purge");
        figures.put(
                "copy",
                Samples.of((ParquetFiles.below(archive).stream()
                                        .mapToLong(file -> file.toFile().lastModified())
                                        .max()
                                        .orElseThrow()
                                - start)
                        / 1e3));
        read(coldgate, schema, totals, figures);
        if (rows == rig.rows()) {
            // The cache then holds the same share of this archive as the default one does of the large.
            read(
                    coldgate.with("limits: {cache_mb: " + Math.round((double) DEFAULT_CACHE_MB / FACTOR) + "}\n"),
                    schema,
                    totals,
                    withLessCache);
            withLessCache.remove(HEAP);
        }
        direct.execute("DROP DATABASE " + schema);
        LocalServer.deleteTree(archive);
    }

    private static String byAction(String schema) {
        return "SELECT action, COUNT(*), SUM(cost) FROM " + schema + ".action_log GROUP BY 1 ORDER BY 1";
    }

    private void read(Launcher coldgate, String schema, List<List<String>> totals, Map<String, Samples> into)
            throws Exception {
        try (RunningGateway gateway = coldgate.serve();
                JdbcClient client = gateway.connect()) {
            client.execute("USE " + schema);
            for (LookupShape shape : List.of(LookupShape.ID, LookupShape.UNIQUE_KEY, LookupShape.LAST_20)) {
                Random random = new Random(1);
                into.put(
                        shape.label(),
                        rig.rounds()
                                .warmed(shape.label(), seconds -> medianMillis(client, shape, random, seconds))
                                .get(0));
            }
            into.put(HEAP, Samples.of(gateway.liveHeapMiB()));
            into.put(
                    "GROUP BY action",
                    rig.rounds()
                            .warmed("GROUP BY", seconds -> {
                                JdbcClient.Timed answer = client.timed(byAction(schema));
                                ResultCheck.require("the totals by action", totals, answer.rows());
                                return answer.millis();
                            })
                            .get(0));
            gateway.reportHeap(rig.report(), String.format(Locale.ROOT, "look-ups and scans of %,d rows", rows));
        }
    }

    private void fill(String schema) throws SQLException {
        Log.progress("growth: filling " + schema);
        direct.execute("CREATE DATABASE " + schema);
        direct.execute("CREATE TABLE " + schema + ".action_log LIKE action_log");
        direct.execute(
                "ALTER TABLE " + schema + ".action_log DROP KEY by_request, DROP KEY by_record, DROP KEY by_time");
        for (long done = 0; done < rows; done += rig.rows()) {
            direct.execute(
                    "INSERT INTO " + schema
                            + ".action_log SELECT id + ?, base_id, record_id, user_id, action, MD5(id + ?), cost, created_at + INTERVAL ? YEAR, payload FROM action_log ORDER BY id",
                    done,
                    done,
                    3 * done / rig.rows());
        }
    }

    private double medianMillis(JdbcClient client, LookupShape shape, Random random, double seconds)
            throws SQLException {
        Samples times = new Samples();
        BooleanSupplier going = Rounds.lasting(seconds);
        do {
            RowKey original = RowKey.random(direct, random, rig.rows());
            long id = original.id() + rig.rows() * random.nextLong(rows / rig.rows());
            RowKey key = new RowKey(
                    id,
                    original.tenant(),
                    original.record(),
                    direct.rows("SELECT MD5(?)", id).get(0).get(0));
            JdbcClient.Timed answer = shape.ask(client, key);
            times.add(answer.millis());
            List<String> first = answer.rows().get(0);
            ResultCheck.require(
                    "the record of " + key, List.of(key.tenant(), Long.toString(key.record())), first.subList(1, 3));
            ResultCheck.require(
                    "the id of " + key,
                    true,
                    shape == LookupShape.LAST_20
                            ? Long.parseLong(first.get(0)) >= id
                            : Long.parseLong(first.get(0)) == id);
        } while (going.getAsBoolean());
        return times.median();
    }
}
