package io.coldgate.bench.work;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.ChildProcess;
import io.coldgate.bench.rig.DatasetCopy;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.Link;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.bench.rig.Sysbench;
import io.coldgate.bench.rig.Sysbench.Load;
import io.coldgate.core.concurrent.Threads;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * sysbench's p99 on hot rows at a fixed rate, while {@code coldgate archive --purge} deletes old rows of the same table, and
 * while nothing does. A turn counts only if the purge was deleting from its start to its end.
 */
public final class HotPurgeBench {
    private static final int STATEMENTS_PER_SECOND = 2000;
    private static final Map<String, Integer> STATEMENTS_PER_TRANSACTION =
            Map.of("oltp_read_only", 16, "oltp_read_write", 20);
    private static final Target TARGET = Target.time(3);
    private static final double FIRST_GUESS_ROWS_PER_SECOND = 20_000;

    /** A purge gets this many times the rows that it is expected to delete during its turns. */
    private static final double MARGIN = 1.4;

    /** More deleted rows than a job's own bookkeeping explains. */
    private static final int PURGE_BEGUN_ROWS = 1000;

    /** With a longer p99 and no purge, the rate is not sustained. Both sides then show only the queue, and seem alike. */
    private static final double OVERLOADED_MILLIS = 200;

    private final BenchContext rig;
    private final HotTable table;
    private final JdbcClient direct;
    private final Launcher coldgate;
    private final RunningGateway gateway;
    private final Sysbench sysbench;
    private final List<Load> loads;
    private final Map<Load, Samples> idle = new HashMap<>();
    private final Map<Load, Samples> purging = new HashMap<>();
    private final Samples purgeRates = new Samples();
    private long oldRows;

    private HotPurgeBench(
            BenchContext rig,
            HotTable table,
            JdbcClient direct,
            Launcher coldgate,
            RunningGateway gateway,
            Sysbench sysbench) {
        this.rig = rig;
        this.table = table;
        this.direct = direct;
        this.coldgate = coldgate;
        this.gateway = gateway;
        this.sysbench = sysbench;
        this.loads = HotTable.loads(rig);
        this.oldRows = HotTable.ARCHIVED_PER_HOT_ROW * Sysbench.rows(rig);
    }

    public static void run(BenchContext rig, HotTable table) throws Exception {
        for (int delay : rig.variants().delaysMillis()) {
            try (DatasetCopy data = table.archived(rig);
                    Link link = new Link(data.server(), delay);
                    JdbcClient direct = data.server().connect()) {
                Sysbench sysbench = new Sysbench(rig, List.of(), table.script(rig.workspace(), data.server()));
                Launcher coldgate = data.launcher(link);
                if (delay > 0) {
                    // An archive's owner is known by its address, which is now the proxy's.
                    coldgate.run("adopt");
                }
                try (RunningGateway gateway = coldgate.serve()) {
                    HotPurgeBench bench = new HotPurgeBench(rig, table, direct, coldgate, gateway, sysbench);
                    bench.compare(link);
                    table.check(data.server(), gateway, bench.oldRows);
                }
            }
        }
    }

    private void compare(Link link) throws Exception {
        Log.progress("sysbench: warming up");
        for (Load load : loads) {
            sysbench.rate(gateway.port(), load, rig.rounds().warmupSeconds());
        }
        link.startDelay(rig.report());
        for (int round = 0; round < rig.rounds().count(); round++) {
            List<Rounds.Step> sides = List.of(this::measureIdle, this::measurePurging);
            sides.get(round % 2).run();
            sides.get(1 - round % 2).run();
        }
        for (Load load : loads) {
            String work = link.label(table.label() + ", p99 during a purge, " + load.label());
            Samples without = samples(idle, load);
            if (without.median() > OVERLOADED_MILLIS) {
                rig.report().miss(work, "no purge", "ms", "overloaded", without, TARGET);
            } else {
                rig.report().compare(work, "no purge", "ms", samples(purging, load), without, TARGET);
            }
        }
        rig.report().figure(link.label(table.label() + ", the purge meanwhile"), "rows/s", purgeRates);
    }

    private void measureIdle() throws IOException, SQLException {
        // Waits until InnoDB has cleaned up after the last purge, which would otherwise slow this side.
        direct.execute("SET GLOBAL innodb_max_purge_lag_wait = 0");
        for (Load load : loads) {
            samples(idle, load).add(p99(load, "no purge"));
        }
    }

    private void measurePurging() throws Exception {
        Deque<Load> waiting = new ArrayDeque<>(loads);
        for (double margin = MARGIN; !waiting.isEmpty(); margin *= MARGIN) {
            double rate = purgeRates.count() == 0 ? FIRST_GUESS_ROWS_PER_SECOND : purgeRates.median();
            long rows = Math.round(margin
                    * rate
                    * waiting.size()
                    * Sysbench.p99Seconds(rig.rounds().seconds()));
            purge(Math.max(rows, 10 * PURGE_BEGUN_ROWS), waiting);
        }
    }

    /** Adds old rows and purges them. Takes from the queue each load that gets its whole turn meanwhile. */
    private void purge(long rows, Deque<Load> waiting) throws Exception {
        Log.progress("purging " + rows + " rows");
        table.addOldRows(rig, direct, "sbtest1", oldRows, rows);
        oldRows += rows;
        long before = deletedRows();
        try (ChildProcess purge = coldgate.start("archive", "--purge")) {
            // The copy and the validation come first, and take no locks.
            while (purge.isAlive() && deletedRows() < before + PURGE_BEGUN_ROWS) {
                Threads.sleep(Duration.ofMillis(20));
            }
            double seconds = Rounds.secondsOf(() -> {
                while (!waiting.isEmpty()) {
                    double p99 = p99(waiting.element(), "a purge");
                    if (!purge.isAlive() || !table.hasOldRows(direct)) {
                        break;
                    }
                    samples(purging, waiting.remove()).add(p99);
                }
                purge.finish(0);
            });
            purgeRates.add(rows / seconds);
        }
    }

    private long deletedRows() throws SQLException {
        return Long.parseLong(
                direct.rows("SHOW GLOBAL STATUS LIKE 'Handler_delete'").get(0).get(1));
    }

    private double p99(Load load, String beside) throws IOException {
        int perSecond = STATEMENTS_PER_SECOND / STATEMENTS_PER_TRANSACTION.getOrDefault(load.workload(), 1);
        double p99 = sysbench.p99(gateway.port(), load, perSecond, rig.rounds().seconds());
        Log.progress(load.label() + ", with " + beside + ": " + Samples.text(p99) + " ms");
        return p99;
    }

    private static Samples samples(Map<Load, Samples> side, Load load) {
        return side.computeIfAbsent(load, unused -> new Samples());
    }
}
