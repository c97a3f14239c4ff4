package io.coldgate.execution.route;

import io.coldgate.execution.hot.HotStatement;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.scan.StatementSummary;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the settings that one session's statements meet their templates under. Those of a new session are not known, nor
 * are they after a SET. Rather than ask the server, it then assumes the least, and only portable templates apply.
 */
final class TemplateSessions {
    private final SessionTracker session;
    private final boolean enabled;
    private @Nullable SessionState ordinary;
    private @Nullable SessionState assumed;

    TemplateSessions(ReadContext readContext, SessionTracker session) {
        this.session = session;
        this.enabled = readContext.uses(Optimisation.HOT_ROWS) && readContext.uses(Optimisation.PRUNING);
    }

    /** Null if no template can hold for the statement. */
    @Nullable
    HotStatement statement(ClientRequest request, RoutingDecision decision) {
        StatementSummary summary = decision.summary();
        boolean known = session.knownState() != null;
        SessionState state =
                known ? knownStateFor(request, decision) : summary.dependsOnDialect() ? null : assume(decision);
        return enabled && state != null && (!known || isOrdinary(state))
                ? new HotStatement(request, summary, state, known)
                : null;
    }

    /** Null unless the session's settings are known, and the statement was read under them. */
    @Nullable
    SessionState knownStateFor(ClientRequest request, RoutingDecision decision) {
        SessionState state = session.knownState();
        return state != null && isReadIn(state.dialect(), request, decision.summary()) ? state : null;
    }

    /** The server parsed a prepared statement in the dialect of that moment. Another's summary may rest on a guess. */
    private static boolean isReadIn(Dialect dialect, ClientRequest request, StatementSummary summary) {
        return summary.dialect().equals(dialect)
                || (request.origin() == null
                        && !summary.dependsOnDialect()
                        && summary.dialect().backslashEscapes() == dialect.backslashEscapes());
    }

    /** Compares by identity, to spare most statements the tests. */
    @SuppressWarnings("ReferenceEquality")
    private boolean isOrdinary(SessionState state) {
        if (state != ordinary && state.ordinaryMode() && !state.sqlMode().contains("ORACLE")) {
            ordinary = state;
        }
        return state == ordinary;
    }

    /** A time zone that may be any, and snapshot isolation where the server has it. */
    private SessionState assume(RoutingDecision decision) {
        Dialect dialect = decision.summary().dialect();
        if (assumed == null
                || !assumed.dialect().equals(dialect)
                || !Objects.equals(assumed.schema(), decision.schema())) {
            assumed = new SessionState(
                    dialect,
                    decision.schema(),
                    dialect.charset(),
                    null,
                    Set.of(),
                    null,
                    0,
                    "",
                    0,
                    0,
                    true,
                    false,
                    dialect.version().mariaDb(),
                    null);
        }
        return assumed;
    }
}
