package io.coldgate.execution.route;

import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.ddl.DdlContext;
import io.coldgate.execution.ddl.DependentObjectDdl;
import io.coldgate.execution.fence.FencedSession;
import io.coldgate.execution.fence.ReplicaReadCheck;
import io.coldgate.execution.fence.ReplicaSnapshotCheck;
import io.coldgate.execution.fence.SessionRegistration;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionState;
import io.coldgate.plan.summary.StatementSummary;
import io.coldgate.plan.summary.StatementSummary.Name;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a closer look at what {@link Router#screen} held back, and sends each statement its way. May block. */
public final class Dispatcher {
    private static final Set<String> EXPLAINS = Keywords.of("EXPLAIN DESCRIBE DESC");

    /** A migration changes a table many times in a row. */
    private static final int MAX_ATTEMPTS = 20;

    private final ServerContext engine;
    private final SessionTracker session;
    private final FencedSession relayed;
    private final SessionRegistration enrolment;
    private final SqlPreparedStatements named = new SqlPreparedStatements();
    private final OpenHandlers handlers = new OpenHandlers();
    private final DdlContext ddl;
    private final InsertFastPath inserts;
    private final ReplicaSnapshotCheck snapshot;

    Dispatcher(ServerContext engine, SessionTracker session, FencedSession relayed, SessionRegistration enrolment) {
        this.relayed = relayed;
        this.enrolment = enrolment;
        this.engine = engine;
        this.session = session;
        this.snapshot = new ReplicaSnapshotCheck(engine.keeper());
        this.inserts = new InsertFastPath(engine.reading(), session);
        this.ddl = new DdlContext(engine.reading().shard(), engine.keeper(), relayed);
    }

    InsertFastPath inserts() {
        return inserts;
    }

    ReplicaSnapshotCheck snapshot() {
        return snapshot;
    }

    /** Whether the gateway may have something to do for the statement. Never blocks. */
    boolean concerns(StatementSummary mentions, CatalogSnapshot knowledge, @Nullable String schema) {
        return !mentions.watched().isEmpty()
                || (mentions.shifting() && !knowledge.archived().isEmpty())
                || mentions.has("PREPARE")
                || mentions.has("EXECUTE")
                || mentions.usesHandler()
                || (mentions.verb().equals("SHOW") && mentions.has("STATUS") && mentions.has("LIKE"))
                || (!knowledge.catalog().isEmpty() && (mentions.listsTables() || mentions.dropsSchema()))
                || isRewritten(mentions, knowledge, schema, session);
    }

    static boolean isRewritten(
            StatementSummary mentions, CatalogSnapshot knowledge, @Nullable String schema, SessionTracker session) {
        for (StatementSummary.Name table : mentions.tables()) {
            if (!knowledge.catalog().isEmpty() && BuiltinRewriter.isListing(table.in(schema))) {
                return true;
            }
        }
        return BuiltinRewriter.isUsedBy(mentions) || session.diagnostics().concerns(mentions, knowledge);
    }

    Router.Preparation prepare(String sql, Backend backend) {
        CatalogSnapshot knowledge = engine.keeper().last();
        SessionState state = session.state(backend);
        StatementSummary mentions = new StatementSummary(sql, state.dialect(), knowledge, true);
        try (StatementContext execution = new StatementContext(backend, state, null, false)) {
            boolean standsIn = BuiltinRewriter.isUsedBy(mentions)
                    && new StatementClassifier(sql, mentions, knowledge, state.schema()).isRead();
            String prepared = standsIn
                    ? engine.queryRunner(execution, knowledge).standIn(new Statement(sql, state.dialect()))
                    : sql;
            return new Router.Preparation(prepared, new RoutingDecision(mentions, knowledge, state.schema(), false));
        }
    }

    @Nullable
    RoutingDecision answer(ClientRequest request, Backend backend, ResultSink client) {
        RoutingDecision whole = survey(request, true, backend, relayed::begin);
        if (!concerns(whole.mentions(), whole.knowledge(), whole.schema())) {
            return whole;
        }
        // Without multi-statements the server will find one compound statement, or a syntax error.
        if (whole.mentions().rest() < 0 || request.parameters() != null || !backend.multiStatements()) {
            return routeAfresh(request, whole, backend, client);
        }
        runEach(request.sql(), backend, client);
        return null;
    }

    /** Runs several statements one at a time, since each can change what the next one means. */
    private void runEach(String script, Backend backend, ResultSink client) {
        for (String rest = script; !rest.isEmpty(); ) {
            RoutingDecision passage = survey(ClientRequest.of(rest), false, backend, relayed::begin);
            boolean compound = passage.mentions().compound();
            int end = passage.mentions().rest() < 0 || compound
                    ? rest.length()
                    : passage.mentions().rest();
            ClientRequest request = ClientRequest.of(rest.substring(0, end));
            passage = survey(request, true, backend, relayed::begin);
            rest = rest.substring(end);
            int more = rest.isEmpty() ? 0 : Completion.MORE_RESULTS;
            ResultSink sink = new ResultSink.Forwarding(client) {
                @Override
                public void end(Completion completion) {
                    super.end(completion.withStatus(completion.status() | more));
                }
            };
            if (passage.mentions().has("LOAD") && passage.mentions().has("LOCAL")) {
                throw Refusal.SYNTAX.of("; LOAD DATA LOCAL");
            }
            RoutingDecision left = routeAfresh(request, passage, backend, sink);
            if (left != null) {
                forwardAlone(request.sql(), left, backend, sink);
            }
        }
    }

    /** Null once it has answered. Starts again if a table turns out to have changed since the gateway last looked. */
    private @Nullable RoutingDecision routeAfresh(
            ClientRequest request, RoutingDecision first, Backend backend, ResultSink client) {
        AtomicBoolean started = new AtomicBoolean();
        ResultSink watched = new ResultSink.Forwarding(client) {
            @Override
            public void columns(List<ResultColumn> columns) {
                started.set(true);
                super.columns(columns);
            }
        };
        RoutingDecision passage = first;
        for (int attempt = 1; ; attempt++) {
            try {
                RoutingDecision tried = passage;
                boolean answered = session.diagnostics()
                        .follow(
                                request,
                                tried,
                                backend,
                                watched,
                                followed -> concerns(tried.mentions(), tried.knowledge(), tried.schema())
                                        && StatementAttempt.run(
                                                tried,
                                                backend,
                                                followed,
                                                sink -> route(request, tried, backend, sink)));
                return answered ? null : passage;
            } catch (StaleCatalogException e) {
                if (started.get() || attempt == MAX_ATTEMPTS) {
                    throw Refusal.UNSTABLE.of(e.getMessage());
                }
                engine.keeper().refresh();
                passage = survey(request, true, backend, relayed::begin);
            }
        }
    }

    /** The server is told to take one statement only, so that nothing can follow a routine's body unseen. */
    private void forwardAlone(String sql, RoutingDecision passage, Backend backend, ResultSink sink) {
        boolean succeeded = false;
        boolean restrict = passage.mentions().rest() >= 0 && backend.multiStatements();
        if (restrict) {
            backend.setMultiStatements(false);
        }
        try (Reply reply = backend.query(sql)) {
            StatementContext.forward(reply, sink);
            succeeded = true;
        } finally {
            relayed(passage, succeeded, backend.status());
            if (restrict) {
                backend.setMultiStatements(true);
            }
        }
    }

    /**
     * Lexes the statement under the session's real dialect, with knowledge that covers every name in it.
     *
     * @param begin is told what the statement is routed by, before it can reach the server
     */
    private RoutingDecision survey(
            ClientRequest request, boolean whole, Backend backend, BiConsumer<String, RoutingDecision> begin) {
        CatalogCache keeper = engine.keeper();
        CatalogSnapshot stale = keeper.last();
        ClientRequest.Origin origin = request.origin();
        StatementSummary mentions = new StatementSummary(
                request.sql(), origin != null ? origin.dialect() : session.dialect(backend.status()), stale, whole);
        boolean nameless = mentions.tablesAndCalls().findAny().isEmpty() && !concerns(mentions, stale, null);
        if (nameless
                && !mentions.dependsOnDialect()
                && Set.of("BEGIN", "START", "COMMIT", "ROLLBACK", "SET", "SELECT", "SHOW")
                        .contains(mentions.verb())
                && mentions.rest() < 0) {
            // A client must be able to end its transaction while the catalog cannot be read.
            return new RoutingDecision(mentions, stale, null, false);
        }
        enrolment.requireTrust(mentions);
        if (!enrolment.isMarked()) {
            return new RoutingDecision(mentions, stale, null, false);
        }
        if (origin == null && (!session.schemaKnown() || (mentions.dependsOnDialect() && !session.dialectKnown()))) {
            mentions =
                    new StatementSummary(request.sql(), session.state(backend).dialect(), stale, whole);
        }
        String schema = origin != null ? origin.schema() : session.schema();
        boolean several = mentions.rest() >= 0 && mentions.has("USE");
        keeper.lookups().confirm(backend);
        Set<String> unknown = mentions.tablesAndCalls()
                .filter(name -> several
                        || Optional.ofNullable(name.in(schema))
                                .filter(full -> !keeper.checked().contains(full))
                                .isPresent())
                .map(Name::name)
                .collect(Collectors.toSet());
        CatalogSnapshot knowledge = keeper.lookups()
                .cover(
                        mentions.tablesAndCalls()
                                .flatMap(name -> Stream.ofNullable(name.in(schema)))
                                .toList(),
                        unknown,
                        backend);
        while (true) {
            RoutingDecision passage = new RoutingDecision(
                    knowledge.equals(stale)
                            ? mentions
                            : new StatementSummary(request.sql(), mentions.dialect(), knowledge, whole),
                    knowledge,
                    schema,
                    !several);
            begin.accept(request.sql(), passage);
            if (knowledge.equals(keeper.last())) {
                snapshot.follow(backend.status());
                snapshot.require(request.sql(), passage);
                return passage;
            }
            knowledge = keeper.last();
        }
    }

    void relayed(RoutingDecision passage, boolean succeeded, int status) {
        ArchiveHandle inserted = inserts.release();
        snapshot.follow(status);
        session.ran(passage.mentions(), passage.knowledge(), status);
        if (inserted != null && (status & Completion.IN_TRANSACTION) != 0) {
            session.written().add(inserted);
        }
        if (!passage.mentions().verb().equals("SHOW")) {
            session.setLast(LastStatementStatus.RELAYED);
        }
        for (Name call :
                passage.mentions().verb().equals("CALL") ? passage.mentions().calls() : Set.<Name>of()) {
            // An acknowledged procedure may have truncated a table, or dropped a partition.
            if (Optional.ofNullable(call.in(passage.schema()))
                    .filter(passage.knowledge()::runsDynamicSql)
                    .isPresent()) {
                engine.keeper().doubt();
            }
        }
        if (succeeded) {
            learnNames(passage);
        }
    }

    /** A name that worked exists, or is the server's own; one that failed may yet become a view. */
    private void learnNames(RoutingDecision passage) {
        if (passage.learnsNames()
                && !Set.of("DROP", "CREATE", "RENAME")
                        .contains(passage.mentions().verb())) {
            passage.mentions()
                    .tablesAndCalls()
                    .flatMap(name -> Stream.ofNullable(name.in(passage.schema())))
                    .forEach(engine.keeper().checked()::add);
        }
    }

    /** Returns false, having sent nothing, if the statement is for MySQL alone. */
    private boolean route(ClientRequest request, RoutingDecision passage, Backend backend, ResultSink client) {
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
                forwardAlone(request.sql(), passage, backend, client);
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
            StatementHandler answering = new StatementHandler(engine, session, passage, execution, sink);
            boolean answered = switch (kind) {
                case READ ->
                    answering.read(sql, request.sql(), explain)
                            || forwardChecked(() -> execution.runAsSent(request.sql()), passage, execution, sink);
                case WRITE -> answering.write(sql, request.sql(), () -> execution.runAsSent(request.sql()));
                case DEFINITION -> answering.define(ddl, sql, request.sql());
                case OTHER ->
                    byName
                            ? named(sql, passage, execution, client)
                            : mentions.verb().equals("LOCK")
                                    ? ShowAndLockTables.lockTables(sql, passage, execution, client)
                                    : show(sql, pattern, execution, client);
            };
            if (answered) {
                learnNames(passage);
                answering.remember(request.sql());
            }
            return answered;
        }
    }

    /** Returns false, having sent nothing, unless the read is a {@link ReplicaReadCheck}. */
    private boolean forwardChecked(
            Supplier<Reply> run, RoutingDecision passage, StatementContext execution, ResultSink sink) {
        if (!(sink instanceof ReplicaReadCheck)) {
            return false;
        }
        boolean succeeded = false;
        try (Reply reply = run.get()) {
            StatementContext.forward(reply, sink);
            succeeded = true;
        } finally {
            relayed(passage, succeeded, execution.backend().status());
        }
        return true;
    }

    private StatementClassifier.Kind kindOf(String sql, RoutingDecision passage) {
        StatementClassifier rules =
                new StatementClassifier(sql, passage.mentions(), passage.knowledge(), passage.schema());
        StatementClassifier.Kind kind = rules.check(session.maybeForcedId());
        return rules.isWrite() && session.diagnostics().needsFillIn(passage.mentions())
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
        RoutingDecision inner = survey(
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
        StatementHandler answering = new StatementHandler(engine, session, inner, execution, sink);
        Supplier<Statement> bound =
                () -> new Statement(SqlPreparedStatements.bind(target, sql, execution), sql.dialect());
        boolean answered = switch (kindOf(target.typed(), inner)) {
            case READ ->
                (concerns(inner.mentions(), inner.knowledge(), inner.schema())
                                && answering.read(bound.get(), target.typed(), false))
                        || forwardChecked(() -> execution.run(sql.text(sql.all())), inner, execution, sink);
            case WRITE -> answering.write(bound.get(), target.typed(), () -> execution.run(sql.text(sql.all())));
            case DEFINITION -> answering.define(ddl, bound.get(), target.typed());
            case OTHER -> false;
        };
        if (!answered) {
            // What the statement changes counts as changed by this EXECUTE.
            passage.mentions().absorb(inner.mentions());
        }
        return answered;
    }
}
