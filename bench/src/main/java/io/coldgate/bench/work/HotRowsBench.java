package io.coldgate.bench.work;

import io.coldgate.bench.rig.BenchContext;
import io.coldgate.bench.rig.Cores;
import io.coldgate.bench.rig.DatasetCopy;
import io.coldgate.bench.rig.Link;
import io.coldgate.bench.rig.RunningGateway;
import io.coldgate.bench.rig.Sysbench;

/**
 * sysbench on the hot rows of a table that is three quarters archived, beside the same on a table without an archive.
 * sysbench fixes its table's name, so each side has a server and a gateway of its own.
 */
public final class HotRowsBench {
    private HotRowsBench() {}

    public static void run(BenchContext rig, HotTable table) throws Exception {
        Cores cores = new Cores();
        try (DatasetCopy archived = table.archived(rig);
                DatasetCopy plain = table.unarchived(rig)) {
            OneCoreComparison comparison = new OneCoreComparison(
                    rig, cores, table.script(rig.workspace(), plain.server()), HotTable.loads(rig));
            for (int delay : rig.variants().delaysMillis()) {
                try (Link link = new Link(archived.server(), delay);
                        Link plainLink = new Link(plain.server(), delay);
                        RunningGateway ours = archived.launcher(link).serve(cores.pinned());
                        RunningGateway beside = plain.launcher(plainLink).serve(cores.pinned())) {
                    comparison.warm(archived.server(), ours);
                    comparison.warm(plain.server(), beside);
                    link.startDelay(rig.report());
                    plainLink.copyDelay(link);
                    comparison.compare(
                            load -> link.label(table.label() + ", " + load.label()),
                            ours.port(),
                            "relayed, unarchived table",
                            beside.port(),
                            table.target());
                    ours.reportHeap(rig.report(), link.label(table.label()));
                    table.check(archived.server(), ours, HotTable.ARCHIVED_PER_HOT_ROW * Sysbench.rows(rig));
                }
            }
        }
    }
}
