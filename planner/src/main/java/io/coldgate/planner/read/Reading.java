package io.coldgate.planner.read;

import io.coldgate.planner.plan.Planner;
import io.coldgate.planner.session.Execution;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.scan.ArchiveScanner;
import io.coldgate.storage.scan.Scan;
import java.util.Set;

/**
 * What every read of one shard's archive shares.
 *
 * @param stageBytes the most that one statement may hand to MySQL
 * @param thawRows the most archived rows that one statement may bring back
 */
public record Reading(
        Shard shard,
        ArchiveScanner scanner,
        Planner planner,
        long stageBytes,
        int thawRows,
        Set<Optimisation> optimisations) {
    public boolean uses(Optimisation optimisation) {
        return optimisations.contains(optimisation);
    }

    public void scan(Execution execution, Scan scan, Scan.Consumer consumer) {
        scanner.scan(scan, uses(Optimisation.PRUNING), execution::checkWanted, consumer);
    }
}
