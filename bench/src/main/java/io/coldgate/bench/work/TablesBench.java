package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.DelayProxy;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.PacedLatency;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.core.concurrent.Threads;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** What many archived tables cost a server's other tables, and the server while nobody uses it. */
public final class TablesBench {
    private static final int TABLES = 5000;
    private static final int ARCHIVED = 200;
    private static final int MOST_ARCHIVED = 1000;
    private static final int READ_TABLES = 50;
    private static final int PER_SECOND = 200;
    private static final Duration ROUND_TRIP = Duration.ofMillis(2);
    private static final Duration IDLE = Duration.ofSeconds(20);
    private static final double IDLE_LIMIT = 10;

    private final BenchContext rig;
    private final MariaDb server;
    private final Path archive;

    private TablesBench(BenchContext rig, MariaDb server) {
        this.rig = rig;
        this.server = server;
        this.archive = rig.workspace().scratch("archive");
    }

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb large = rig.data().emptyHistory();
                MariaDb small = rig.data().emptyHistory()) {
            TablesBench many = new TablesBench(rig, large);
            TablesBench one = new TablesBench(rig, small);
            many.create(0, TABLES);
            one.create(0, READ_TABLES + 1);
            one.launcher(small.port(), 0, 1).run("archive", "--purge");
            many.timeFirstPurges();
            compareRelay(rig, many, one);
            one.countIdle(1);
            // Each job searches all of a server's tables for foreign keys, so the smaller server takes these.
            one.create(READ_TABLES + 1, READ_TABLES + MOST_ARCHIVED);
            one.launcher(small.port(), 1, MOST_ARCHIVED).run("archive", "--purge");
            one.countIdle(MOST_ARCHIVED);
        }
    }

    /** The tables to be read come first, and then those to be archived. */
    private void create(int from, int to) throws SQLException {
        try (JdbcClient direct = server.connect()) {
            for (int i = from; i < to; i++) {
                direct.execute("CREATE TABLE t" + i + " (id INT PRIMARY KEY, n INT) SELECT seq AS id, " + i
                        + " AS n FROM seq_1_to_10");
            }
        }
    }

    private Launcher launcher(int port, int from, int to) throws IOException {
        return new Launcher(
                rig.workspace(),
                port,
                Launcher.folder(archive),
                IntStream.range(from, to)
                        .mapToObj(i -> "app.t" + (READ_TABLES + i) + ": {archive_when: id < 10}")
                        .toArray(String[]::new));
    }

    private void timeFirstPurges() throws Exception {
        Launcher coldgate = launcher(server.port(), 0, ARCHIVED);
        try (RunningGateway gateway = coldgate.serve();
                JdbcClient client = gateway.connect()) {
            double seconds = Rounds.secondsOf(() -> coldgate.run("archive", "--purge"));
            check(client, ARCHIVED);
            rig.report()
                    .figure("first purges of " + ARCHIVED + " small tables, with a gateway", "s", Samples.of(seconds));
        }
    }

    private void check(JdbcClient gateway, int archived) throws SQLException {
        String count = "SELECT COUNT(*) FROM t" + (READ_TABLES + archived - 1);
        try (JdbcClient direct = server.connect()) {
            ResultCheck.require("the hot rows", 1L, direct.number(count));
            ResultCheck.require("all rows", 10L, gateway.number(count));
        }
    }

    private static void compareRelay(BenchContext rig, TablesBench many, TablesBench one) throws Exception {
        try (DelayProxy far = new DelayProxy(many.server.port(), ROUND_TRIP);
                DelayProxy asFar = new DelayProxy(one.server.port(), ROUND_TRIP);
                RunningGateway busy = many.launcher(far.port(), 0, ARCHIVED).serve();
                RunningGateway plain = one.launcher(asFar.port(), 0, 1).serve();
                JdbcClient first = busy.connect();
                JdbcClient second = plain.connect()) {
            many.check(first, ARCHIVED);
            one.check(second, 1);
            String work = "relayed p99, " + ARCHIVED + " archived tables among 5,000, 2 ms away";
            List<Samples> p99 =
                    rig.rounds().warmed(work, seconds -> p99(first, seconds), seconds -> p99(second, seconds));
            rig.report().compare(work, "one archived table", "ms", p99.get(0), p99.get(1), Target.time(1.5));
        }
    }

    /** Five times as long as a usual turn, so that each has many polls of the catalog. */
    private static double p99(JdbcClient client, double seconds) throws Exception {
        AtomicInteger turn = new AtomicInteger();
        return PacedLatency.p99(PER_SECOND, Rounds.lasting(Math.min(10, 5 * seconds)), () -> {
            long table = turn.getAndIncrement() % READ_TABLES;
            ResultCheck.require("the relayed row", table, client.number("SELECT n FROM t" + table + " WHERE id = 5"));
        });
    }

    private void countIdle(int archived) throws Exception {
        try (RunningGateway gateway = launcher(server.port(), 0, archived).serve();
                JdbcClient client = gateway.connect();
                JdbcClient direct = server.connect()) {
            check(client, archived);
            Threads.sleep(IDLE.dividedBy(4));
            long before = questions(direct);
            double seconds = Rounds.secondsOf(() -> Threads.sleep(IDLE));
            rig.report()
                    .compare(
                            "an idle gateway's queries, with " + archived + " archived",
                            "the limit",
                            "/s",
                            Samples.of((questions(direct) - before - 1) / seconds),
                            Samples.of(IDLE_LIMIT),
                            Target.time(1));
        }
    }

    private static long questions(JdbcClient direct) throws SQLException {
        return Long.parseLong(
                direct.rows("SHOW GLOBAL STATUS LIKE 'Questions'").get(0).get(1));
    }
}
