package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Link;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Look-ups of random archived rows in a warm gateway, InnoDB and DuckDB: each shape alone, and then all of them mixed. */
public final class LookupBench {
    /** Keys are drawn, and answers checked, between batches, so that a side's statements run back to back. */
    private static final int BATCH = 50;

    /** In the mix, each batch opens this many new connections, as so many requests of a PHP application do. */
    private static final int CONNECTIONS = 5;

    private static final String ALL_COLUMNS = "*";
    private static final List<String> SELECT_LISTS = List.of(
            ALL_COLUMNS,
            "id, action, created_at",
            "payload",
            "id, base_id, record_id, user_id, cost",
            "`action_log`.`id`, `action_log`.`request_id`, `action_log`.`payload`");
    private static final Target TARGET = Target.time(4);

    private record Lookup(LookupShape shape, String columns, RowKey key) {
        JdbcClient.Timed ask(JdbcClient client) throws SQLException {
            return shape.ask(client, columns, key);
        }
    }

    /** Sends a batch of look-ups to one side. */
    private interface Sender {
        List<JdbcClient.Timed> send(List<Lookup> batch) throws SQLException;
    }

    private final BenchContext rig;

    /** InnoDB without a delay, which supplies the keys and the right answers. */
    private final JdbcClient reference;

    private LookupBench(BenchContext rig, JdbcClient reference) {
        this.rig = rig;
        this.reference = reference;
    }

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb archived = rig.data().archivedCopy();
                MariaDb history = rig.data().history();
                JdbcClient reference = history.connect()) {
            history.warm("action_log");
            LookupBench bench = new LookupBench(rig, reference);
            for (int delay : rig.variants().delaysMillis()) {
                try (Link link = new Link(archived, delay);
                        Link peer = new Link(history, delay);
                        RunningGateway gateway =
                                rig.data().launcher(link.port()).serve()) {
                    bench.compare(gateway, link, peer, delay == 0);
                }
            }
        }
    }

    private void compare(RunningGateway gateway, Link link, Link peer, boolean withDuckDb) throws Exception {
        Map<String, List<Rounds.Contender>> works = new LinkedHashMap<>();
        try (JdbcClient coldgate = gateway.connect();
                JdbcClient innoDb = peer.connect();
                JdbcClient duck = withDuckDb ? duckDb() : null) {
            for (LookupShape shape : LookupShape.values()) {
                List<Rounds.Contender> sides =
                        new ArrayList<>(List.of(alone(shape, coldgate), brief(alone(shape, innoDb))));
                if (duck != null) {
                    sides.add(brief(alone(shape, duck)));
                }
                works.put(shape.label(), sides);
            }
            works.put(
                    "look-ups that mix shapes and connections",
                    List.of(mixed(gateway.port()), brief(mixed(peer.port()))));
            for (Map.Entry<String, List<Rounds.Contender>> work : works.entrySet()) {
                rig.rounds().warm(work.getKey(), work.getValue().toArray(Rounds.Contender[]::new));
            }
            link.startDelay(rig.report());
            peer.copyDelay(link);
            for (Map.Entry<String, List<Rounds.Contender>> work : works.entrySet()) {
                measure(link.label(work.getKey()), work.getValue());
            }
        }
        gateway.reportHeap(rig.report(), link.label("look-ups"));
    }

    private JdbcClient duckDb() throws SQLException, IOException {
        return JdbcClient.duckDb(rig.workspace(), "action_log", rig.data().historyFiles());
    }

    /** @param sides Coldgate, InnoDB, and perhaps DuckDB */
    private void measure(String work, List<Rounds.Contender> sides) throws Exception {
        List<Samples> medians = rig.rounds().alternate(work, sides.toArray(Rounds.Contender[]::new));
        rig.report().compare(work, "InnoDB", "ms", medians.get(0), medians.get(1), TARGET);
        if (sides.size() > 2) {
            rig.report().compare(work, "DuckDB", "ms", medians.get(0), medians.get(2), Target.faster(10));
        }
    }

    /** Native code has no compiler to wait for, and its median settles sooner. */
    private static Rounds.Contender brief(Rounds.Contender side) {
        return seconds -> side.measure(seconds / 2);
    }

    private Rounds.Contender alone(LookupShape shape, JdbcClient client) {
        return side(List.of(shape), List.of(ALL_COLUMNS), batch -> send(batch, client));
    }

    private Rounds.Contender mixed(int port) {
        return side(List.of(LookupShape.values()), SELECT_LISTS, batch -> {
            List<JdbcClient.Timed> answers = new ArrayList<>();
            while (answers.size() < BATCH) {
                try (JdbcClient client = JdbcClient.mysql(port)) {
                    answers.addAll(send(batch.subList(answers.size(), answers.size() + BATCH / CONNECTIONS), client));
                }
            }
            return answers;
        });
    }

    private static List<JdbcClient.Timed> send(List<Lookup> lookups, JdbcClient client) throws SQLException {
        List<JdbcClient.Timed> answers = new ArrayList<>();
        for (Lookup lookup : lookups) {
            answers.add(lookup.ask(client));
        }
        return answers;
    }

    private Rounds.Contender side(List<LookupShape> shapes, List<String> selectLists, Sender sender) {
        // Every side draws the same keys, and never starts them again: a repeated key would be cached.
        Random random = new Random(shapes.toString().hashCode());
        return seconds -> {
            Samples times = new Samples();
            BooleanSupplier going = Rounds.lasting(seconds);
            do {
                List<Lookup> batch = new ArrayList<>();
                while (batch.size() < BATCH) {
                    batch.add(new Lookup(
                            shapes.get(random.nextInt(shapes.size())),
                            selectLists.get(random.nextInt(selectLists.size())),
                            RowKey.random(reference, random, rig.rows())));
                }
                List<JdbcClient.Timed> answers = sender.send(batch);
                for (int i = 0; i < BATCH; i++) {
                    times.add(answers.get(i).millis());
                    ResultCheck.require(
                            batch.get(i).toString(),
                            batch.get(i).ask(reference).rows(),
                            answers.get(i).rows());
                }
            } while (going.getAsBoolean());
            return times.median();
        };
    }
}
