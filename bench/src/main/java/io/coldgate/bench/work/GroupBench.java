package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Totals over every row, in the gateway, InnoDB and DuckDB. */
public final class GroupBench {
    private GroupBench() {}

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb archived = rig.data().archivedCopy();
                MariaDb history = rig.data().history();
                RunningGateway gateway = rig.data().launcher(archived).serve();
                JdbcClient coldgate = gateway.connect();
                JdbcClient innoDb = history.connect();
                JdbcClient duck = JdbcClient.duckDb(
                        rig.workspace(), "action_log", rig.data().historyFiles())) {
            for (Map.Entry<String, String> grouping :
                    List.of(Map.entry("action", "action"), Map.entry("month", "YEAR(created_at), MONTH(created_at)"))) {
                String work = "GROUP BY " + grouping.getKey();
                String sql =
                        "SELECT %1$s, COUNT(*), SUM(cost) FROM action_log GROUP BY %1$s".formatted(grouping.getValue());
                List<String> expected = sorted(innoDb.rows(sql));
                List<Samples> medians = rig.rounds()
                        .warmed(
                                work,
                                seconds -> median("Coldgate", coldgate, sql, expected, seconds),
                                seconds -> median("InnoDB", innoDb, sql, expected, seconds / 2),
                                seconds -> median("DuckDB", duck, sql, expected, seconds / 2));
                rig.report().compare(work, "InnoDB", "ms", medians.get(0), medians.get(1), Target.faster(10));
                rig.report().compare(work, "DuckDB", "ms", medians.get(0), medians.get(2), Target.time(2));
            }
            gateway.reportHeap(rig.report(), "GROUP BY");
        }
    }

    private static double median(String side, JdbcClient client, String sql, List<String> expected, double seconds)
            throws SQLException {
        Samples times = new Samples();
        BooleanSupplier going = Rounds.lasting(seconds);
        do {
            JdbcClient.Timed answer = client.timed(sql);
            ResultCheck.require(side + "'s answer to " + sql, expected, sorted(answer.rows()));
            times.add(answer.millis());
        } while (going.getAsBoolean());
        return times.median();
    }

    static List<String> sorted(List<List<String>> rows) {
        return rows.stream().map(List::toString).sorted().toList();
    }
}
