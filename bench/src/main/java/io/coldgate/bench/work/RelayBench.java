package io.coldgate.bench.work;

import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.ChildProcess;
import io.coldgate.bench.rig.Cores;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.PeerProgram;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.bench.rig.Sysbench;
import io.coldgate.bench.rig.Sysbench.Load;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** sysbench through Coldgate and through HAProxy, with the client, the proxy and the server on one core. */
public final class RelayBench {

    private static final List<Load> LOADS = List.of(
            new Load("oltp_point_select", 1, true),
            new Load("oltp_point_select", 8, true),
            new Load("oltp_read_write", 1, true),
            new Load("oltp_read_write", 8, true),
            new Load("oltp_point_select", 8, false),
            new Load("oltp_read_write", 8, false));

    private final String haproxy = PeerProgram.HAPROXY.locate();
    private final Cores cores = new Cores();
    private final int peerPort = LocalServer.freePort();
    private final BenchContext rig;
    private final OneCoreComparison comparison;

    private RelayBench(BenchContext rig) throws IOException {
        this.rig = rig;
        this.comparison = new OneCoreComparison(rig, cores, Sysbench.STOCK, LOADS);
    }

    public static void run(BenchContext rig) throws Exception {
        RelayBench bench = new RelayBench(rig);
        try (MariaDb server = rig.data().archivedCopy()) {
            bench.compare(server);
        }
    }

    private void compare(MariaDb server) throws Exception {
        comparison.sysbench().prepare(server.port());
        try (RunningGateway gateway = rig.data().launcher(server).serve(cores.pinned());
                ChildProcess peer = startHaproxy(server)) {
            peer.awaitPort(peerPort);
            comparison.warm(server, gateway);
            comparison.sysbench().rate(peerPort, LOADS.get(0), 1);
            comparison.compare(
                    load -> "relayed " + load.label(), gateway.port(), "HAProxy", peerPort, Target.throughput(0.9));
            check(server, gateway);
            gateway.reportHeap(rig.report(), "relay");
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
}
