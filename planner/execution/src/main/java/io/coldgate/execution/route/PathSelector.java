package io.coldgate.execution.route;

import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.execution.ddl.DdlContext;
import io.coldgate.execution.ddl.DependentObjectDdl;
import io.coldgate.execution.fence.ReplicaReadCheck;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.PreparedCommand.Deallocate;
import io.coldgate.sql.tree.PreparedCommand.Execute;
import io.coldgate.sql.tree.PreparedCommand.Prepare;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Classifies one statement, and hands it to the read, write or DDL path. May block. */
final class PathSelector {
    private static final Set<String> EXPLAINS = Keywords.of("EXPLAIN DESCRIBE DESC");

    private final SqlPreparedStatements named = new SqlPreparedStatements();

    private final OpenHandlers handlers = new OpenHandlers();
    private final ServerContext server;
    private final SessionTracker session;
    private final StatementResolver resolver;
    private final StatementRelay relay;
    private final HotRowCheck hotRows;
    private final DdlContext ddl;

    PathSelector(
            ServerContext server,
            SessionTracker session,
            StatementResolver resolver,
            StatementRelay relay,
            HotRowCheck hotRows,
            DdlContext ddl) {
        this.server = server;
        this.session = session;
        this.resolver = resolver;
        this.relay = relay;
        this.hotRows = hotRows;
        this.ddl = ddl;
    }

    /** Returns false, having sent nothing, if the statement is for MySQL alone. */
    boolean route(
            ClientRequest request,
            RoutingDecision decision,
            StatementAttempt attempt,
            Backend backend,
            ResultSink client) {
        StatementSummary summary = decision.summary();
        StatementClassifier.Kind kind =
                explainsRead(summary) ? StatementClassifier.Kind.READ : kindOf(request.sql(), decision);
        handlers.follow(request.sql(), decision);
        Set<BlockedName> held = DependentObjectDdl.isPossible(summary, decision.catalog())
                ? DependentObjectDdl.namesOf(
                        new Statement(request.sql(), summary.dialect()), decision.catalog(), decision.schema())
                : Set.of();
        if (held.isEmpty()) {
            return route(request, decision, kind, attempt, backend, client);
        }
        if (!Objects.equals(decision.schema(), session.state(backend).schema())) {
            throw Refusal.PREPARED_ELSEWHERE.of();
        }
        DependentObjectDdl.run(ddl, held, backend, () -> {
            if (!route(request, decision, kind, attempt, backend, client)) {
                relay.forwardAlone(request.sql(), decision, backend, client);
            }
        });
        return true;
    }

    private boolean route(
            ClientRequest request,
            RoutingDecision decision,
            StatementClassifier.Kind kind,
            StatementAttempt attempt,
            Backend backend,
            ResultSink client) {
        StatementSummary summary = decision.summary();
        boolean byName = isPreparedCommand(summary);
        RawSql pattern = summary.verb().equals("SHOW")
                ? LastStatementStatus.patternOf(new Statement(request.sql(), summary.dialect()))
                : null;
        if (kind == StatementClassifier.Kind.OTHER
                && !byName
                && pattern == null
                && !summary.listsTables()
                && !summary.verb().equals("LOCK")) {
            hotRows.noteInserts(decision);
            return false;
        }
        SessionState state = session.state(backend);
        if ((kind == StatementClassifier.Kind.READ || kind == StatementClassifier.Kind.WRITE)
                && hotRows.clear(request, decision, backend)) {
            return false;
        }
        hotRows.noteInserts(decision);
        Statement sql = new Statement(request.sql(), state.dialect());
        try (StatementContext context = new StatementContext(
                backend,
                state,
                request.parameters() == null ? null : request.parameters().get(),
                session.maybeUncommitted())) {
            if (session.maybeLowered()) {
                context.doubtIsolation();
            }
            context.setMaybeLockedTables(session.maybeLockedTables());
            context.setTemporaryTables(session.temporaryTables());
            ResultSink sink = kind == StatementClassifier.Kind.READ
                    ? ReplicaReadCheck.checking(server.catalogCache(), decision, client)
                    : client;
            StatementHandler handler = new StatementHandler(server, session, decision, context, sink);
            boolean answered = switch (kind) {
                case READ ->
                    handler.read(sql, request.sql(), explainsRead(summary))
                            || relay.forwardChecked(() -> context.runAsSent(request.sql()), decision, context, sink);
                case WRITE -> handler.write(sql, request.sql(), () -> context.runAsSent(request.sql()));
                case DEFINITION -> handler.define(ddl, sql, request.sql());
                case OTHER ->
                    byName
                            ? named(sql, decision, attempt, context, client)
                            : summary.verb().equals("LOCK")
                                    ? ShowAndLockTables.lockTables(sql, decision, session, context, client)
                                    : show(sql, pattern, context, client);
            };
            if (answered) {
                resolver.learnNames(decision);
                handler.remember(request.sql());
            }
            return answered;
        }
    }

