package io.coldgate.execution.read;

import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.shard.Shard;
import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.resolve.PlanningContext;
import io.coldgate.plan.session.SessionProbe;
import java.util.Set;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/**
 * What every read of one shard's archive shares.
 *
 * @param stageLimit the most bytes that one statement may hand to MySQL
 * @param thawLimit the most archived rows that one statement may bring back
 */
public record ReadContext(
        Shard shard,
        ArchiveScanner scanner,
        CalcitePlanner planner,
        LongSupplier stageLimit,
        IntSupplier thawLimit,
        Set<Optimisation> optimisations,
        SharedPlanCache plans) {
    /** Starts with no plans. */
    public ReadContext(
            Shard shard,
            ArchiveScanner scanner,
            CalcitePlanner planner,
            LongSupplier stageLimit,
            IntSupplier thawLimit,
            Set<Optimisation> optimisations) {
        this(shard, scanner, planner, stageLimit, thawLimit, optimisations, new SharedPlanCache());
    }

    public long stageBytes() {
        return stageLimit.getAsLong();
    }

    public int thawRows() {
        return thawLimit.getAsInt();
    }

    public boolean uses(Optimisation optimisation) {
        return optimisations.contains(optimisation);
    }

    public PlanningContext planning(SessionProbe session, CatalogLookup catalog) {
        return new PlanningContext(session, catalog, new ServerDictionary(shard.server()), planner, optimisations);
    }

    public MeteredScanner meteredScanner() {
        return new MeteredScanner(scanner, uses(Optimisation.PRUNING));
    }
}
