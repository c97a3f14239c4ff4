package io.coldgate.bench.work;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.Cores;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.bench.rig.Sysbench;
import io.coldgate.bench.rig.Sysbench.Load;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * sysbench on the hot rows of a table that is three quarters archived, beside the same on a table without an archive.
 *
 * <p>sysbench fixes its table's name and uses the ids from 1 up. So the archived rows have negative ids, and each side has
 * a server and a gateway of its own. The second side has the same archive under another name.
 */
public final class HotRowsBench {
    private static final int ARCHIVED_PER_HOT_ROW = 3;
    private static final List<Load> LOADS = Stream.of(
                    "oltp_point_select", "oltp_read_only", "oltp_update_non_index", "oltp_read_write")
            .flatMap(workload -> Stream.of(new Load(workload, 8, true), new Load(workload, 8, false)))
            .toList();

    private final Cores cores = new Cores();
    private final BenchContext rig;
    private final Sysbench sysbench;

    private HotRowsBench(BenchContext rig) throws IOException {
        this.rig = rig;
        this.sysbench = new Sysbench(rig, cores);
    }

    public static void run(BenchContext rig) throws Exception {
        HotRowsBench bench = new HotRowsBench(rig);
        try (MariaDb archived = rig.data().emptyHistory();
                MariaDb plain = rig.data().emptyHistory();
                RunningGateway ours = bench.serve(archived, "sbtest1");
                RunningGateway beside = bench.serve(plain, "other")) {
            bench.warm(archived, ours);
            bench.warm(plain, beside);
            bench.compare(ours, beside);
            bench.check(archived, ours);
            ours.reportHeap(rig.report(), "hot");
        }
    }

    private RunningGateway serve(MariaDb server, String archivedTable) throws IOException, SQLException {
        sysbench.prepare(server.port());
        try (JdbcClient direct = server.connect()) {
            direct.execute("CREATE TABLE IF NOT EXISTS other LIKE sbtest1");
            for (int copy = 0; copy < ARCHIVED_PER_HOT_ROW; copy++) {
                direct.execute("INSERT INTO " + archivedTable + " SELECT -id - " + copy * sysbench.rows()
                        + ", k, c, pad FROM sbtest1 WHERE id > 0");
            }
        }
        Launcher coldgate = new Launcher(
                rig.workspace(),
                server,
                Launcher.folder(rig.workspace().scratch("archive")),
                "app." + archivedTable + ": {archive_when: id < 0}");
        coldgate.run("archive", "--purge");
        return coldgate.serve(cores.pinned());
    }

    private void warm(MariaDb server, RunningGateway gateway) throws IOException {
        cores.pin(server.pid());
        // The JVM has sized itself for one core. Its compiler may use the others until the timing starts.
        cores.release(gateway.process().pid());
        Log.progress("hot rows: warming up");
        for (Load load : LOADS) {
            sysbench.rate(gateway.port(), load, rig.rounds().warmupSeconds());
        }
        cores.pin(gateway.process().pid());
    }

    private void compare(RunningGateway ours, RunningGateway beside) throws Exception {
        for (Load load : LOADS) {
            String work = "hot rows, " + load.label();
            List<Samples> rates = rig.rounds()
                    .alternate(
                            work,
                            seconds -> sysbench.rate(ours.port(), load, seconds),
                            seconds -> sysbench.rate(beside.port(), load, seconds));
            rig.report()
                    .compare(
                            work,
                            "relayed, unarchived table",
                            "tx/s",
                            rates.get(0),
                            rates.get(1),
                            Target.throughput(0.9));
        }
    }

    /** sysbench ignores what it reads, so both tiers are also read once. */
    private void check(MariaDb server, RunningGateway gateway) throws SQLException {
        try (JdbcClient direct = server.connect();
                JdbcClient proxied = gateway.connect()) {
            ResultCheck.require(
                    "the hash of the hot rows",
                    direct.rows("SELECT * FROM sbtest1 ORDER BY id").hashCode(),
                    proxied.rows("SELECT * FROM sbtest1 WHERE id > 0 ORDER BY id")
                            .hashCode());
            ResultCheck.require(
                    "the number of archived rows",
                    ARCHIVED_PER_HOT_ROW * sysbench.rows(),
                    proxied.number("SELECT COUNT(*) FROM sbtest1 WHERE id < 0"));
        }
    }
}
