package io.coldgate.bench.work;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.core.concurrent.Threads;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Daily totals by tenant over the archived history, while rows are inserted directly, one to a transaction. Tenants are as
 * skewed as the history's. Each turn writes a new day, and one row in a hundred is for an archived one. In one kind of
 * turn, some changes are updates, whose keys must be computed again.
 */
public final class ViewsBench {
    private static final String VIEW = """
            views:
              app.daily:
                query: SELECT base_id, DATE(created_at) AS day, COUNT(*) AS n, SUM(cost) AS cost FROM action_log GROUP BY 1, 2
                key: [base_id, day]
            """;
    private static final String INSERT =
            "INSERT INTO action_log (base_id, record_id, action, request_id, cost, created_at)"
                    + " VALUES (CONCAT('app', LEFT(MD5(?), 14)), 1, 'update', MD5(UUID()), 1.25, TIMESTAMP '2023-01-01 12:00:00' + INTERVAL ? DAY)";

    private static final String UPDATE = "UPDATE action_log SET cost = cost + 1 WHERE id = LAST_INSERT_ID()";
    private static final int CHANGES_PER_UPDATE = 20;
    private static final int ARCHIVED_DAYS = 1096;
    private static final int PROBE_TENANT = -1;
    private static final int WRITERS = 4;
    private static final int PER_SECOND = 2000;
    private static final double LAG_LIMIT_SECONDS = 2;

    /** A turn must outlast the lag several times over. */
    private static final int TURN_FACTOR = 5;

    /** What the writers offer in a turn. */
    private enum Offer {
        PACED,
        PACED_WITH_UPDATES,
        FLAT_OUT
    }

    private record Turn(double perSecond, double lagP99) {}

    private final MariaDb server;
    private int day = ARCHIVED_DAYS;

