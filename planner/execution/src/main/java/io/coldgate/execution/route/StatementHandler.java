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
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Ddl.TableChange;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers one statement that the gateway has something to do for, on the client's session. */
final class StatementHandler {
    private final ServerContext server;
    private final SessionTracker session;
    private final RoutingDecision decision;
    private final StatementSummary summary;
    private final CatalogSnapshot catalog;
    private final StatementContext context;
    private final ResultSink client;
    private @Nullable MergeTemplate template;

    StatementHandler(
            ServerContext server,
            SessionTracker session,
            RoutingDecision decision,
            StatementContext context,
            ResultSink client) {
        this.server = server;
        this.session = session;
        this.decision = decision;
        this.summary = decision.summary();
        this.catalog = decision.catalog();
        this.context = context;
        this.client = client;
    }

    /** Each method here returns false, having sent nothing, if the statement is for MySQL alone. */
    boolean define(DdlContext ddl, Statement sql, String typed) {
        boolean answered = true;
        try {
            answered = new DdlExecutor(ddl, server::queryRunner, context, catalog)
                    .run(sql, typed, decision, countingArchivedRows(sql));
            return answered;
        } finally {
            if (answered) {
                session.ran(summary, catalog, context.backend().status());
                session.setLast(LastStatementStatus.RELAYED);
            }
        }
    }

    private ResultSink countingArchivedRows(Statement sql) {
        ArchiveHandle archive = sql.root() instanceof TableChange change
                ? catalog.archived(change.table().in(decision.schema()))
                : null;
        return archive == null
                ? client
                : new AlterRowCountSink(
                        client,
                        () -> server.readContext()
                                .shard()
                                .server()
                                .call(db -> TableStatus.read(db, archive.table()))
                                .archivedRows());
    }

    /** @param asSent runs the client's own statement */
    boolean write(Statement sql, String typed, Supplier<Reply> asSent) {
        requireSameSession(sql, typed);
        Edits numbers = session.diagnostics().counters(summary).fillInConstants(sql);
        // Every query that the write path derives from the statement must have the numbers too.
        Statement filled = numbers.apply();
        Supplier<Reply> run = numbers.touch(sql.all())
                ? () -> context.answer(filled.text(filled.all()))
                : () -> context.backend().answer(asSent);
        context.setEpochsBeforeTransaction(session.epochsBeforeTransaction());
        WriteExecutor.Outcome outcome;
        try {
            outcome = new WriteExecutor(server.readContext(), context, catalog, filled)
                    .run(typed, run, session.maybeForcedId(), client);
            if (outcome == null && numbers.touch(sql.all())) {
                context.forward(filled.text(filled.all()), client);
                ran("function");
                return true;
            }
        } catch (SqlError | ColdgateException e) {
            ran("error");
            throw e;
        }
        if (outcome != null) {
            ran("write");
            session.wrote(outcome, context.backend().status());
        }
        return outcome != null;
    }

    private void ran(String path) {
        session.ran(summary, catalog, context.backend().status());
        session.setLast(new LastStatementStatus(path, context.stats()));
    }

    boolean read(Statement sql, String typed, boolean explain) {
        RdsTopologyCheck.requireNoAddresses(decision, typed, context);
        boolean reaches = summary.watched().stream()
                .flatMap(name -> Stream.ofNullable(name.in(decision.schema())))
                .anyMatch(name -> catalog.reached(name) != null);
        if (!reaches && !InterceptRules.isRewritten(summary, catalog, decision.schema(), session)) {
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
        session.setLast(new LastStatementStatus("error", context.stats()));
        if (reaches || BuiltinRewriter.isUsedBy(summary)) {
            AuroraReadIsolation.requireSnapshot(context);
            // A change to a table gives it a new Archive.
            for (ArchiveHandle archive : session.written().stream()
                    .flatMap(earlier -> Stream.ofNullable(catalog.archived(earlier.name())))
                    .distinct()
                    .toList()) {
                context.setSuperseded(
                        archive.table().id(), new SupersededRows(server.readContext(), context, archive).find());
            }
        }
        QueryRunner.Outcome outcome = server.queryRunner(context, catalog)
                .run(
                        query,
                        explain ? query.text(query.all()) : typed,
                        explain,
                        session.diagnostics().counters(summary),
                        client);
        if (outcome != null) {
            ran(outcome.path());
            session.diagnostics().read(outcome.path(), outcome.foundRows(), context.warnings());
            template = session.diagnostics().warnedOfSyntax() ? null : outcome.template();
        }
        return outcome != null;
    }

    /** After {@link #read} of the client's own text, lets the next statement like it skip the planning. */
    void remember(String typed) {
        if (template != null
                && summary.rest() < 0
                && server.readContext().uses(Optimisation.REPEATS)
                && summary.tablesAndCalls().noneMatch(name -> catalog.isStoredFunction(name.name()))) {
            session.planCache().remember(typed, context.binary(), context.state(), decision, template);
        }
    }

    private boolean readScoped(Statement sql, String typed) {
        int end = sql.find(sql.all(), Set.of("FOR"));
        Span query = new Span(end + 1, sql.all().to());
        if (sql.has(new Span(0, end), Set.of("SQL_MODE"))) {
            throw Refusal.SESSION_SETTING.of("SET STATEMENT sql_mode");
        }
        context.describe(typed);
        try (StatementContext scoped = context.with(sql.list(new Span(2, end)).stream()
                .collect(Collectors.toMap(
                        setting -> sql.get(setting.from()).text(),
                        setting -> sql.text(new Span(setting.from() + 2, setting.to())))))) {
            return new StatementHandler(server, session, decision, scoped, client)
                    .read(new Statement(sql.text(query), sql.dialect()), sql.typed(query), false);
        }
    }

    /** The gateway prepares the statement anew, so the session must still read it as it did then. */
    private void requireSameSession(Statement sql, String typed) {
        boolean otherSchema = !Objects.equals(decision.schema(), context.state().schema())
                && summary.tablesAndCalls()
                        .anyMatch(name -> name.schema() == null
                                && (summary.tables().contains(name) || catalog.isStoredFunction(name.name())));
        boolean otherEscapes =
                summary.dialect().backslashEscapes() != sql.dialect().backslashEscapes() && typed.contains("\\");
        if (otherSchema
                || otherEscapes
                || (summary.dependsOnDialect() && !summary.dialect().lexesAs(sql.dialect()))) {
            throw Refusal.PREPARED_ELSEWHERE.of();
        }
    }
}
