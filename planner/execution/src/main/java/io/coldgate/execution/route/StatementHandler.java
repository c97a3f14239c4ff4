package io.coldgate.execution.route;

import io.coldgate.archive.catalog.TableStatus;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.ddl.AlterRowCountSink;
import io.coldgate.execution.ddl.DdlContext;
import io.coldgate.execution.ddl.DdlExecutor;
import io.coldgate.execution.function.BuiltinRewriter;
import io.coldgate.execution.merge.MergeRead;
import io.coldgate.execution.merge.MergeTemplate;
import io.coldgate.execution.query.QueryRunner;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.execution.session.HintedSettings;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.write.SupersededRows;
import io.coldgate.execution.write.WriteExecutor;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Ddl.TableChange;
import io.coldgate.sql.tree.SessionCommand.Explain;
import io.coldgate.sql.tree.SessionCommand.SetStatement;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;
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
    private boolean hintsApplied;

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
    boolean define(DdlContext ddl, Statement sql, RawSql typed) {
        boolean answered = true;
        try {
            answered = new DdlExecutor(ddl, server::queryRunner, context, catalog)
                    .run(sql, typed, decision, countingArchivedRows(sql));
            return answered;
        } finally {
            if (answered) {
                session.ran(summary, catalog, context.backend().status(), false, false);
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
    boolean write(Statement sql, RawSql typed, Supplier<Reply> asSent) {
        requireSameSession(sql, typed);
        if (hasHintsToApply()) {
            return underHints(sql, (handler, hinted) -> handler.write(hinted, typed, asSent));
        }
        Edits numbers = session.diagnostics().counters(summary).fillInConstants(sql);
        // Every query that the write path derives from the statement must have the numbers too.
        Statement filled = numbers.apply();
        Supplier<Reply> run = !numbers.isEmpty()
                ? () -> context.answer(filled.text())
                : () -> context.backend().answer(asSent);
        context.setEpochsBeforeTransaction(session.epochsBeforeTransaction());
        WriteExecutor.CompletedWrite outcome;
        try {
            outcome = new WriteExecutor(server.readContext(), context, catalog, filled)
                    .run(typed, run, session.maybeForcedId(), client);
            if (outcome == null && !numbers.isEmpty()) {
                context.forward(filled.text(), client);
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
        session.ran(summary, catalog, context.backend().status(), !path.equals("error"), false);
        session.setLast(new LastStatementStatus(path, context.stats()));
    }

    boolean read(Statement sql, RawSql typed, boolean explain) {
        return read(sql, typed, explain, !explain);
    }

    /** @param whole whether the text is a query by itself, as that of a cached plan is */
    private boolean read(Statement sql, RawSql typed, boolean explain, boolean whole) {
        RdsTopologyCheck.requireNoAddresses(decision, typed, context);
        boolean reaches = summary.watched().stream()
                .flatMap(name -> Stream.ofNullable(name.in(decision.schema())))
                .anyMatch(name -> catalog.reached(name) != null);
        if (!reaches && !InterceptRules.isRewritten(summary, catalog, decision.schema(), session)) {
            return false;
        }
        requireSameSession(sql, typed);
        if (sql.root() instanceof SetStatement scoped) {
            return readScoped(sql, scoped, typed);
        }
        if (hasHintsToApply()) {
            return underHints(sql, (handler, hinted) -> handler.read(hinted, typed, explain));
        }
        Statement query = explain ? explained(sql) : sql;
        session.setLast(new LastStatementStatus("error", context.stats()));
        if (reaches || BuiltinRewriter.isUsedBy(summary)) {
            AuroraReadIsolation.requireSnapshot(context);
            // A change to a table gives it a new handle.
            for (ArchiveHandle archive : session.written().stream()
                    .flatMap(earlier -> Stream.ofNullable(catalog.archived(earlier.name())))
                    .distinct()
                    .toList()) {
                context.setSuperseded(
                        archive.table().id(), new SupersededRows(server.readContext(), context, archive).find());
            }
        }
        if (whole && readWithCachedPlan(typed)) {
            return true;
        }
        QueryRunner.AnsweredRead outcome = server.queryRunner(context, catalog)
                .run(
                        query,
                        explain ? query.text() : typed,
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

    /**
     * Uses the plan that some session has made for a statement like this. The router could not, for instance because the
     * session is new and its settings were not yet known.
     */
    private boolean readWithCachedPlan(RawSql typed) {
        ReadContext readContext = server.readContext();
        SessionPlanCache.Match match = sharesPlans()
                ? session.planCache().find(readContext.plans(), typed, origin(), context.state(), catalog)
                : null;
        if (match == null) {
            return false;
        }
        match.cached().template.archive().requireUnchanged();
        MergeRead read = match.cached().template.bind(readContext, context, match.sql());
        Long found = read == null ? null : CachedPlanRead.run(read, null, client);
        if (found != null) {
            ran("merge");
            session.diagnostics().read("merge", found, context.warnings());
        }
        return found != null;
    }

    private boolean sharesPlans() {
        return server.readContext().uses(Optimisation.REPEATS) && summary.rest() < 0 && CachedPlanRead.suits(session);
    }

    private ClientRequest.@Nullable Origin origin() {
        return context.binary() ? decision.origin() : null;
    }

    /** After {@link #read} of the client's own text, lets any session's next statement like it skip the planning. */
    void remember(RawSql typed) {
        if (template != null
                && sharesPlans()
                && SessionPlanCache.isShortEnough(typed)
                && catalog.equals(server.catalogCache().last())
                && summary.tablesAndCalls().noneMatch(name -> catalog.isStoredFunction(name.name()))) {
            session.planCache()
                    .remember(server.readContext().plans(), typed, origin(), context.state(), decision, template);
        }
    }

    /** The query of an EXPLAIN that neither runs it nor stores its plan. */
    private static Statement explained(Statement sql) {
        if (!(sql.root() instanceof Explain explain)) {
            throw Refusal.SYNTAX.of("EXPLAIN");
        }
        for (String option : List.of("ANALYZE", "INTO")) {
            if (explain.options().contains(option)) {
                throw Refusal.SYNTAX.of("EXPLAIN " + option);
            }
        }
        return new Statement(sql.text(explain.statement()), sql.dialect());
    }

    private boolean readScoped(Statement sql, SetStatement set, RawSql typed) {
        if (set.settings().stream()
                .anyMatch(setting -> setting.variable().name().equals("sql_mode"))) {
            throw Refusal.SESSION_SETTING.of("SET STATEMENT sql_mode");
        }
        context.describe(typed);
        try (StatementContext scoped = context.with(set.settings().stream()
                .collect(Collectors.toMap(
                        setting -> sql.text(setting.variable()), setting -> sql.text(setting.value()))))) {
            return new StatementHandler(server, session, decision, scoped, client)
                    .read(
                            new Statement(sql.text(set.statement()), sql.dialect()),
                            sql.typed(set.statement()),
                            false,
                            false);
        }
    }

    private boolean hasHintsToApply() {
        return !hintsApplied && summary.hintedSetting() != null;
    }

    private boolean underHints(Statement sql, BiPredicate<StatementHandler, Statement> answer) {
        HintedSettings hints = HintedSettings.of(sql, context);
        try (StatementContext scoped = context.with(hints.values())) {
            StatementHandler handler = new StatementHandler(server, session, decision, scoped, client);
            handler.hintsApplied = true;
            return answer.test(handler, hints.statement());
        }
    }

    /** The gateway prepares the statement anew, so the session must still read it as it did then. */
    private void requireSameSession(Statement sql, RawSql typed) {
        boolean otherSchema = !Objects.equals(decision.schema(), context.state().schema())
                && summary.tablesAndCalls()
                        .anyMatch(name -> name.schema() == null
                                && (summary.tables().contains(name) || catalog.isStoredFunction(name.name())));
        boolean otherEscapes =
                summary.dialect().backslashEscapes() != sql.dialect().backslashEscapes()
                        && typed.chars().contains("\\");
        if (otherSchema
                || otherEscapes
                || (summary.dependsOnDialect() && !summary.dialect().lexesAs(sql.dialect()))) {
            throw Refusal.PREPARED_ELSEWHERE.of();
        }
    }
}
