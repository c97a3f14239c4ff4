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
import io.coldgate.plan.summary.StatementSummary;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.text.Statement;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Classifies one statement, and hands it to the read, write or DDL path. May block. */
final class PathSelector {
    private static final Set<String> EXPLAINS = Keywords.of("EXPLAIN DESCRIBE DESC");

    private final SqlPreparedStatements named = new SqlPreparedStatements();

    private final OpenHandlers handlers = new OpenHandlers();
    private final ServerContext engine;
    private final SessionTracker session;
    private final StatementResolver resolver;
    private final StatementRelay relay;
    private final InsertFastPath inserts;
    private final DdlContext ddl;

    PathSelector(
            ServerContext engine,
            SessionTracker session,
            StatementResolver resolver,
            StatementRelay relay,
            InsertFastPath inserts,
            DdlContext ddl) {
        this.engine = engine;
        this.session = session;
        this.resolver = resolver;
        this.relay = relay;
        this.inserts = inserts;
        this.ddl = ddl;
    }

    /** Returns false, having sent nothing, if the statement is for MySQL alone. */
    boolean route(ClientRequest request, RoutingDecision passage, Backend backend, ResultSink client) {
        StatementSummary mentions = passage.mentions();
        boolean explain = EXPLAINS.contains(mentions.verb()) && mentions.has("SELECT") && !mentions.writes();
        StatementClassifier.Kind kind = explain ? StatementClassifier.Kind.READ : kindOf(request.sql(), passage);
        handlers.follow(request.sql(), passage);
        Set<BlockedName> held = DependentObjectDdl.isPossible(mentions, passage.knowledge())
                ? DependentObjectDdl.namesOf(
                        new Statement(request.sql(), mentions.dialect()), passage.knowledge(), passage.schema())
                : Set.of();
        if (held.isEmpty()) {
            return route(request, passage, kind, explain, backend, client);
        }
        if (!Objects.equals(passage.schema(), session.state(backend).schema())) {
            throw Refusal.PREPARED_ELSEWHERE.of();
        }
        DependentObjectDdl.run(ddl, held, backend, () -> {
            if (!route(request, passage, kind, explain, backend, client)) {
                relay.forwardAlone(request.sql(), passage, backend, client);
            }
        });
        return true;
    }

    private boolean route(
            ClientRequest request,
            RoutingDecision passage,
            StatementClassifier.Kind kind,
            boolean explain,
            Backend backend,
            ResultSink client) {
        StatementSummary mentions = passage.mentions();
        boolean byName = StatementClassifier.NAMED.contains(mentions.verb())
                && (mentions.has("PREPARE") || mentions.has("EXECUTE"));
        String pattern = mentions.verb().equals("SHOW")
                ? LastStatementStatus.patternOf(new Statement(request.sql(), mentions.dialect()))
                : null;
        if (kind == StatementClassifier.Kind.OTHER
                && !byName
                && pattern == null
                && !mentions.listsTables()
                && !mentions.verb().equals("LOCK")) {
            return false;
        }
        SessionState state = session.state(backend);
        if (kind == StatementClassifier.Kind.WRITE && inserts.clear(request, passage)) {
            return false;
        }
        Statement sql = new Statement(request.sql(), state.dialect());
        try (StatementContext execution = new StatementContext(
                backend,
                state,
                request.parameters() == null ? null : request.parameters().get(),
                session.maybeUncommitted())) {
            if (session.maybeLowered()) {
                execution.doubtIsolation();
            }
            ResultSink sink = kind == StatementClassifier.Kind.READ
                    ? ReplicaReadCheck.checking(engine.keeper(), passage, client)
                    : client;
            StatementHandler handler = new StatementHandler(engine, session, passage, execution, sink);
            boolean answered = switch (kind) {
                case READ ->
                    handler.read(sql, request.sql(), explain)
                            || relay.forwardChecked(() -> execution.runAsSent(request.sql()), passage, execution, sink);
                case WRITE -> handler.write(sql, request.sql(), () -> execution.runAsSent(request.sql()));
                case DEFINITION -> handler.define(ddl, sql, request.sql());
                case OTHER ->
                    byName
                            ? named(sql, passage, execution, client)
                            : mentions.verb().equals("LOCK")
                                    ? ShowAndLockTables.lockTables(sql, passage, execution, client)
                                    : show(sql, pattern, execution, client);
            };
            if (answered) {
                resolver.learnNames(passage);
                handler.remember(request.sql());
            }
            return answered;
        }
    }

    private StatementClassifier.Kind kindOf(String sql, RoutingDecision passage) {
        StatementClassifier classifier =
                new StatementClassifier(sql, passage.mentions(), passage.knowledge(), passage.schema());
        StatementClassifier.Kind kind = classifier.check(session.maybeForcedId());
        return classifier.isWrite() && session.diagnostics().needsFillIn(passage.mentions())
                ? StatementClassifier.Kind.WRITE
                : kind;
    }

    private boolean show(Statement sql, @Nullable String pattern, StatementContext execution, ResultSink client) {
        if (pattern == null) {
            ShowAndLockTables.show(sql, execution, client);
        } else {
            execution.forward(session.last().select(execution, pattern), client);
        }
        return true;
    }

    private boolean named(Statement sql, RoutingDecision passage, StatementContext execution, ResultSink client) {
        if (sql.has(sql.all(), Set.of("SELECT"))) {
            throw Refusal.SYNTAX.of(sql.name(0) + " with a subquery");
        }
        if (sql.is(0, "PREPARE")) {
            named.prepare(sql, execution);
        } else if (sql.is(1, "PREPARE")) {
            named.deallocate(sql);
        }
        SqlPreparedStatements.Named target = sql.is(0, "EXECUTE") ? named.find(sql, execution) : null;
        if (target == null) {
            return false;
        }
        RoutingDecision inner = resolver.resolve(
                new ClientRequest(target.typed(), null, target.origin()),
                true,
                execution.backend(),
                (text, routed) -> {});
        if (StatementClassifier.NAMED.contains(inner.mentions().verb())
                && (inner.mentions().has("PREPARE") || inner.mentions().has("EXECUTE"))) {
            throw Refusal.HIDDEN_SQL.of();
        }
        handlers.follow(target.typed(), inner);
        ResultSink sink = ReplicaReadCheck.checking(engine.keeper(), inner, client);
        StatementHandler handler = new StatementHandler(engine, session, inner, execution, sink);
        Supplier<Statement> bound =
                () -> new Statement(SqlPreparedStatements.bind(target, sql, execution), sql.dialect());
        boolean answered = switch (kindOf(target.typed(), inner)) {
            case READ ->
                (InterceptRules.concerns(inner, session) && handler.read(bound.get(), target.typed(), false))
                        || relay.forwardChecked(() -> execution.run(sql.text(sql.all())), inner, execution, sink);
            case WRITE -> handler.write(bound.get(), target.typed(), () -> execution.run(sql.text(sql.all())));
            case DEFINITION -> handler.define(ddl, bound.get(), target.typed());
            case OTHER -> false;
        };
        if (!answered) {
            // What the statement changes counts as changed by this EXECUTE.
            passage.mentions().absorb(inner.mentions());
        }
        return answered;
    }
}
