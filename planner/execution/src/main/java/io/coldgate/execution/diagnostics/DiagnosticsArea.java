package io.coldgate.execution.diagnostics;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what a client's statement leaves for its next one: {@code ROW_COUNT()}, {@code FOUND_ROWS()} and the warnings.
 * Before a query of Coldgate's own would overwrite a value on the server, the value is copied. A later statement that reads it
 * gets it in one of three ways: a {@link DiagnosticStatement} is answered here, a call in the statement's text is replaced
 * by the number ({@link DiagnosticCounters}), and for a stored program it is put back on the server ({@link DiagnosticsRestorer}).
 */
public final class DiagnosticsArea {
    private static final Set<DiagnosticItem> ALL = Set.of(DiagnosticItem.values());

    /** The statement that a worker is answering. */
    private static final class RunningStatement {
        private final ClientRequest request;
        private final RoutingDecision decision;
        /** The values from before the statement, once the server has been sent it. */
        private @Nullable DiagnosticValues earlier;

        private @Nullable CommandOutcome outcome;
        private String path = "";
        private boolean warnedOfSyntax;
        private @Nullable Long foundRows;
        private List<String> ownWarnings = List.of();

        RunningStatement(ClientRequest request, RoutingDecision decision) {
            this.request = request;
            this.decision = decision;
        }

        DiagnosticEffects effects() {
            return StatementEffects.of(decision.summary(), decision.catalog());
        }
    }

    private DiagnosticValues values;
    private @Nullable Backend unobserved;
    private @Nullable RunningStatement current;
    private @Nullable SqlError serverError;

    public DiagnosticsArea(boolean mariaDb) {
        this.values = new DiagnosticValues(mariaDb);
    }

    /** Wraps the session for one command on a worker, so that every query on it is noted here. */
    public Backend following(Backend session) {
        unobserved = session;
        current = null;
        return new ObservedBackend(session, new ExchangeListener());
    }

    private Backend unobserved() {
        return Objects.requireNonNull(unobserved);
    }

    /** Whether the statement reads something that the server no longer has. Never blocks. */
    public boolean concerns(StatementSummary summary, CatalogSnapshot catalog) {
        return needsFillIn(summary)
                || anyOffServer(StatementEffects.readsInPrograms(summary, catalog))
                || needsMarker(summary, catalog);
    }

    private boolean needsMarker(StatementSummary summary, CatalogSnapshot catalog) {
        return values.needsMarker()
                && StatementEffects.of(summary, catalog).conditions() == DiagnosticEffects.OnConditions.MAY_CLEAR;
    }

    /** As {@link #concerns}, for the statement's own text. */
    public boolean needsFillIn(StatementSummary summary) {
        return anyOffServer(StatementEffects.readsDirectly(summary));
    }

    private boolean anyOffServer(Set<DiagnosticItem> items) {
        return !items.isEmpty() && !items.stream().allMatch(values::isOnServer);
    }

    private static Set<DiagnosticItem> allReads(RoutingDecision decision) {
        Set<DiagnosticItem> reads = EnumSet.noneOf(DiagnosticItem.class);
        reads.addAll(StatementEffects.readsDirectly(decision.summary()));
        reads.addAll(StatementEffects.readsInPrograms(decision.summary(), decision.catalog()));
        return reads;
    }

    /**
     * The numbers to write into a statement's text. All that it reads are given, even those that the server still has,
     * because Coldgate's own queries may evaluate parts of the statement.
     */
    public DiagnosticCounters counters(StatementSummary summary) {
        Set<DiagnosticItem> reads = StatementEffects.readsDirectly(summary);
        if (summary.reads().isEmpty()) {
            return DiagnosticCounters.NONE;
        }
        values.copy(reads, unobserved());
        return new DiagnosticCounters(
                reads.contains(DiagnosticItem.FOUND_ROWS) ? values.foundRows() : null,
                reads.contains(DiagnosticItem.ROW_COUNT) ? values.rowCount() : null,
                reads.contains(DiagnosticItem.CONDITIONS) ? values.conditions() : DiagnosticConditions.NONE);
    }

