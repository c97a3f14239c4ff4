package io.coldgate.execution.route;

import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.Refusal;

/**
 * With {@code aurora_read_replica_read_committed}, a statement at READ COMMITTED on an Aurora reader sees commits that happen
 * while it runs. It could read the guard before a purge batch and the hot rows after it, and so miss rows.
 */
final class AuroraReadIsolation {
    private AuroraReadIsolation() {}

    /** Gives a lone read of archived rows one snapshot. A transaction's level cannot change, so its read is refused. */
    static void requireSnapshot(StatementContext context) {
        if (!context.state().auroraReadCommitted() || !context.maybeUnrepeatable()) {
            return;
        }
        if (!context.autocommits()) {
            throw Refusal.SESSION_SETTING.of(
                    "aurora_read_replica_read_committed in a transaction; turn it off for this session, or use autocommit");
        }
        context.overrides()
                .set(
                        SessionState.isolationVariable(context.dialect().version()),
                        "'REPEATABLE-READ'",
                        "'" + context.state().isolation() + "'");
    }
}
