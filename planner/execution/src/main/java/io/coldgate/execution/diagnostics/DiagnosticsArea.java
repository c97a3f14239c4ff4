package io.coldgate.execution.diagnostics;

import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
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
    private static final class Current {
        private final ClientRequest request;
        private final RoutingDecision passage;
        /** The values from before the statement, once the server has been sent it. */
        private @Nullable DiagnosticValues earlier;

        private @Nullable CommandOutcome ending;
        private String path = "";
        private boolean warnedOfSyntax;
        private @Nullable Long foundRows;
        private List<String> ownWarnings = List.of();

        Current(ClientRequest request, RoutingDecision passage) {
            this.request = request;
            this.passage = passage;
        }

        DiagnosticEffects effects() {
            return StatementEffects.of(passage.summary(), passage.catalog());
        }
    }

    private DiagnosticValues values;
    private @Nullable Backend unfollowed;
    private @Nullable Current current;
    private @Nullable SqlError serversError;

    public DiagnosticsArea(boolean mariaDb) {
        this.values = new DiagnosticValues(mariaDb);
    }

    /** The session as a worker must use it for one command. */
    public Backend following(Backend session) {
        unfollowed = session;
        current = null;
        return new ObservedBackend(session, new Exchanges());
    }

    private Backend unfollowed() {
        return Objects.requireNonNull(unfollowed);
    }

    /** Whether the statement reads something that the server no longer has. Never blocks. */
    public boolean concerns(StatementSummary mentions, CatalogSnapshot knowledge) {
        return needsFillIn(mentions)
                || anyOffServer(StatementEffects.readsInPrograms(mentions, knowledge))
                || needsMarker(mentions, knowledge)
                || mayReportLostRowCount(mentions, knowledge);
    }

    private boolean mayReportLostRowCount(StatementSummary mentions, CatalogSnapshot knowledge) {
        return StatementEffects.mayReportRowCount(mentions, knowledge) && !values.isOnServer(DiagnosticItem.ROW_COUNT);
    }

    private boolean needsMarker(StatementSummary mentions, CatalogSnapshot knowledge) {
        return values.needsMarker()
                && StatementEffects.of(mentions, knowledge).conditions() == DiagnosticEffects.OnConditions.MAY_CLEAR;
    }

    /** As {@link #concerns}, for the statement's own text. */
    public boolean needsFillIn(StatementSummary mentions) {
        return anyOffServer(StatementEffects.readsDirectly(mentions));
    }

    private boolean anyOffServer(Set<DiagnosticItem> items) {
        return !items.isEmpty() && !items.stream().allMatch(values::isOnServer);
    }

    private static Set<DiagnosticItem> allReads(RoutingDecision passage) {
        Set<DiagnosticItem> reads = EnumSet.noneOf(DiagnosticItem.class);
        reads.addAll(StatementEffects.readsDirectly(passage.summary()));
        reads.addAll(StatementEffects.readsInPrograms(passage.summary(), passage.catalog()));
        return reads;
    }

    /** The numbers for a statement's text. Coldgate's own queries may evaluate parts of it, so none is left to the server. */
    public DiagnosticCounters counters(StatementSummary mentions) {
        Set<DiagnosticItem> reads = StatementEffects.readsDirectly(mentions);
        if (mentions.reads().isEmpty()) {
            return DiagnosticCounters.NONE;
        }
        values.copy(reads, unfollowed());
        return new DiagnosticCounters(
                reads.contains(DiagnosticItem.FOUND_ROWS) ? values.foundRows() : null,
                reads.contains(DiagnosticItem.ROW_COUNT) ? values.rowCount() : null,
                reads.contains(DiagnosticItem.CONDITIONS) ? values.conditions() : DiagnosticConditions.NONE);
    }

    /**
     * Runs the work for one statement, and returns whether it has been answered. If not, the server is left with all that the
     * statement reads.
     */
    public boolean follow(
            ClientRequest request,
            RoutingDecision passage,
            Backend session,
            ResultSink client,
            Predicate<ResultSink> work) {
        StatementSummary mentions = passage.summary();
        if (mentions.isDiagnostic() && needsFillIn(mentions)) {
            current = null;
            values.copy(ALL, unfollowed());
            new DiagnosticStatement(
                            new Statement(request.sql(), mentions.dialect()),
                            values,
                            session,
                            request.parameters() != null)
                    .answer(client);
            return true;
        }
        Current statement = new Current(request, passage);
        current = statement;
        OutcomeSink sink = new OutcomeSink(client);
        boolean answered;
        try {
            answered = work.test(sink);
        } catch (RuntimeException e) {
            if (!e.equals(serversError)) {
                discardResult(statement);
            }
            throw e;
        }
        if (answered) {
            finish(statement, sink.ending());
            sink.release(correctWarnings(statement, sink.ending().warnings()));
            current = null;
        } else {
            discardResult(statement);
            if (needsMarker(mentions, passage.catalog())) {
                values.mark(unfollowed());
            }
            if (mayReportLostRowCount(mentions, passage.catalog())) {
                tryRestoreRowCount(passage);
            }
            restore(allReads(passage), passage);
        }
        return answered;
    }

    /** The client will not see what the server made of the statement. */
    private void discardResult(Current statement) {
        if (statement.earlier != null) {
            values = statement.earlier;
            statement.earlier = null;
            statement.ending = null;
        }
    }

    /** @param seen how the client saw the statement end */
    private void finish(Current statement, CommandOutcome seen) {
        CommandOutcome ran = statement.ending;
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
            values.copy(ALL, unfollowed());
            DiagnosticConditions conditions =
                    ran != null && ran.warnings() > 0 ? values.conditions() : DiagnosticConditions.NONE;
            for (String message : statement.ownWarnings) {
                conditions = conditions.plusWarning(Refusal.FAILURE.of(message));
            }
            values.setConditions(conditions);
        }
    }

    /** Makes a read's warnings those of the client's own text, and returns their number. */
    private long correctWarnings(Current statement, int reported) {
        if (statement.path.equals("merge") && statement.warnedOfSyntax) {
            values.takeWarningsOfParsing(statement.request.sql(), unfollowed());
        } else if (statement.path.equals("stage")
                && reported > 0
                && !statement.passage.summary().dialect().version().mariaDb()) {
            values.copy(ALL, unfollowed());
            values.setConditions(RewriteWarnings.without(values.conditions(), statement.request.sql()));
        } else {
            return reported;
        }
        return values.conditions().count();
    }

    /** Whether the server has warned of the text of the statement at hand, as it would of the next one like it. */
    public boolean warnedOfSyntax() {
        return current != null && current.warnedOfSyntax;
    }

    /** Most such procedures do run a statement, so the CALL goes ahead even if the count cannot be put back. */
    private void tryRestoreRowCount(RoutingDecision passage) {
        Set<DiagnosticItem> items = allReads(passage);
        items.add(DiagnosticItem.ROW_COUNT);
        try {
            restore(items, passage);
        } catch (SqlError e) {
            if (e.refusal() == null) {
                throw e;
            }
        }
    }

    private void restore(Set<DiagnosticItem> items, RoutingDecision passage) {
        if (anyOffServer(items)) {
            String table = Stream.concat(
                            Stream.ofNullable(passage.schema()),
                            passage.summary().tablesAndCalls().flatMap(name -> Stream.ofNullable(name.schema())))
                    .findFirst()
                    .map(schema -> new TableName(schema, DiagnosticsRestorer.TABLE).sql())
                    .orElse(DiagnosticsRestorer.TABLE);
            new DiagnosticsRestorer(values, unfollowed())
                    .restore(items, passage.summary().dialect().toRaw(table));
        }
    }

    /** Adds what only the gateway knows of the read that it is answering. */
    public void read(String path, @Nullable Long foundRows, List<String> ownWarnings) {
        Current statement = Objects.requireNonNull(current);
        statement.path = path;
        statement.foundRows = foundRows;
        statement.ownWarnings = List.copyOf(ownWarnings);
    }

    /** A {@link CachedPlanRead} starts. It reads none of the values and replaces them all, so none is copied. */
    public void repeating() {
        values.overwritten();
    }

    public void repeated(long foundRows) {
        values.answered(DiagnosticEffects.OF_QUERY, new CommandOutcome(false, -1, 0, true));
        values.setFoundRows(foundRows);
    }

    /** The server has answered a relayed statement. */
    public void relayed(RoutingDecision passage, CommandOutcome ending) {
        values.ran(StatementEffects.of(passage.summary(), passage.catalog()), ending);
    }

    public void prepared(RoutingDecision passage, CommandOutcome ending) {
        values.ran(StatementEffects.ofPreparing(passage.summary(), passage.catalog()), ending);
    }

    /** The server has answered a relayed command that is not a statement. */
    public void commanded(CommandOutcome ending) {
        values.ran(DiagnosticEffects.OF_COMMAND, ending);
    }

    /** The gateway has sent a command of its own that the server answers with OK. */
    public void afterOwnCommand() {
        values.afterOwnQuery(new CommandOutcome(false, 0, 0, false));
    }

    /** The client is about to be sent this error. */
    public void failed(SqlError error) {
        if (!error.equals(serversError)) {
            values.refused(error);
        }
    }

    private final class Exchanges implements ObservedBackend.Listener {
        @Override
        public boolean isClients(String sql) {
            return current != null && sql.equals(current.request.sql());
        }

        @Override
        public void beforeOwn(String sql) {
            values.beforeOwnQuery(sql, wanted(), unfollowed());
        }

        /** Copying costs a query, so it is left out for what the statement at hand replaces without reading. */
        private Set<DiagnosticItem> wanted() {
            // What an EXECUTE reads is not known until its text has been fetched.
            if (current == null
                    || current.ending != null
                    || current.passage.summary().verb().equals("EXECUTE")) {
                return ALL;
            }
            Set<DiagnosticItem> wanted = allReads(current.passage);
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
        public void afterOwn(CommandOutcome ending) {
            values.afterOwnQuery(ending);
        }

        @Override
        public void afterOwnPrepare(String sql, int warnings) {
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
                        StatementEffects.readsInPrograms(current.passage.summary(), current.passage.catalog()),
                        current.passage);
                current.earlier = values.copyOffServer();
            }
        }

        @Override
        public void afterClients(CommandOutcome ending, @Nullable SqlError error) {
            if (current == null) {
                // A rehearsal, whose result the client never sees.
                values.overwritten();
            } else {
                current.ending = ending;
                serversError = error;
                values.ran(current.effects(), ending);
            }
        }
    }
}