    /**
     * Runs the work for one statement, and returns whether it has been answered. If not, the values that the statement
     * reads are put back on the server, so that it can be relayed.
     */
    public boolean follow(
            ClientRequest request,
            RoutingDecision decision,
            Backend session,
            ResultSink client,
            Predicate<ResultSink> work) {
        StatementSummary summary = decision.summary();
        if (summary.isDiagnostic() && needsFillIn(summary)) {
            current = null;
            values.copy(ALL, unobserved());
            new DiagnosticStatement(
                            new Statement(request.sql(), summary.dialect()),
                            values,
                            session,
                            request.parameters() != null)
                    .answer(client);
            return true;
        }
        RunningStatement statement = new RunningStatement(request, decision);
        current = statement;
        OutcomeSink sink = new OutcomeSink(client);
        boolean answered;
        try {
            answered = work.test(sink);
        } catch (RuntimeException e) {
            if (!e.equals(serverError)) {
                discardResult(statement);
            }
            throw e;
        }
        if (answered) {
            finish(statement, sink.outcome());
            sink.release(correctWarnings(statement, sink.outcome().warnings()));
            current = null;
        } else {
            discardResult(statement);
            if (needsMarker(summary, decision.catalog())) {
                values.mark(unobserved());
            }
            restore(allReads(decision), decision);
        }
        return answered;
    }

    /** Goes back to the values from before the statement, since the client will not get the server's result. */
    private void discardResult(RunningStatement statement) {
        if (statement.earlier != null) {
            values = statement.earlier;
            statement.earlier = null;
            statement.outcome = null;
        }
    }

    /** @param seen how the client saw the statement end */
    private void finish(RunningStatement statement, CommandOutcome seen) {
        CommandOutcome ran = statement.outcome;
        if (ran == null || ran.failed() || ran.returnedRows() != seen.returnedRows()) {
            discardResult(statement);
            values.answered(statement.effects(), seen);
        } else {
            values.setRowCount(seen.rowCount());
        }
        if (statement.foundRows != null) {
            values.setFoundRows(statement.foundRows);
        }
        if (!statement.ownWarnings.isEmpty()) {
            values.copy(ALL, unobserved());
            DiagnosticConditions conditions =
                    ran != null && ran.warnings() > 0 ? values.conditions() : DiagnosticConditions.NONE;
            for (String message : statement.ownWarnings) {
                conditions = conditions.plusWarning(Refusal.FAILURE.of(message));
            }
            values.setConditions(conditions);
        }
    }

    /** Makes a read's warnings those of the client's own text, and returns their number. */
    private long correctWarnings(RunningStatement statement, int reported) {
        if (statement.path.equals("merge") && statement.warnedOfSyntax) {
            values.takeWarningsOfParsing(statement.request.sql(), unobserved());
        } else if (statement.path.equals("stage")
                && reported > 0
                && !statement.decision.summary().dialect().version().mariaDb()) {
            values.copy(ALL, unobserved());
            values.setConditions(RewriteWarnings.without(values.conditions(), statement.request.sql()));
        } else {
            return reported;
        }
        return values.conditions().count();
    }

    /** Whether parsing the running statement raised a warning, such as for deprecated syntax. */
    public boolean warnedOfSyntax() {
        return current != null && current.warnedOfSyntax;
    }

    private void restore(Set<DiagnosticItem> items, RoutingDecision decision) {
        if (anyOffServer(items)) {
            String table = Stream.concat(
                            Stream.ofNullable(decision.schema()),
                            decision.summary().tablesAndCalls().flatMap(name -> Stream.ofNullable(name.schema())))
                    .findFirst()
                    .map(schema -> new TableName(schema, DiagnosticsRestorer.TABLE).sql())
                    .orElse(DiagnosticsRestorer.TABLE);
            new DiagnosticsRestorer(values, unobserved())
                    .restore(items, decision.summary().dialect().encode(table));
        }
    }

