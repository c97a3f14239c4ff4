package io.coldgate.execution.route;

import io.coldgate.archive.catalog.TableStatus;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.ddl.AlterRowCountSink;
import io.coldgate.execution.ddl.DdlContext;
import io.coldgate.execution.ddl.DdlExecutor;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.merge.MergeTemplate;
import io.coldgate.execution.query.QueryRunner;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.write.SupersededRows;
import io.coldgate.execution.write.WriteExecutor;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.summary.StatementSummary;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers one statement that the gateway has something to do for, on the client's session. */
final class StatementHandler {
    private final ServerContext engine;
    private final SessionTracker session;
    private final RoutingDecision passage;
    private final StatementSummary mentions;
    private final CatalogSnapshot knowledge;
    private final StatementContext execution;
    private final ResultSink client;
    private @Nullable MergeTemplate template;

    StatementHandler(
            ServerContext engine,
            SessionTracker session,
            RoutingDecision passage,
            StatementContext execution,
            ResultSink client) {
        this.engine = engine;
        this.session = session;
        this.passage = passage;
        this.mentions = passage.summary();
        this.knowledge = passage.catalog();
        this.execution = execution;
        this.client = client;
    }

    /** Each method here returns false, having sent nothing, if the statement is for MySQL alone. */
    boolean define(DdlContext ddl, Statement sql, String typed) {
        boolean answered = true;
        try {
            answered = new DdlExecutor(ddl, engine::queryRunner, execution, knowledge)
                    .run(sql, typed, passage, countingArchivedRows(sql));
            return answered;
        } finally {
            if (answered) {
                session.ran(mentions, knowledge, execution.backend().status());
                session.setLast(LastStatementStatus.RELAYED);
            }
        }
    }

    private ResultSink countingArchivedRows(Statement sql) {
        int name = sql.find(sql.all(), Set.of(sql.is(0, "ALTER") ? "TABLE" : "ON")) + 1;
        ArchiveHandle archive = knowledge.archived((sql.is(name + 1, ".")
                        ? new StatementSummary.Name(sql.name(name), sql.name(name + 2))
                        : new StatementSummary.Name(null, sql.name(name)))
                .in(passage.schema()));
        return archive == null
                ? client
                : new AlterRowCountSink(
                        client,
                        () -> engine.readContext()
                                .shard()
                                .server()
                                .call(db -> TableStatus.read(db, archive.table()))
                                .archivedRows());
    }

    /** @param asSent runs the client's own statement */
    boolean write(Statement sql, String typed, Supplier<Reply> asSent) {
        requireSameSession(sql, typed);
        Edits numbers = session.diagnostics().counters(mentions).fillInConstants(sql);
        // Every query that the write path derives from the statement must have the numbers too.
        Statement filled = numbers.apply();
        Supplier<Reply> run = numbers.touch(sql.all())
                ? () -> execution.answer(filled.text(filled.all()))
                : () -> execution.backend().answer(asSent);
        execution.setEpochsBeforeTransaction(session.epochsBeforeTransaction());
        WriteExecutor.Outcome outcome;
        try {
            outcome = new WriteExecutor(engine.readContext(), execution, knowledge, filled)
                    .run(typed, run, session.maybeForcedId(), client);
            if (outcome == null && numbers.touch(sql.all())) {
                execution.forward(filled.text(filled.all()), client);
                ran("function");
                return true;
            }
        } catch (SqlError | ColdgateException e) {
            ran("error");
            throw e;
        }
        if (outcome != null) {
            ran("write");
            session.wrote(outcome, execution.backend().status());
        }
        return outcome != null;
    }

    private void ran(String path) {
        session.ran(mentions, knowledge, execution.backend().status());
        session.setLast(new LastStatementStatus(path, execution.stats()));
    }

