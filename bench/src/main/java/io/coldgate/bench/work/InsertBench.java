package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.RunningGateway;
import java.sql.SQLException;
import java.util.List;

/** An INSERT that must be checked against the archive's unique keys, beside one that is relayed. */
public final class InsertBench {
    private static final int DUPLICATE_KEY = 1062;

    private InsertBench() {}

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb server = rig.data().archivedCopy();
                JdbcClient direct = server.connect()) {
            direct.execute("CREATE TABLE plain_log LIKE action_log");
            try (RunningGateway gateway = rig.data().launcher(server).serve();
                    JdbcClient first = gateway.connect();
                    JdbcClient second = gateway.connect()) {
                Inserter archived = new Inserter(first, "action_log");
                Inserter plain = new Inserter(second, "plain_log");
                String work = "INSERT into an archived table with a unique key";
                List<Samples> rates = rig.rounds().warmed(work, archived::perSecond, plain::perSecond);
                String taken = first.rows("SELECT request_id FROM action_log WHERE id = 1")
                        .get(0)
                        .get(0);
                ResultCheck.require("the error for an archived key", DUPLICATE_KEY, errorOf(archived, taken));
                archived.check(direct, 0);
                plain.check(direct, 0);
                rig.report()
                        .compare(
                                work,
                                "relayed, unarchived table",
                                "rows/s",
                                rates.get(0),
                                rates.get(1),
                                Target.throughput(0.6));
                gateway.reportHeap(rig.report(), "insert");
            }
        }
    }

    private static int errorOf(Inserter inserter, String requestId) {
        try {
            inserter.insert(requestId);
            return 0;
        } catch (SQLException e) {
            return e.getErrorCode();
        }
    }
}
