package io.coldgate.execution.route;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.ddl.DdlContext;
import io.coldgate.execution.fence.FencedSession;
import io.coldgate.execution.fence.ReplicaSnapshotCheck;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Handles, on a worker, a command that {@link Router#screen} has held back. It splits a script into statements, and
 * retries a statement whose table has changed meanwhile.
 */
public final class Dispatcher {

    /** A migration changes a table many times in a row. */
    private static final int MAX_ATTEMPTS = 20;

    private final ServerContext server;
    private final SessionTracker session;
    private final FencedSession fencedSession;

    private final StatementResolver resolver;
    private final StatementRelay relay;
    private final PathSelector paths;

    private final ReplicaSnapshotCheck snapshot;

    Dispatcher(
            ServerContext server,
            SessionTracker session,
            FencedSession fencedSession,
            SessionRegistration registration,
            HotRowCheck hotRows) {
        this.fencedSession = fencedSession;

        this.server = server;
        this.session = session;
        this.snapshot = new ReplicaSnapshotCheck(server.catalogCache());

        this.resolver = new StatementResolver(server.catalogCache(), session, registration, snapshot);
        this.relay = new StatementRelay(server.catalogCache(), session, resolver, hotRows, snapshot);
        this.paths = new PathSelector(
                server,
                session,
                resolver,
                relay,
                hotRows,
                new DdlContext(server.readContext().shard(), server.catalogCache(), fencedSession));
    }

    StatementRelay relay() {
        return relay;
    }

    ReplicaSnapshotCheck snapshot() {
        return snapshot;
    }

    Router.Preparation prepare(RawSql sql, Backend backend) {
        CatalogSnapshot catalog = server.catalogCache().last();
        SessionState state = session.state(backend);
        StatementSummary summary = new StatementSummary(sql, state.dialect(), catalog, true);
        try (StatementContext context = new StatementContext(backend, state, null, false)) {
            boolean standsIn = BuiltinRewriter.isUsedBy(summary)
                    && new StatementClassifier(sql, summary, catalog, state.schema()).isRead();
            RawSql prepared =
                    standsIn ? server.queryRunner(context, catalog).standIn(new Statement(sql, state.dialect())) : sql;
            return new Router.Preparation(prepared, new RoutingDecision(summary, catalog, state.schema(), false));
        }
    }

    @Nullable
    RoutingDecision answer(ClientRequest request, Backend backend, ResultSink client) {
        RoutingDecision whole = resolver.resolve(request, true, backend, fencedSession::begin);
        if (!InterceptRules.concerns(whole, session)) {
            return whole;
        }
        // Without multi-statements the server will find one compound statement, or a syntax error.
        if (whole.summary().rest() < 0 || request.parameters() != null || !backend.multiStatements()) {
            return routeWithRetries(request, whole, backend, client);
        }
        runEach(request.sql(), backend, client);
        return null;
    }

    /** Runs several statements one at a time, since each can change what the next one means. */
    private void runEach(RawSql script, Backend backend, ResultSink client) {
        for (RawSql rest = script; !rest.isEmpty(); ) {
            RoutingDecision decision = resolver.resolve(ClientRequest.of(rest), false, backend, fencedSession::begin);
            boolean compound = decision.summary().compound();
            int end = decision.summary().rest() < 0 || compound
                    ? rest.length()
                    : decision.summary().rest();
            ClientRequest request = ClientRequest.of(rest.substring(0, end));
            decision = resolver.resolve(request, true, backend, fencedSession::begin);
            rest = rest.substring(end);
            int more = rest.isEmpty() ? 0 : Completion.MORE_RESULTS;
            ResultSink sink = new ResultSink.Forwarding(client) {
                @Override
                public void end(Completion completion) {
                    super.end(completion.withStatus(completion.status() | more));
                }
            };
            if (decision.summary().has("LOAD") && decision.summary().has("LOCAL")) {
                throw Refusal.SYNTAX.of("; LOAD DATA LOCAL");
            }
            RoutingDecision left = routeWithRetries(request, decision, backend, sink);
            if (left != null) {
                relay.forwardAlone(request.sql(), left, backend, sink);
            }
        }
    }

    /** Null once it has answered. Starts again if a table turns out to have changed since the gateway last looked. */
    private @Nullable RoutingDecision routeWithRetries(
            ClientRequest request, RoutingDecision first, Backend backend, ResultSink client) {
        AtomicBoolean started = new AtomicBoolean();
        ResultSink watched = new ResultSink.Forwarding(client) {
            @Override
            public void columns(List<ResultColumn> columns) {
                started.set(true);
                super.columns(columns);
            }
        };
        RoutingDecision decision = first;
        for (int attempt = 1; ; attempt++) {
            try {
                RoutingDecision tried = decision;
                boolean answered = session.diagnostics()
                        .follow(
                                request,
                                tried,
                                backend,
                                watched,
                                followed -> InterceptRules.concerns(tried, session)
                                        && StatementAttempt.run(
                                                tried,
                                                backend,
                                                followed,
                                                (locks, sink) -> paths.route(request, tried, locks, backend, sink)));
                return answered ? null : decision;
            } catch (StaleCatalogException e) {
                if (started.get() || attempt == MAX_ATTEMPTS) {
                    throw Refusal.UNSTABLE.of(e.getMessage());
                }
                server.catalogCache().refresh();
                decision = resolver.resolve(request, true, backend, fencedSession::begin);
            }
        }
    }
}
