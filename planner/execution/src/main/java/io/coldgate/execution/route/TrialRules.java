package io.coldgate.execution.route;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.hot.TemplateRun;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.sql.scan.StatementSummary;
import org.jspecify.annotations.Nullable;

/** Tells which statements may be relayed on trial: those whose response can be dropped without a trace. No method blocks. */
record TrialRules(ReadContext readContext, SessionTracker session) {
    static boolean locks(StatementSummary summary) {
        return summary.writes() || summary.takesSharedLocks();
    }

    /** Whether a row in the response would show that the statement has missed no archived row. */
    boolean mayAskFirst(TemplateRun run, RoutingDecision decision, @Nullable Screening screening) {
        if (screening == null
                || !run.template().facts().shownByRow()
                || !readContext.uses(Optimisation.HOT_KEYS)
                || !decision.summary().reads().isEmpty()
                || !leavesNoTrace(screening)) {
            return false;
        }
        if (!locks(decision.summary())) {
            // A transaction's snapshot can show an old row with the key that the transaction has given to another.
            return run.isByUniqueKey(!session.written().isEmpty());
        }
        // A miss locks a gap, and a hit may lock a row that awaits its purge without sharing the guard. So the locks
        // must
        // end with the statement, and be on one row by the index that a purge locks first, or they could deadlock.
        return isAlone(screening) && run.template().facts().oneTable() && run.isByUniqueKey(true);
    }

    /** Whether a read may be followed by a query for its guards. */
    boolean mayAskGuards(TemplateRun run, @Nullable Screening screening) {
        // Without a snapshot, the statement could see half a purge batch and the query not see its guard.
        return screening != null
                && leavesNoTrace(screening)
                && run.statement().isStateKnown()
                && !run.statement().state().auroraReadCommitted()
                && !session.maybeUncommitted()
                && !session.maybeLockedTables()
                && !isPurging(run)
                && !run.template().recent().skipsTrial();
    }

    /** Each batch puts the guard ahead of the cached files, which the event loop cannot read again. So the trial would fail. */
    private static boolean isPurging(TemplateRun run) {
        for (ArchiveHandle archive : run.template().archives()) {
            if (archive.isPurging()) {
                return true;
            }
        }
        return false;
    }

    /** Whether a read leaves no trace, and uses no table that needs a {@link ReplicaReadCheck}. */
    static boolean mayRunTwice(TemplateRun run, RoutingDecision decision) {
        for (StatementSummary.Name used : decision.summary().watched()) {
            TableName name = used.in(decision.schema());
            if (name != null && !decision.catalog().unfencedBehind(name).isEmpty()) {
                return false;
            }
        }
        return run.template().facts().repeatable() && decision.summary().reads().isEmpty();
    }

    /** A statement on its own uses up the level that SET TRANSACTION has chosen. */
    private boolean leavesNoTrace(Screening screening) {
        return screening.canRepeat() && !(session.maybeLowered() && isAlone(screening));
    }

    private static boolean isAlone(Screening screening) {
        return (screening.status() & (Completion.AUTOCOMMIT | Completion.IN_TRANSACTION)) == Completion.AUTOCOMMIT;
    }
}
