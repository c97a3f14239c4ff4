package io.coldgate.gateway.view;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.plan.view.KeyScope;
import io.coldgate.plan.view.ViewPlan;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Compares a view's table with its query, and changes neither. */
final class ViewValidator {
    /** A view that is further behind than this is simply different. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(10);

    private final ViewConnections connections;
    private final ViewMaintainer maintainer;
    private final ViewPlan plan;
    private final Runnable stillWanted;
    private final RecomputedRows rows;
    private boolean patient = true;

    ViewValidator(ViewConnections connections, ViewMaintainer maintainer, ViewPlan plan, Runnable stillWanted) {
        this.connections = connections;
        this.maintainer = maintainer;
        this.plan = plan;
        this.stillWanted = stillWanted;
        this.rows = new RecomputedRows(connections, plan);
    }

    /** A change that is on its way is no difference, so a row counts if it differs in the same way once the stream has passed it. */
    void run(Consumer<Difference> report) {
        if (!new ViewTable(plan).isBuilt(connections.direct())) {
            throw new ColdgateException("view " + plan.settings().name()
                    + " has not been built for its definition yet; see coldgate.views");
        }
        KeyRangeScan.run(connections.gateway(), plan, null, (scope, bound) -> {
            List<Difference> first = differences(scope);
            if (!first.isEmpty() && streamPasses()) {
                first.retainAll(new HashSet<>(differences(scope)));
            }
            first.forEach(report);
        });
    }

    private List<Difference> differences(KeyScope scope) {
        stillWanted.run();
        rows.load(scope);
        return rows.differencesFrom(plan.settings().name(), scope);
    }

    private boolean streamPasses() {
        long start = System.nanoTime();
        while (patient) {
            stillWanted.run();
            Duration waited = Duration.ofNanos(System.nanoTime() - start);
            ViewStatus status = maintainer.read(connections.direct());
            Long lag = status.lagMillis();
            if (lag != null && lag < waited.toMillis()) {
                return true;
            }
            patient = waited.compareTo(MAX_WAIT) < 0
                    && !Set.of("failing", "stopped").contains(status.state());
            Threads.sleep(Duration.ofMillis(50));
        }
        return false;
    }
}
