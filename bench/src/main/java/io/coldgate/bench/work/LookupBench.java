package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** Look-ups of random rows in a warm gateway, InnoDB and DuckDB. */
public final class LookupBench {
    /** Keys are drawn, and answers checked, between batches, so that a side's statements run back to back. */
    private static final int BATCH = 50;

    private LookupBench() {}

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb archived = rig.data().archivedCopy();
                MariaDb history = rig.data().history();
                RunningGateway gateway = rig.data().launcher(archived).serve();
                JdbcClient coldgate = gateway.connect();
                JdbcClient innoDb = history.connect();
                JdbcClient duck = JdbcClient.duckDb(
                        rig.workspace(), "action_log", rig.data().historyFiles())) {
            history.warm("action_log");
            for (LookupShape shape : LookupShape.values()) {
                List<Samples> medians = rig.rounds()
                        .warmed(
                                shape.label(),
                                side(rig, shape, "Coldgate", coldgate, innoDb),
                                brief(side(rig, shape, "InnoDB", innoDb, innoDb)),
                                brief(side(rig, shape, "DuckDB", duck, innoDb)));
                rig.report().compare(shape.label(), "InnoDB", "ms", medians.get(0), medians.get(1), Target.time(4));
                rig.report().compare(shape.label(), "DuckDB", "ms", medians.get(0), medians.get(2), Target.faster(10));
            }
            gateway.reportHeap(rig.report(), "look-ups");
        }
    }

    /** Native code has no compiler to wait for, and its median settles sooner. */
    private static Rounds.Contender brief(Rounds.Contender side) {
        return seconds -> side.measure(seconds / 2);
    }

    private static Rounds.Contender side(
            BenchContext rig, LookupShape shape, String name, JdbcClient client, JdbcClient innoDb) {
        // Every side draws the same keys, and never starts them again: a repeated key would be cached.
        Random random = new Random(shape.name().hashCode());
        return seconds -> {
            Samples times = new Samples();
            BooleanSupplier going = Rounds.lasting(seconds);
            do {
                List<RowKey> keys = new ArrayList<>();
                while (keys.size() < BATCH) {
                    keys.add(RowKey.random(innoDb, random, rig.rows()));
                }
                List<JdbcClient.Timed> answers = new ArrayList<>();
                for (RowKey key : keys) {
                    answers.add(shape.ask(client, key));
                }
                for (int i = 0; i < BATCH; i++) {
                    times.add(answers.get(i).millis());
                    if (client != innoDb) {
                        shape.check(innoDb, name, keys.get(i), answers.get(i));
                    }
                }
            } while (going.getAsBoolean());
            return times.median();
        };
    }
}
