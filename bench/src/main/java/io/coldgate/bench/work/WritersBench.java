package io.coldgate.bench.work;

import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.ChildProcess;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.Launcher;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.PacedLatency;
import io.coldgate.bench.rig.Rounds;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.core.concurrent.Threads;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** INSERTs through the gateway while a purge deletes from the same table. Each round purges the next slice. */
public final class WritersBench {
    private static final int PER_SECOND = 200;

    /** Purged beforehand, so that idle and busy turns both write to an archived table. */
    private static final long FIRST_ROWS = 1000;

    private final BenchContext rig;
    private final MariaDb server;
    private final Path archive;
    private long purgedTo = FIRST_ROWS;

    private WritersBench(BenchContext rig, MariaDb server) {
        this.rig = rig;
        this.server = server;
        archive = rig.workspace().scratch("archive");
    }

    public static void run(BenchContext rig) throws Exception {
        try (MariaDb server = rig.data().historyCopy()) {
            server.warm("action_log");
            new WritersBench(rig, server).compare();
        }
    }

    private void compare() throws Exception {
        launcher().run("archive", "--purge");
        try (RunningGateway gateway = launcher().serve();
                JdbcClient client = gateway.connect();
                JdbcClient direct = server.connect()) {
            Inserter writer = new Inserter(client, "action_log");
            writer.perSecond(rig.rounds().warmupSeconds());
            String work = "writers' p99 during a purge";
            List<Samples> p99 = rig.rounds()
                    .alternate(
                            work,
                            seconds -> duringPurge(writer, direct),
                            seconds -> PacedLatency.p99(PER_SECOND, Rounds.lasting(seconds), writer::insert));
            writer.check(direct, rig.rows() - purgedTo);
            rig.report().compare(work, "no purge", "ms", p99.get(0), p99.get(1), Target.NONE);
            gateway.reportHeap(rig.report(), "writes during a purge");
        }
    }

    private double duringPurge(Inserter writer, JdbcClient direct) throws Exception {
        String oldest = "SELECT MIN(id) FROM action_log";
        long before = direct.number(oldest);
        purgedTo += rig.rows() / 5 / rig.rounds().count();
        try (ChildProcess purge = launcher().start("archive", "--purge")) {
            // The copy and the validation come first, and take no locks.
            while (purge.isAlive() && direct.number(oldest) == before) {
                Threads.sleep(Duration.ofMillis(10));
            }
            double p99 = PacedLatency.p99(PER_SECOND, purge::isAlive, writer::insert);
            purge.finish(0);
            return p99;
        }
    }

    private Launcher launcher() throws IOException {
        return new Launcher(rig.workspace(), server, Launcher.folder(archive), Launcher.history("app", purgedTo));
    }
}
