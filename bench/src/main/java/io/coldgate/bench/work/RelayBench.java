package io.coldgate.bench.work;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.ChildProcess;
import io.coldgate.bench.rig.Cores;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.PeerProgram;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** sysbench through Coldgate and through HAProxy, with the client, the proxy and the server on one core. */
public final class RelayBench {
    private static final Pattern EVENTS = Pattern.compile("transactions: +\\d+ +\\(([\\d.]+) per sec");
    private static final List<Load> LOADS = List.of(
            new Load("oltp_point_select", 1, true),
            new Load("oltp_point_select", 8, true),
            new Load("oltp_read_write", 1, true),
            new Load("oltp_read_write", 8, true),
            new Load("oltp_point_select", 8, false),
            new Load("oltp_read_write", 8, false));

    /** @param prepared as sysbench has it by default; otherwise the gateway must lex every statement */
    private record Load(String workload, int threads, boolean prepared) {
        String label() {
            return "relayed " + workload + ", " + threads + (threads == 1 ? " thread" : " threads")
                    + (prepared ? "" : ", as text");
        }
    }

    private final String sysbench = PeerProgram.SYSBENCH.locate();
    private final String haproxy = PeerProgram.HAPROXY.locate();
    private final Cores cores = new Cores();
    private final int peerPort = LocalServer.freePort();
    private final BenchContext rig;

    private RelayBench(BenchContext rig) throws IOException {
        this.rig = rig;
    }

    public static void run(BenchContext rig) throws Exception {
        RelayBench bench = new RelayBench(rig);
        try (MariaDb server = rig.data().archivedCopy()) {
            bench.sysbench(server.port(), "oltp_read_write", "prepare");
            try (RunningGateway gateway = rig.data().launcher(server).serve(bench.cores.pinned());
                    ChildProcess peer = bench.startHaproxy(server)) {
                peer.awaitPort(bench.peerPort);
                bench.compare(server, gateway);
                bench.check(server, gateway);
                gateway.reportHeap(rig.report(), "relay");
            }
        }
    }

    private void compare(MariaDb server, RunningGateway gateway) throws Exception {
        cores.pin(server.pid());
        // The JVM has sized itself for one core. Its compiler may use the others until the timing starts.
        cores.release(gateway.process().pid());
        Log.progress("relay: warming up");
        for (Load load : LOADS) {
            rate(gateway.port(), load, rig.rounds().warmupSeconds());
        }
        cores.pin(gateway.process().pid());
        rate(peerPort, LOADS.get(0), 1);
        for (Load load : LOADS) {
            List<Samples> rates = rig.rounds()
                    .alternate(
                            load.label(),
                            seconds -> rate(gateway.port(), load, seconds),
                            seconds -> rate(peerPort, load, seconds));
            rig.report().compare(load.label(), "HAProxy", "tx/s", rates.get(0), rates.get(1), Target.throughput(0.9));
        }
    }

    /** sysbench ignores what it reads, so the table is also read once by each way. */
    private void check(MariaDb server, RunningGateway gateway) throws SQLException {
        String sql = "SELECT * FROM sbtest1 ORDER BY id";
        try (JdbcClient direct = server.connect()) {
            int expected = direct.rows(sql).hashCode();
            for (int port : List.of(gateway.port(), peerPort)) {
                try (JdbcClient proxied = JdbcClient.mysql(port)) {
                    ResultCheck.require(
                            "the hash of sbtest1 at port " + port,
                            expected,
                            proxied.rows(sql).hashCode());
                }
            }
        }
    }

    private ChildProcess startHaproxy(MariaDb server) throws IOException {
        Path file = Files.writeString(rig.workspace().scratch("haproxy.cfg"), """
                global
                  nbthread 1
                  maxconn 100
                listen mysql
                  mode tcp
                  bind 127.0.0.1:%d
                  timeout connect 5s
                  timeout client 10m
                  timeout server 10m
                  server main 127.0.0.1:%d
                """.formatted(peerPort, server.port()));
        List<String> command = new ArrayList<>(cores.pinned());
        command.addAll(List.of(haproxy, "-db", "-f", file.toString()));
        return new ChildProcess(new ProcessBuilder(command), rig.workspace().log("haproxy"));
    }

    private double rate(int port, Load load, double seconds) throws IOException {
        // sysbench takes whole seconds, and runs for ever on 0.
        String output = sysbench(
                port,
                "--threads=" + load.threads(),
                "--db-ps-mode=" + (load.prepared() ? "auto" : "disable"),
                "--time=" + Math.max(1, Math.round(seconds)),
                load.workload(),
                "run");
        Matcher rate = EVENTS.matcher(output);
        if (!rate.find()) {
            throw new IOException("sysbench gave no rate:\n" + output);
        }
        return Double.parseDouble(rate.group(1));
    }

    private String sysbench(int port, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(cores.pinned());
        command.addAll(List.of(
                sysbench,
                "--db-driver=mysql",
                "--mysql-host=127.0.0.1",
                "--mysql-port=" + port,
                "--mysql-user=" + MariaDb.USER,
                "--mysql-password=" + MariaDb.PASSWORD,
                "--mysql-db=app",
                "--rand-type=uniform",
                "--table-size=" + Math.min(rig.rows(), 100_000)));
        command.addAll(List.of(arguments));
        return ChildProcess.output(command);
    }
}
