package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.fence.ReplicaReadCheck;
import io.coldgate.execution.fence.ReplicaSnapshotCheck;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary.Name;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Passes statements to the server unchanged from a worker, and updates the session's state after any relayed statement. */
final class StatementRelay {
    private final CatalogCache catalogCache;
    private final SessionTracker session;
    private final StatementResolver resolver;
    private final HotRowCheck hotRows;
    private final ReplicaSnapshotCheck snapshot;

    StatementRelay(
            CatalogCache catalogCache,
            SessionTracker session,
            StatementResolver resolver,
            HotRowCheck hotRows,
            ReplicaSnapshotCheck snapshot) {
        this.catalogCache = catalogCache;
        this.session = session;
        this.resolver = resolver;
        this.hotRows = hotRows;
        this.snapshot = snapshot;
    }

    /** The server is told to take one statement only, so that nothing can follow a routine's body unseen. */
    void forwardAlone(RawSql sql, RoutingDecision decision, Backend backend, ResultSink sink) {
        boolean succeeded = false;
        boolean restrict = decision.summary().rest() >= 0 && backend.multiStatements();
        if (restrict) {
            backend.setMultiStatements(false);
        }
        try (Reply reply = backend.query(sql)) {
            reply.forwardTo(sink);
            succeeded = true;
        } finally {
            relayed(decision, succeeded, backend.status());
            if (restrict) {
                backend.setMultiStatements(true);
            }
        }
    }

    /** Returns false, having sent nothing, unless the read is a {@link ReplicaReadCheck}. */
    boolean forwardChecked(Supplier<Reply> run, RoutingDecision decision, StatementContext context, ResultSink sink) {
        if (!(sink instanceof ReplicaReadCheck)) {
            return false;
        }
        boolean succeeded = false;
        try (Reply reply = run.get()) {
            reply.forwardTo(sink);
            succeeded = true;
        } finally {
            relayed(decision, succeeded, context.backend().status());
        }
        return true;
    }

    void relayed(RoutingDecision decision, boolean succeeded, int status) {
        HotRowCheck.Cleared cleared = hotRows.release();
        snapshot.follow(status);
        session.ran(
                decision.summary(), decision.catalog(), status, succeeded, cleared != null && cleared.keepsSession());
        if (cleared != null && (status & Completion.IN_TRANSACTION) != 0) {
            session.written().addAll(cleared.written());
        }
        if (!decision.summary().verb().equals("SHOW")) {
            session.setLast(LastStatementStatus.RELAYED);
        }
        for (Name call :
                decision.summary().verb().equals("CALL") ? decision.summary().calls() : Set.<Name>of()) {
            // An acknowledged procedure may have truncated a table, or dropped a partition.
            if (Optional.ofNullable(call.in(decision.schema()))
                    .filter(decision.catalog()::runsDynamicSql)
                    .isPresent()) {
                catalogCache.markStale();
            }
        }
        if (succeeded) {
            resolver.learnNames(decision);
        }
    }
}