    /** Notes the path, the row count and the gateway's own warnings of the running read. */
    public void read(String path, @Nullable Long foundRows, List<String> ownWarnings) {
        RunningStatement statement = Objects.requireNonNull(current);
        statement.path = path;
        statement.foundRows = foundRows;
        statement.ownWarnings = List.copyOf(ownWarnings);
    }

    /** A read with a cached plan starts. It reads none of the values and replaces them all, so none is copied. */
    public void repeating() {
        values.overwritten();
    }

    public void repeated(long foundRows) {
        values.answered(DiagnosticEffects.OF_QUERY, new CommandOutcome(false, -1, 0, true));
        values.setFoundRows(foundRows);
    }

    /** The server has answered a relayed statement. */
    public void relayed(RoutingDecision decision, CommandOutcome outcome) {
        values.ran(StatementEffects.of(decision.summary(), decision.catalog()), outcome);
    }

    public void prepared(RoutingDecision decision, CommandOutcome outcome) {
        values.ran(StatementEffects.ofPreparing(decision.summary(), decision.catalog()), outcome);
    }

    /** The server has answered a relayed command that is not a statement. */
    public void commanded(CommandOutcome outcome) {
        values.ran(DiagnosticEffects.OF_COMMAND, outcome);
    }

    /** The gateway has sent a command of its own that the server answers with OK. */
    public void afterOwnCommand() {
        values.afterOwnQuery(new CommandOutcome(false, 0, 0, false));
    }

    /** The client is about to be sent this error. */
    public void failed(SqlError error) {
        if (!error.equals(serverError)) {
            values.refused(error);
        }
    }

    private final class ExchangeListener implements ObservedBackend.Listener {
        @Override
        public boolean isClients(RawSql sql) {
            return current != null && sql.equals(current.request.sql());
        }

        @Override
        public void beforeOwn(RawSql sql) {
            values.beforeOwnQuery(sql, wanted(), unobserved());
        }

        /** The values worth copying. That costs a query, so it skips those that the statement replaces unread. */
        private Set<DiagnosticItem> wanted() {
            // What an EXECUTE reads is not known until its text has been fetched.
            if (current == null
                    || current.outcome != null
                    || current.decision.summary().verb().equals("EXECUTE")) {
                return ALL;
            }
            Set<DiagnosticItem> wanted = allReads(current.decision);
            DiagnosticEffects effects = current.effects();
            if (effects.foundRows() == DiagnosticEffects.OnFoundRows.KEEPS) {
                wanted.add(DiagnosticItem.FOUND_ROWS);
            }
            if (effects.conditions() != DiagnosticEffects.OnConditions.CLEARS) {
                wanted.add(DiagnosticItem.CONDITIONS);
            }
            return wanted;
        }

        @Override
        public void afterOwn(CommandOutcome outcome) {
            values.afterOwnQuery(outcome);
        }

        @Override
        public void afterOwnPrepare(RawSql sql, int warnings) {
            values.afterOwnPrepare(warnings);
            // A prepared statement has had these warnings already.
            if (current != null && warnings > 0 && isClients(sql) && current.request.parameters() == null) {
                current.warnedOfSyntax = true;
            }
        }

        @Override
        public void beforeClients() {
            if (current != null) {
                discardResult(current);
                restore(
                        StatementEffects.readsInPrograms(current.decision.summary(), current.decision.catalog()),
                        current.decision);
                current.earlier = values.copyOffServer();
            }
        }

        @Override
        public void afterClients(CommandOutcome outcome, @Nullable SqlError error) {
            if (current == null) {
                // A rehearsal, whose result the client never sees.
                values.overwritten();
            } else {
                current.outcome = outcome;
                serverError = error;
                values.ran(current.effects(), outcome);
            }
        }
    }
}