    private ViewsBench(MariaDb server) {
        this.server = server;
    }

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb server = rig.data().archivedCopy("--log-bin=binlog", "--binlog-format=ROW", "--server-id=1")) {
            new ViewsBench(server).compare(rig);
        }
    }

    private void compare(BenchContext rig) throws Exception {
        Samples alone = rig.rounds()
                .alternate(
                        "MySQL alone",
                        seconds -> turn(seconds, Offer.FLAT_OUT, false).perSecond())
                .get(0);
        try (RunningGateway gateway = rig.data().launcher(server).with(VIEW).serve();
                JdbcClient client = gateway.connect()) {
            double backfill = Rounds.secondsOf(() -> awaitStreaming(client));
            rig.report()
                    .figure(
                            "view: backfill",
                            "source rows/s",
                            Samples.of(client.number("SELECT SUM(n) FROM daily") / backfill));
            turn(rig.rounds().warmupSeconds() / TURN_FACTOR, Offer.PACED_WITH_UPDATES, true);
            Samples pacedRate = new Samples();
            Samples pacedLag = new Samples();
            Samples updatedLag = new Samples();
            Samples rate = new Samples();
            Samples lag = new Samples();
            for (int round = 0; round < rig.rounds().count(); round++) {
                Turn paced = turn(rig.rounds().seconds(), Offer.PACED, true);
                pacedRate.add(paced.perSecond());
                pacedLag.add(paced.lagP99());
                Turn updated = turn(rig.rounds().seconds(), Offer.PACED_WITH_UPDATES, true);
                updatedLag.add(updated.lagP99());
                Turn flatOut = turn(rig.rounds().seconds(), Offer.FLAT_OUT, true);
                rate.add(flatOut.perSecond());
                lag.add(flatOut.lagP99());
                Log.progress("paced: " + paced + "; with updates: " + updated + "; flat out: " + flatOut);
            }
            Samples limit = new Samples();
            IntStream.range(0, pacedLag.count()).forEach(round -> limit.add(LAG_LIMIT_SECONDS));
            rig.report().figure("view: changes, offered at 2,000 a second", "/s", pacedRate);
            rig.report().compare("view: p99 lag at that rate", "the limit", "s", pacedLag, limit, Target.time(1));
            rig.report()
                    .compare(
                            "view: p99 lag if one change in 20 is an update",
                            "the limit",
                            "s",
                            updatedLag,
                            limit,
                            Target.time(1));
            rig.report().compare("view: changes, offered flat out", "MySQL alone", "/s", rate, alone, Target.NONE);
            rig.report().figure("view: p99 lag at that rate", "s", lag);
            ResultCheck.require(
                    "rows of the view that differ", 0L, client.number("SELECT COLDGATE_VALIDATE('app.daily')"));
            ResultCheck.require(
                    "reconciles, the backfill included", 1L, client.number("SELECT reconciles FROM coldgate.views"));
            gateway.reportHeap(rig.report(), "maintaining a view");
        }
    }

    private static void awaitStreaming(JdbcClient client) throws SQLException {
        while (true) {
            // The gateway listens before it lists its views.
            for (List<String> view : client.rows("SELECT state, problem FROM coldgate.views")) {
                if (view.get(0).equals("streaming")) {
                    return;
                }
                if (view.get(0).equals("failing")) {
                    throw new IllegalStateException(view.get(1));
                }
            }
            Threads.sleep(Duration.ofMillis(200));
        }
    }

    /** The rate counts the time until the view has the last change. */
    private Turn turn(double seconds, Offer offer, boolean maintained) throws Exception {
        int today = ++day;
        long start = System.nanoTime();
        BooleanSupplier going = Rounds.lasting(seconds * TURN_FACTOR);
        List<CompletableFuture<Long>> writers = IntStream.range(0, WRITERS)
                .mapToObj(i ->
                        Threads.start("writer", () -> write(new Random(today * WRITERS + i), today, offer, going)))
                .toList();
        double lag = maintained ? probe(today, () -> !writers.stream().allMatch(CompletableFuture::isDone)) : 0;
        long written = writers.stream().mapToLong(Threads::await).sum();
        return new Turn(written / ((System.nanoTime() - start) / 1e9), lag);
    }

    private long write(Random random, int today, Offer offer, BooleanSupplier going) {
        try (JdbcClient client = server.connect()) {
            long written = 0;
            for (long start = System.nanoTime(); going.getAsBoolean(); written++) {
                if (offer != Offer.FLAT_OUT) {
                    LockSupport.parkNanos(start + written * WRITERS * 1_000_000_000L / PER_SECOND - System.nanoTime());
                }
                if (offer == Offer.PACED_WITH_UPDATES && (written + 1) % CHANGES_PER_UPDATE == 0) {
                    client.execute(UPDATE);
                    continue;
                }
                long skewed = random.nextInt(10_000);
                client.execute(
                        INSERT,
                        skewed * skewed * skewed / 500_000_000,
                        random.nextInt(100) == 0 ? random.nextInt(ARCHIVED_DAYS) : today);
            }
            return written;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** The p99, in seconds, from the commit of a row of the probe's own to its showing in the view. The last comes after all others. */
    private double probe(int today, BooleanSupplier going) throws SQLException {
        Samples lags = new Samples();
        List<Long> commits = new ArrayList<>();
        BooleanSupplier patient = Rounds.lasting(600);
        try (JdbcClient client = server.connect()) {
            for (boolean writing = true;
                    writing || lags.count() < commits.size();
                    Threads.sleep(Duration.ofMillis(20))) {
                if (writing) {
                    writing = going.getAsBoolean();
                    client.execute(INSERT, PROBE_TENANT, today);
                    commits.add(System.nanoTime());
                }
                long shown = client.number(
                        "SELECT COALESCE(MAX(n), 0) FROM daily WHERE base_id = CONCAT('app', LEFT(MD5(?), 14))"
                                + " AND day = DATE '2023-01-01' + INTERVAL ? DAY",
                        PROBE_TENANT,
                        today);
                while (lags.count() < shown) {
                    lags.add((System.nanoTime() - commits.get(lags.count())) / 1e9);
                }
                if (!patient.getAsBoolean()) {
                    throw new IllegalStateException("the view has not caught up in ten minutes");
                }
            }
        }
        return lags.p99();
    }
}
