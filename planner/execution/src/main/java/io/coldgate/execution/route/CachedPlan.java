package io.coldgate.execution.route;

import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.execution.merge.ColdProbe;
import io.coldgate.execution.merge.MergeTemplate;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.ParameterizedText;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A merged read that any session can run again with other literals, and what its last runs suggest of the next. Sessions
 * update those hints without a lock: a wrong one costs time, but changes no answer.
 */
final class CachedPlan {
    /** One run with hot rows may be an exception, so the probe is given up only after this many in a row. */
    private static final int MAX_HOT_RUNS = 2;

    private static final int MAX_SKIPS = 8;

    final RoutingDecision decision;
    final MergeTemplate template;

    /** The literals that the plan depends on, which another statement must share. */
    private final Map<Span, String> fixed;

    private final int heapBytes;

    private final AtomicInteger hotRuns = new AtomicInteger();

    /** How many runs are not read ahead, after one that took too long on the event loop. */
    private final AtomicInteger skipsLeft = new AtomicInteger();

    private volatile @Nullable String position;
    private volatile boolean hadTombstones;

    CachedPlan(RoutingDecision decision, MergeTemplate template, ParameterizedText text) {
        this.decision = decision;
        this.template = template;
        this.fixed = text.literals();
        fixed.keySet().removeIf(template.plan()::takesAnyLiteralAt);
        this.heapBytes =
                3000 + 100 * text.key().length() + 800 * template.described().size();
    }

    /** Whether a statement of the same shape has the literals that the plan depends on. */
    boolean fits(ParameterizedText text) {
        return text.has(fixed);
    }

    int heapBytes() {
        return heapBytes;
    }

    /** Whether MySQL probably has none of the next statement's rows. */
    boolean isLikelyCold() {
        return hotRuns.get() < MAX_HOT_RUNS;
    }

    void ran(boolean foundHotRows) {
        hotRuns.updateAndGet(runs -> foundHotRows ? Math.min(MAX_HOT_RUNS, runs + 1) : 0);
    }

    /** The guard's position at the last probe that gave one. */
    @Nullable
    String position() {
        return position;
    }

    boolean hadTombstones() {
        return hadTombstones;
    }

    void probed(ColdProbe.Answer answer) {
        hadTombstones = answer.tombstones();
        if (answer.position() != null) {
            position = answer.position();
        }
    }

    /** Whether the event loop should try to read the archive. Each refusal brings the next try nearer. */
    boolean takeTry() {
        return skipsLeft.getAndUpdate(left -> Math.max(0, left - 1)) == 0;
    }

    /** A try was given up after this long. */
    void wasted(long nanos) {
        skipsLeft.set((int) Math.min(MAX_SKIPS, 4 * nanos / EventLoopBudget.BUDGET_NANOS));
    }
}