    private static boolean explainsRead(StatementSummary summary) {
        return EXPLAINS.contains(summary.verb()) && summary.has("SELECT") && !summary.writes();
    }

    private static boolean isPreparedCommand(StatementSummary summary) {
        return StatementClassifier.NAMED.contains(summary.verb()) && (summary.has("PREPARE") || summary.has("EXECUTE"));
    }

    private StatementClassifier.Kind kindOf(RawSql sql, RoutingDecision decision) {
        StatementClassifier classifier =
                new StatementClassifier(sql, decision.summary(), decision.catalog(), decision.schema());
        StatementClassifier.Kind kind = classifier.check(session.maybeForcedId());
        return classifier.isWrite() && session.diagnostics().needsFillIn(decision.summary())
                ? StatementClassifier.Kind.WRITE
                : kind;
    }

    private boolean show(Statement sql, @Nullable RawSql pattern, StatementContext context, ResultSink client) {
        if (pattern == null) {
            ShowAndLockTables.show(sql, context, client);
        } else {
            context.forward(session.last().select(context, pattern), client);
        }
        return true;
    }

    private boolean named(
            Statement sql,
            RoutingDecision decision,
            StatementAttempt attempt,
            StatementContext context,
            ResultSink client) {
        if (decision.summary().has("SELECT")) {
            throw Refusal.SYNTAX.of(decision.summary().verb() + " with a subquery");
        }
        if (sql.root() instanceof Prepare prepare) {
            named.prepare(sql, prepare, context);
        } else if (sql.root() instanceof Deallocate deallocate) {
            named.deallocate(deallocate.name());
        }
        if (!(sql.root() instanceof Execute execute)) {
            return false;
        }
        SqlPreparedStatements.Named target = named.find(sql, execute, context);
        if (target == null) {
            return false;
        }
        RoutingDecision inner = resolver.resolve(
                new ClientRequest(target.typed(), null, target.origin()),
                true,
                context.backend(),
                (text, routed) -> {});
        if (isPreparedCommand(inner.summary())) {
            throw Refusal.HIDDEN_SQL.of();
        }
        attempt.holdChangingTables(inner);
        hotRows.noteInserts(inner);
        handlers.follow(target.typed(), inner);
        ResultSink sink = ReplicaReadCheck.checking(server.catalogCache(), inner, client);
        StatementHandler handler = new StatementHandler(server, session, inner, context, sink);
        Supplier<Statement> bound = () ->
                new Statement(SqlPreparedStatements.bind(target, sql, execute.arguments(), context), sql.dialect());
        boolean answered = switch (kindOf(target.typed(), inner)) {
            case READ ->
                (InterceptRules.concerns(inner, session) && handler.read(bound.get(), target.typed(), false))
                        || relay.forwardChecked(() -> context.run(sql.text()), inner, context, sink);
            case WRITE -> handler.write(bound.get(), target.typed(), () -> context.run(sql.text()));
            case DEFINITION -> handler.define(ddl, bound.get(), target.typed());
            case OTHER -> false;
        };
        if (!answered) {
            // What the statement changes counts as changed by this EXECUTE.
            decision.summary().absorb(inner.summary());
        }
        return answered;
    }
}
