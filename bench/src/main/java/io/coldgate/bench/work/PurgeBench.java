package io.coldgate.bench.work;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.ChildProcess;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.PeerProgram;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.gateway.demo.LocalServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Moves the oldest fifth of the table out of a fresh copy of the server, with Coldgate and with pt-archiver. */
public final class PurgeBench {
    private static final String TOTALS = "SELECT COUNT(*), SUM(id), SUM(cost) FROM action_log";

    private interface Mover {
        double seconds(MariaDb server, Path destination) throws Exception;
    }

    private final String ptArchiver = PeerProgram.PT_ARCHIVER.locate();
    private final BenchContext rig;
    private final long lastId;

    private PurgeBench(BenchContext rig) {
        this.rig = rig;
        lastId = rig.rows() / 5;
    }

    public static void run(BenchContext rig) throws Exception {
        PurgeBench bench = new PurgeBench(rig);
        String work = String.format(Locale.ROOT, "copy, validate and purge %,d rows", bench.lastId);
        List<Samples> times = rig.rounds()
                .alternate(
                        work,
                        seconds -> bench.onFreshServer(bench::coldgate),
                        seconds -> bench.onFreshServer(bench::ptArchiver));
        rig.report().compare(work, "pt-archiver", "s", times.get(0), times.get(1), Target.faster(1));
    }

    private double onFreshServer(Mover mover) throws Exception {
        Path destination = rig.workspace().scratch("moved");
        try (MariaDb server = rig.data().historyCopy();
                JdbcClient direct = server.connect()) {
            server.warm("action_log");
            List<List<String>> staying = direct.rows(TOTALS + " WHERE id > ?", lastId);
            double seconds = mover.seconds(server, destination);
            ResultCheck.require("the totals of the rows left in MySQL", staying, direct.rows(TOTALS));
            return seconds;
        } finally {
            LocalServer.deleteTree(destination);
        }
    }

    private double coldgate(MariaDb server, Path archive) throws Exception {
        Launcher coldgate =
                new Launcher(rig.workspace(), server, Launcher.folder(archive), Launcher.history("app", lastId));
        double seconds = Rounds.secondsOf(() -> coldgate.run("archive", "--purge"));
        try (JdbcClient duck = JdbcClient.duckDb(rig.workspace(), "action_log", archive)) {
            ResultCheck.require("rows in the archive", lastId, duck.number(TOTALS));
        }
        return seconds;
    }

    private double ptArchiver(MariaDb server, Path file) throws Exception {
        double seconds = Rounds.secondsOf(() -> ChildProcess.output(List.of(
                ptArchiver,
                "--no-version-check",
                "--source=h=127.0.0.1,P=%d,u=%s,p=%s,D=app,t=action_log,A=utf8mb4"
                        .formatted(server.port(), MariaDb.USER, MariaDb.PASSWORD),
                "--where=id <= " + lastId,
                "--file=" + file,
                "--buffer",
                "--limit=5000",
                "--commit-each",
                "--bulk-delete")));
        try (Stream<String> lines = Files.lines(file, ISO_8859_1)) {
            ResultCheck.require("rows in pt-archiver's file", lastId, lines.count());
        }
        return seconds;
    }
}