    boolean read(Statement sql, String typed, boolean explain) {
        RdsTopologyCheck.requireNoAddresses(passage, typed, execution);
        boolean reaches = mentions.watched().stream()
                .flatMap(name -> Stream.ofNullable(name.in(passage.schema())))
                .anyMatch(name -> knowledge.reached(name) != null);
        if (!reaches && !InterceptRules.isRewritten(mentions, knowledge, passage.schema(), session)) {
            return false;
        }
        requireSameSession(sql, typed);
        if (sql.is(0, "SET") && sql.is(1, "STATEMENT")) {
            return readScoped(sql, typed);
        }
        Statement query = sql;
        if (explain) {
            int start = sql.find(sql.all(), Set.of("SELECT", "WITH", "("));
            if (sql.has(new Span(0, start), Set.of("ANALYZE", "INTO"))) {
                throw Refusal.SYNTAX.of(sql.text(new Span(0, start)));
            }
            query = new Statement(sql.text(new Span(start, sql.all().to())), sql.dialect());
        }
        session.setLast(new LastStatementStatus("error", execution.stats()));
        if (reaches || BuiltinRewriter.isUsedBy(mentions)) {
            AuroraReadIsolation.requireSnapshot(execution);
            // A change to a table gives it a new Archive.
            for (ArchiveHandle archive : session.written().stream()
                    .flatMap(earlier -> Stream.ofNullable(knowledge.archived(earlier.name())))
                    .distinct()
                    .toList()) {
                execution.setSuperseded(
                        archive.table().id(), new SupersededRows(engine.readContext(), execution, archive).find());
            }
        }
        QueryRunner.Outcome outcome = engine.queryRunner(execution, knowledge)
                .run(
                        query,
                        explain ? query.text(query.all()) : typed,
                        explain,
                        session.diagnostics().counters(mentions),
                        client);
        if (outcome != null) {
            ran(outcome.path());
            session.diagnostics().read(outcome.path(), outcome.foundRows(), execution.warnings());
            template = session.diagnostics().warnedOfSyntax() ? null : outcome.template();
        }
        return outcome != null;
    }

    /** After {@link #read} of the client's own text, lets the next statement like it skip the planning. */
    void remember(String typed) {
        if (template != null
                && mentions.rest() < 0
                && engine.readContext().uses(Optimisation.REPEATS)
                && mentions.tablesAndCalls().noneMatch(name -> knowledge.isStoredFunction(name.name()))) {
            session.planCache().remember(typed, execution.binary(), execution.state(), passage, template);
        }
    }

    private boolean readScoped(Statement sql, String typed) {
        int end = sql.find(sql.all(), Set.of("FOR"));
        Span query = new Span(end + 1, sql.all().to());
        if (sql.has(new Span(0, end), Set.of("SQL_MODE"))) {
            throw Refusal.SESSION_SETTING.of("SET STATEMENT sql_mode");
        }
        execution.describe(typed);
        try (StatementContext scoped = execution.with(sql.list(new Span(2, end)).stream()
                .collect(Collectors.toMap(
                        setting -> sql.get(setting.from()).text(),
                        setting -> sql.text(new Span(setting.from() + 2, setting.to())))))) {
            return new StatementHandler(engine, session, passage, scoped, client)
                    .read(new Statement(sql.text(query), sql.dialect()), sql.typed(query), false);
        }
    }

    /** The gateway prepares the statement anew, so the session must still read it as it did then. */
    private void requireSameSession(Statement sql, String typed) {
        boolean otherSchema = !Objects.equals(
                        passage.schema(), execution.state().schema())
                && mentions.tablesAndCalls()
                        .anyMatch(name -> name.schema() == null
                                && (mentions.tables().contains(name) || knowledge.isStoredFunction(name.name())));
        boolean otherEscapes =
                mentions.dialect().backslashEscapes() != sql.dialect().backslashEscapes() && typed.contains("\\");
        if (otherSchema
                || otherEscapes
                || (mentions.dependsOnDialect() && !mentions.dialect().lexesAs(sql.dialect()))) {
            throw Refusal.PREPARED_ELSEWHERE.of();
        }
    }
}
