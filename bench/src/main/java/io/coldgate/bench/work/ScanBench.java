package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.PacedLatency;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.core.concurrent.Threads;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;

/** Relayed statements while another session scans the whole archive over and over. */
public final class ScanBench {
    private static final int PER_SECOND = 500;
    private static final String SCAN =
            "SELECT user_id, COUNT(*), SUM(cost), MAX(created_at), MAX(request_id) FROM action_log GROUP BY user_id";
    private static final String RELAYED = "SELECT * FROM bases WHERE base_id = 'appcfcd208495d565'";

    private ScanBench() {}

    public static void run(BenchContext rig) throws Exception {
        List<String> totals;
        List<List<String>> base;
        try (MariaDb history = rig.data().history();
                JdbcClient innoDb = history.connect()) {
            totals = GroupBench.sorted(innoDb.rows(SCAN));
            base = innoDb.rows(RELAYED);
        }
        try (MariaDb archived = rig.data().archivedCopy();
                RunningGateway gateway = rig.data().launcher(archived).serve();
                JdbcClient scanner = gateway.connect();
                JdbcClient client = gateway.connect()) {
            Rounds.Step select = () -> ResultCheck.require("the relayed row", base, client.rows(RELAYED));
            Rounds.Step scan =
                    () -> ResultCheck.require("the scan's totals", totals, GroupBench.sorted(scanner.rows(SCAN)));
            repeat(select, rig.rounds().warmupSeconds());
            String work = "relayed p99 during a full scan";
            List<Samples> p99 = rig.rounds()
                    .warmed(
                            work,
                            seconds -> during(scan, select, seconds),
                            seconds -> PacedLatency.p99(PER_SECOND, Rounds.lasting(seconds), select));
            rig.report().compare(work, "idle gateway", "ms", p99.get(0), p99.get(1), Target.NONE);
            gateway.reportHeap(rig.report(), "full scan");
        }
    }

    private static double during(Rounds.Step scan, Rounds.Step select, double seconds) throws Exception {
        FutureTask<Boolean> scans = new FutureTask<>(() -> {
            repeat(scan, seconds);
            return true;
        });
        Threads.daemons("scan").newThread(scans).start();
        double p99 = PacedLatency.p99(PER_SECOND, () -> !scans.isDone(), select);
        scans.get();
        return p99;
    }

    private static void repeat(Rounds.Step step, double seconds) throws Exception {
        BooleanSupplier going = Rounds.lasting(seconds);
        do {
            step.run();
        } while (going.getAsBoolean());
    }
}
