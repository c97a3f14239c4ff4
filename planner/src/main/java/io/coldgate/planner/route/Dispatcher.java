package io.coldgate.planner.route;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.coldgate.planner.function.Builtins;
import io.coldgate.planner.read.Outdated;
import io.coldgate.planner.route.Mentions.Name;
import io.coldgate.planner.session.Backend;
import io.coldgate.planner.session.Completion;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.Reply;
import io.coldgate.planner.session.ResultColumn;
import io.coldgate.planner.session.ResultSink;
import io.coldgate.planner.session.SessionState;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.storage.catalog.CatalogTables;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a closer look at what {@link Router#screen} held back, and sends each statement its way. May block. */
final class Dispatcher {
    private static final Set<String> EXPLAINS = Keywords.of("EXPLAIN DESCRIBE DESC");

    /** A migration changes a table many times in a row. */
    private static final int MAX_ATTEMPTS = 20;

    private final Engine engine;
    private final SessionTracker session;
    private final NamedStatements named = new NamedStatements();
    private LastStatement last = LastStatement.RELAYED;

    Dispatcher(Engine engine, SessionTracker session) {
        this.engine = engine;
        this.session = session;
    }

    static boolean usesBuiltins(Mentions mentions) {
        return mentions.calls.stream().anyMatch(call -> call.schema() == null && Builtins.isFunction(call.name()))
                || mentions.tables.stream().anyMatch(table -> Builtins.isStatusTable(table.schema(), table.name()));
    }

    /** Whether the gateway may have something to do for the statement. Never blocks. */
    boolean concerns(Mentions mentions, Knowledge knowledge, @Nullable String schema) {
        return !mentions.watched.isEmpty()
                || (mentions.shifting && !knowledge.archived().isEmpty())
                || mentions.has("PREPARE")
                || mentions.has("EXECUTE")
                || (mentions.verb.equals("SHOW") && mentions.has("STATUS") && mentions.has("LIKE"))
                || (!knowledge.catalog().isEmpty() && (mentions.listsTables() || mentions.dropsSchema()))
                || isRewritten(mentions, knowledge, schema);
    }

    private boolean isRewritten(Mentions mentions, Knowledge knowledge, @Nullable String schema) {
        return usesBuiltins(mentions)
                || (session.foundRows() != null && mentions.calls("FOUND_ROWS"))
                || (!knowledge.catalog().isEmpty()
                        && mentions.tables.stream().anyMatch(table -> Builtins.isListing(table.in(schema))));
    }

    Router.Preparation prepare(String sql, Backend backend) {
        Knowledge knowledge = engine.keeper().require();
        SessionState state = session.state(backend);
        Mentions mentions = new Mentions(sql, state.dialect(), knowledge, true);
        try (Execution execution = new Execution(backend, state, null, false)) {
            boolean standsIn =
                    usesBuiltins(mentions) && new WriteRules(sql, mentions, knowledge, state.schema()).isRead();
            String prepared = standsIn
                    ? new QueryRunner(engine, execution, knowledge).standIn(new Statement(sql, state.dialect()))
                    : sql;
            return new Router.Preparation(prepared, new Passage(mentions, knowledge, state.schema(), false));
        }
    }

    /** @param claim is told the knowledge that the statement is routed by, before it can reach the server */
    @Nullable
    Passage answer(Request request, Backend backend, ResultSink client, Consumer<Knowledge> claim) {
        Passage whole = survey(request, true, backend, claim);
        if (!concerns(whole.mentions(), whole.knowledge(), whole.schema())) {
            return whole;
        }
        // Without multi-statements the server will find one compound statement, or a syntax error.
        if (whole.mentions().rest < 0 || request.parameters() != null || !backend.multiStatements()) {
            return routeAfresh(request, whole, backend, client, claim);
        }
        runEach(request.sql(), backend, client, claim);
        return null;
    }

    /** Runs several statements one at a time, since each can change what the next one means. */
    private void runEach(String script, Backend backend, ResultSink client, Consumer<Knowledge> claim) {
        for (String rest = script; !rest.isEmpty(); ) {
            Passage passage = survey(Request.of(rest), false, backend, claim);
            boolean compound = passage.mentions().compound();
            int end = passage.mentions().rest < 0 || compound ? rest.length() : passage.mentions().rest;
            Request request = Request.of(rest.substring(0, end));
            passage = survey(request, true, backend, claim);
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
            Passage left = routeAfresh(request, passage, backend, sink, claim);
            if (left != null) {
                forwardAlone(request.sql(), left, backend, sink);
            }
        }
    }

    /** Null once it has answered. Starts again if a table turns out to have changed since the gateway last looked. */
    private @Nullable Passage routeAfresh(
            Request request, Passage first, Backend backend, ResultSink client, Consumer<Knowledge> claim) {
        AtomicBoolean started = new AtomicBoolean();
        ResultSink watched = new ResultSink.Forwarding(client) {
            @Override
            public void columns(List<ResultColumn> columns) {
                started.set(true);
                super.columns(columns);
            }
        };
        Passage passage = first;
        for (int attempt = 1; ; attempt++) {
            try {
                Passage tried = passage;
                return concerns(passage.mentions(), passage.knowledge(), passage.schema())
                                && Attempt.run(
                                        passage, backend, watched, claim, sink -> route(request, tried, backend, sink))
                        ? null
                        : passage;
            } catch (Outdated e) {
                if (started.get() || attempt == MAX_ATTEMPTS) {
                    throw Refusal.UNSTABLE.of(e.getMessage());
                }
                engine.keeper().refresh();
                passage = survey(request, true, backend, claim);
            }
        }
    }

    /** The server is told to take one statement only, so that nothing can follow a routine's body unseen. */
    private void forwardAlone(String sql, Passage passage, Backend backend, ResultSink sink) {
        boolean succeeded = false;
        boolean restrict = passage.mentions().rest >= 0;
        if (restrict) {
            backend.setMultiStatements(false);
        }
        try (Reply reply = backend.query(sql)) {
            Execution.forward(reply, sink);
            succeeded = true;
        } finally {
            relayed(passage, succeeded, backend.status());
            if (restrict) {
                backend.setMultiStatements(true);
            }
        }
    }

    /** Lexes the statement under the session's real dialect, with knowledge that covers every name in it. */
    private Passage survey(Request request, boolean whole, Backend backend, Consumer<Knowledge> claim) {
        KnowledgeKeeper keeper = engine.keeper();
        Knowledge stale = keeper.last();
        Request.Origin origin = request.origin();
        Mentions mentions = new Mentions(
                request.sql(), origin != null ? origin.dialect() : session.dialect(backend.status()), stale, whole);
        boolean nameless = mentions.tablesAndCalls().findAny().isEmpty() && !concerns(mentions, stale, null);
        if (nameless
                && !mentions.dependsOnDialect
                && Set.of("COMMIT", "ROLLBACK", "SET", "SELECT", "SHOW").contains(mentions.verb)
                && mentions.rest < 0) {
            // A client must be able to end its transaction while the catalog cannot be read.
            return new Passage(mentions, stale, null, false);
        }
        if (origin == null && (!session.schemaKnown() || (mentions.dependsOnDialect && !session.dialectKnown()))) {
            mentions = new Mentions(request.sql(), session.state(backend).dialect(), stale, whole);
        }
        String schema = origin != null ? origin.schema() : session.schema();
        boolean several = mentions.rest >= 0 && mentions.has("USE");
        Set<String> unknown = mentions.tablesAndCalls()
                .filter(name -> several
                        || Optional.ofNullable(name.in(schema))
                                .filter(full -> !keeper.checked(full))
                                .isPresent())
                .map(Name::name)
                .collect(Collectors.toSet());
        Knowledge knowledge = keeper.requireCovering(
                mentions.tablesAndCalls()
                        .flatMap(name -> Stream.ofNullable(name.in(schema)))
                        .toList(),
                unknown);
        claim.accept(knowledge);
        while (!knowledge.equals(keeper.current())) {
            knowledge = keeper.require();
            claim.accept(knowledge);
        }
        return new Passage(
                knowledge.equals(stale) ? mentions : new Mentions(request.sql(), mentions.dialect, knowledge, whole),
                knowledge,
                schema,
                !several);
    }

    void relayed(Passage passage, boolean succeeded, int status) {
        session.ran(passage.mentions(), passage.knowledge(), status);
        if (!passage.mentions().verb.equals("SHOW")) {
            last = LastStatement.RELAYED;
        }
        if (succeeded) {
            learnNames(passage);
        }
    }

    /** A name that worked exists, or is the server's own; one that failed may yet become a view. */
    private void learnNames(Passage passage) {
        if (passage.learnsNames() && !Set.of("DROP", "CREATE", "RENAME").contains(passage.mentions().verb)) {
            passage.mentions()
                    .tablesAndCalls()
                    .flatMap(name -> Stream.ofNullable(name.in(passage.schema())))
                    .forEach(engine.keeper()::markChecked);
        }
    }

    /** Returns false, having sent nothing, if the statement is for MySQL alone. */
    private boolean route(Request request, Passage passage, Backend backend, ResultSink client) {
        Mentions mentions = passage.mentions();
        WriteRules rules = new WriteRules(request.sql(), mentions, passage.knowledge(), passage.schema());
        boolean explain = EXPLAINS.contains(mentions.verb) && mentions.has("SELECT") && !mentions.writes();
        if (!explain) {
            rules.check(session.maybeForcedId());
        }
        if (!explain
                && !rules.isRead()
                && !rules.isDefinition()
                && !Set.of("SHOW", "LOCK").contains(mentions.verb)
                && !(WriteRules.NAMED.contains(mentions.verb)
                        && (mentions.has("PREPARE") || mentions.has("EXECUTE")))) {
            return false;
        }
        if (mentions.verb.equals("SHOW")
                && LastStatement.patternOf(new Statement(request.sql(), mentions.dialect)) == null
                && !mentions.listsTables()) {
            return false;
        }
        SessionState state = session.state(backend);
        Statement sql = new Statement(request.sql(), state.dialect());
        try (Execution execution = new Execution(
                backend,
                state,
                request.parameters() == null ? null : request.parameters().get(),
                session.maybeUncommitted())) {
            if (rules.isDefinition()) {
                return define(sql, request.sql(), passage, execution, client);
            }
            boolean answered = switch (mentions.verb) {
                case "SHOW" -> show(sql, execution, client);
                case "LOCK" -> lockTables(sql, passage, execution, client);
                case "PREPARE", "EXECUTE", "DEALLOCATE", "DROP" -> named(sql, passage, execution, client);
                default -> read(sql, request.sql(), passage, explain, execution, client);
            };
            if (answered) {
                learnNames(passage);
            }
            return answered;
        }
    }

    private boolean define(Statement sql, String typed, Passage passage, Execution execution, ResultSink client) {
        boolean answered = true;
        try {
            answered = new Definitions(engine, execution, passage.knowledge()).run(sql, typed, passage, client);
            return answered;
        } finally {
            if (answered) {
                relayed(passage, false, execution.backend().status());
            }
        }
    }

    private boolean read(
            Statement sql, String typed, Passage passage, boolean explain, Execution execution, ResultSink client) {
        Mentions mentions = passage.mentions();
        Knowledge knowledge = passage.knowledge();
        boolean reaches = mentions.watched.stream()
                .flatMap(name -> Stream.ofNullable(name.in(passage.schema())))
                .anyMatch(name -> knowledge.reached(name) != null);
        if (!reaches && !isRewritten(mentions, knowledge, passage.schema())) {
            return false;
        }
        boolean otherSchema =
                !Objects.equals(passage.schema(), execution.state().schema())
                        && mentions.tablesAndCalls()
                                .anyMatch(name -> name.schema() == null
                                        && (mentions.tables.contains(name) || knowledge.isStoredFunction(name.name())));
        boolean otherEscapes =
                mentions.dialect.backslashEscapes() != sql.dialect().backslashEscapes() && typed.contains("\\");
        if (otherSchema || otherEscapes || (mentions.dependsOnDialect && !mentions.dialect.equals(sql.dialect()))) {
            throw Refusal.PREPARED_ELSEWHERE.of();
        }
        if (sql.is(0, "SET") && sql.is(1, "STATEMENT")) {
            int end = sql.find(sql.all(), Set.of("FOR"));
            Span query = new Span(end + 1, sql.all().to());
            if (sql.has(new Span(0, end), Set.of("SQL_MODE"))) {
                throw Refusal.SESSION_SETTING.of("SET STATEMENT sql_mode");
            }
            execution.describe(typed);
            try (Execution scoped = execution.with(sql.list(new Span(2, end)).stream()
                    .collect(Collectors.toMap(
                            setting -> sql.get(setting.from()).text(),
                            setting -> sql.text(new Span(setting.from() + 2, setting.to())))))) {
                return read(
                        new Statement(sql.text(query), sql.dialect()),
                        sql.typed(query),
                        passage,
                        false,
                        scoped,
                        client);
            }
        }
        Statement query = sql;
        if (explain) {
            int start = sql.find(sql.all(), Set.of("SELECT", "WITH", "("));
            if (sql.has(new Span(0, start), Set.of("ANALYZE", "INTO"))) {
                throw Refusal.SYNTAX.of(sql.text(new Span(0, start)));
            }
            query = new Statement(sql.text(new Span(start, sql.all().to())), sql.dialect());
        }
        last = new LastStatement("error", execution.stats());
        Long foundRows = mentions.calls("FOUND_ROWS") ? session.foundRows() : null;
        QueryRunner.Outcome outcome = new QueryRunner(engine, execution, knowledge)
                .run(query, explain ? query.text(query.all()) : typed, explain, foundRows, client);
        if (outcome != null) {
            session.ran(mentions, knowledge, execution.backend().status());
            session.setFoundRows(outcome.foundRows());
            last = new LastStatement(outcome.path(), execution.stats());
        }
        return outcome != null;
    }

    private boolean show(Statement sql, Execution execution, ResultSink client) {
        String pattern = LastStatement.patternOf(sql);
        execution.forward(
                pattern != null ? last.select(execution, pattern) : sql.text(sql.all()),
                pattern != null
                        ? client
                        : new ResultSink.Forwarding(client) {
                            @Override
                            public void row(byte[] @Nullable [] cells) {
                                byte[] name = cells[0];
                                if (name == null || !new String(name, ISO_8859_1).startsWith(CatalogTables.PREFIX)) {
                                    super.row(cells);
                                }
                            }
                        });
        return true;
    }

    /** A session that has locked tables can read no others, so an archived table's guard and tombstones are
     * locked with it. */
    private boolean lockTables(Statement sql, Passage passage, Execution execution, ResultSink client) {
        String guards = passage.mentions().watched.stream()
                .flatMap(name -> Stream.ofNullable(name.in(passage.schema())))
                .flatMap(name -> Stream.ofNullable(passage.knowledge().reached(name)))
                .map(archive -> sql.dialect()
                        .toRaw(archive.table().catalog(CatalogTables.GUARD) + " READ, "
                                + archive.table().catalog(CatalogTables.TOMBSTONES)
                                + (sql.has(sql.all(), Set.of("WRITE")) ? " WRITE, " : " READ, ")))
                .distinct()
                .collect(joining());
        if (!guards.isEmpty()) {
            execution.forward(
                    "LOCK TABLES " + guards + sql.text(new Span(2, sql.all().to())), client);
        }
        return !guards.isEmpty();
    }

    private boolean named(Statement sql, Passage passage, Execution execution, ResultSink client) {
        if (sql.has(sql.all(), Set.of("SELECT"))) {
            throw Refusal.SYNTAX.of(sql.name(0) + " with a subquery");
        }
        if (sql.is(0, "PREPARE")) {
            named.prepare(sql, execution);
        } else if (sql.is(1, "PREPARE")) {
            named.deallocate(sql);
        }
        NamedStatements.Named target = sql.is(0, "EXECUTE") ? named.find(sql, execution) : null;
        if (target == null) {
            return false;
        }
        Backend backend = execution.backend();
        Passage inner = survey(new Request(target.typed(), null, target.origin()), true, backend, unused -> {});
        WriteRules rules = new WriteRules(target.typed(), inner.mentions(), inner.knowledge(), inner.schema());
        if (WriteRules.NAMED.contains(inner.mentions().verb)
                && (inner.mentions().has("PREPARE") || inner.mentions().has("EXECUTE"))) {
            throw Refusal.HIDDEN_SQL.of();
        }
        rules.check(session.maybeForcedId());
        if (rules.isDefinition()
                && define(new Statement(target.typed(), sql.dialect()), target.typed(), inner, execution, client)) {
            return true;
        }
        if (rules.isRead()
                && concerns(inner.mentions(), inner.knowledge(), inner.schema())
                && read(
                        new Statement(NamedStatements.bind(target, sql, execution), sql.dialect()),
                        target.typed(),
                        inner,
                        false,
                        execution,
                        client)) {
            return true;
        }
        // What the statement changes counts as changed by this EXECUTE.
        passage.mentions().absorb(inner.mentions());
        return false;
    }
}
