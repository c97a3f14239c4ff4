package io.coldgate.bench.work;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.report.Target;
import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.Cores;
import io.coldgate.bench.rig.MariaDb;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.bench.rig.Sysbench;
import io.coldgate.bench.rig.Sysbench.Load;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;

/** sysbench's throughput at two ports, with the client, the proxies and the servers on one core. */
record OneCoreComparison(BenchContext rig, Cores cores, Sysbench sysbench, List<Load> loads) {
    OneCoreComparison(BenchContext rig, Cores cores, Sysbench.Script script, List<Load> loads) {
        this(rig, cores, new Sysbench(rig, cores.pinned(), script), loads);
    }

    /** The gateway must have been started on the one core. */
    void warm(MariaDb server, RunningGateway gateway) throws IOException {
        cores.pin(server.pid());
        // The JVM has sized itself for one core. Its compiler may use the others until the timing starts.
        cores.release(gateway.process().pid());
        Log.progress("sysbench: warming up");
        for (Load load : loads) {
            sysbench.rate(gateway.port(), load, rig.rounds().warmupSeconds());
        }
        cores.pin(gateway.process().pid());
    }

    void compare(Function<Load, String> work, int port, String peer, int peerPort, Target target) throws Exception {
        for (Load load : loads) {
            List<Samples> rates = rig.rounds()
                    .alternate(
                            work.apply(load),
                            seconds -> sysbench.rate(port, load, seconds),
                            seconds -> sysbench.rate(peerPort, load, seconds));
            rig.report().compare(work.apply(load), peer, "tx/s", rates.get(0), rates.get(1), target);
        }
    }
}
