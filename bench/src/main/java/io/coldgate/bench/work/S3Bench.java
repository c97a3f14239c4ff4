package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.Datasets;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.bench.rig.SlowS3;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Look-ups whose data must come from a distant store. Only a new gateway has an empty cache, so each round starts one. */
public final class S3Bench {
    private static final int SAMPLES = 5;
    private static final int MAX_KEYS = 50;

    /** So long that a look-up's time is a count of its rounds, whatever it computes. */
    private static final Duration COUNTING_DELAY = Duration.ofSeconds(1);

    /** The times of look-ups, and the requests and bytes of each. */
    private record Costs(Samples millis, Samples requests, Samples bytes) {
        Costs() {
            this(new Samples(), new Samples(), new Samples());
        }

        void add(double time, double count, double size) {
            bytes.add(size);
            millis.add(time);
            requests.add(count);
        }
    }

    private final Random random = new Random(1);
    private final BenchContext rig;
    private final SlowS3 store;
    private final JdbcClient innoDb;

    private S3Bench(BenchContext rig, SlowS3 store, JdbcClient innoDb) {
        this.rig = rig;
        this.store = store;
        this.innoDb = innoDb;
    }

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb archived = rig.data().archivedCopy();
                MariaDb history = rig.data().history();
                JdbcClient innoDb = history.connect();
                SlowS3 store = new SlowS3(rig.workspace(), rig.data())) {
            Launcher launcher =
                    new Launcher(rig.workspace(), archived, store.configuration(), Launcher.history("app", rig.rows()));
            S3Bench bench = new S3Bench(rig, store, innoDb);
            for (LookupShape shape : List.of(LookupShape.ID, LookupShape.UNIQUE_KEY, LookupShape.LAST_20)) {
                bench.compare(launcher, shape);
                bench.countRounds(launcher, shape);
            }
        }
    }

    private void compare(Launcher launcher, LookupShape shape) throws Exception {
        Costs cold = new Costs();
        Costs indexed = new Costs();
        Samples roundTrips = new Samples();
        for (int round = 0; round < rig.rounds().count(); round++) {
            try (RunningGateway gateway = launcher.serve();
                    JdbcClient client = gateway.connect()) {
                warmUp(client, shape);
                measure(client, shape, RowKey.random(innoDb, random, rig.rows()), SlowS3.DELAY, cold);
                ResultCheck.require(
                        "first look-ups that reached the store",
                        round + 1,
                        cold.millis().count());
                roundTrips.add(store.roundTripMillis());
                Costs some = withMetadata(client, shape, SlowS3.DELAY);
                indexed.add(
                        some.millis().median(),
                        some.requests().median(),
                        some.bytes().median());
            }
        }
        report(shape.label() + " on S3, metadata cached", indexed, roundTrips);
        report(shape.label() + " on S3, nothing cached", cold, roundTrips);
    }

    private void countRounds(Launcher launcher, LookupShape shape) throws Exception {
        Costs cold = new Costs();
        try (RunningGateway gateway = launcher.serve();
                JdbcClient client = gateway.connect()) {
            warmUp(client, shape);
            measure(client, shape, RowKey.random(innoDb, random, rig.rows()), COUNTING_DELAY, cold);
            reportRounds(shape.label() + " on S3, metadata cached", withMetadata(client, shape, COUNTING_DELAY), 1);
            reportRounds(shape.label() + " on S3, nothing cached", cold, 3);
        }
    }

    private void reportRounds(String work, Costs costs, int most) {
        rig.report()
                .compare(
                        work + ": rounds",
                        "the delay of 1 s",
                        "ms",
                        Samples.of(costs.millis().median()),
                        Samples.of((double) COUNTING_DELAY.toMillis()),
                        Target.roundTrips(most));
    }

    private void warmUp(JdbcClient client, LookupShape shape) throws SQLException {
        client.execute("USE " + Datasets.WARM_SCHEMA);
        long rows = client.number("SELECT COUNT(*) FROM action_log");
        BooleanSupplier going = Rounds.lasting(rig.rounds().warmupSeconds() / 2);
        do {
            shape.ask(client, RowKey.random(client, random, rows));
        } while (going.getAsBoolean());
        client.execute("USE app");
    }

    private Costs withMetadata(JdbcClient client, LookupShape shape, Duration delay) throws SQLException {
        Costs costs = new Costs();
        for (int i = 0; i < MAX_KEYS && costs.millis().count() < SAMPLES; i++) {
            RowKey key = RowKey.random(innoDb, random, rig.rows());
            // Absent keys that sort beside the real ones fetch the same indexes and bloom filters, and no page.
            client.rows("SELECT id FROM action_log WHERE request_id = ?", beside(key.request()));
            // The key index answers that one without the row's file. A range of ids leads there, and to all of its row
            // groups.
            client.rows(
                    "SELECT id FROM action_log WHERE id BETWEEN ? AND ? AND request_id = ?",
                    key.id(),
                    key.id(),
                    beside(key.request()));
            client.rows("SELECT id FROM action_log WHERE base_id = ?", beside(key.tenant()));
            client.rows("SELECT id FROM action_log WHERE id = ? AND request_id = ?", key.id(), beside(key.request()));
            measure(client, shape, key, delay, costs);
        }
        if (costs.millis().count() == 0) {
            throw new IllegalStateException("one look-up cached the whole table; raise --rows");
        }
        return costs;
    }

    private static String beside(String hex) {
        return hex.substring(0, hex.length() - 1) + "z";
    }

    /** A look-up that the cache answered is left out. */
    private void measure(JdbcClient client, LookupShape shape, RowKey key, Duration delay, Costs costs)
            throws SQLException {
        long before = store.requests();
        store.setDelay(delay);
        JdbcClient.Timed answer = shape.ask(client, key);
        store.setDelay(SlowS3.DELAY);
        long requests = counter(client, "requests");

        ResultCheck.require("the gateway's count of requests", store.requests() - before, requests);
        shape.check(innoDb, "Coldgate", key, answer);
        if (requests > 0) {
            costs.add(answer.millis(), (double) requests, (double) counter(client, "bytes"));
        }
    }

    private static long counter(JdbcClient client, String name) throws SQLException {
        return Long.parseLong(
                client.rows("SHOW STATUS LIKE 'Coldgate_" + name + "'").get(0).get(1));
    }

    private void report(String work, Costs costs, Samples roundTrips) {
        rig.report()
                .compare(
                        work + " (" + Math.round(costs.requests().median()) + " requests, "
                                + Samples.text(costs.bytes().median() / 1e6) + " MB)",
                        "one round trip",
                        "ms",
                        costs.millis(),
                        roundTrips,
                        Target.NONE);
    }
}
