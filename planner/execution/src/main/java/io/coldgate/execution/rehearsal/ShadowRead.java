package io.coldgate.execution.rehearsal;

import io.coldgate.archive.catalog.RehearsalCatalog.Tally;
import io.coldgate.archive.catalog.RehearsalCatalog.Verdict;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.diagnostics.DiagnosticCounters;
import io.coldgate.execution.query.QueryRunner;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.StatementShape;
import io.coldgate.sql.scan.DiagnosticItem;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query;
import io.coldgate.sql.tree.Query.Into;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs one read twice on the client's session, as it is and as if the validated rows were purged, and compares. The
 * client sees neither: its statement is relayed afterwards, and so leaves the session as MySQL alone would.
 */
final class ShadowRead {
    private static final Set<Integer> TIMED_OUT = Set.of(1969, 3024);
    private static final int MAX_DETAIL_CHARS = 500;

    private final QueryRunner.Factory runners;
    private final CatalogSnapshot simulated;
    private final Statement sql;
    private final RawSql typed;
    private final String shape;
    private long mysqlMicros;
    private long gatewayMicros;
    private boolean accepted;

    ShadowRead(QueryRunner.Factory runners, CatalogSnapshot simulated, RawSql typed, Dialect dialect) {
        this.runners = runners;
        this.simulated = simulated;
        this.sql = new Statement(typed, dialect);
        this.typed = typed;
        this.shape = StatementShape.of(typed, dialect);
    }

    /** Whether running a statement or a view's definition again could leave a trace, or must give another answer. */
    static boolean hasEffects(RawSql text, Dialect dialect) {
        return new Statement(text, dialect).root().anyMatch(ShadowRead::hasEffect);
    }

    private static boolean hasEffect(Node node) {
        if (node instanceof Call call) {
            // Aurora's LAMBDA functions run code outside the server.
            return FunctionRegistry.volatility(call) == Volatility.VOLATILE
                    || DiagnosticItem.ofFunction(call.builtinName()) != null
                    || call.is("LAST_INSERT_ID", "LAMBDA_SYNC", "LAMBDA_ASYNC");
        }
        if (node instanceof Opaque opaque) {
            // Unknown syntax may assign to any user variable in it.
            return opaque.children().stream().anyMatch(child -> child instanceof Variable used && !used.system());
        }
        return node instanceof VariableAssignment
                || node instanceof Into
                || (node instanceof Query query && query.tail().procedure() != null)
                || (node instanceof Variable variable
                        && variable.system()
                        && DiagnosticItem.ofVariable(variable.name()) != null)
                // With sql_mode = ORACLE, sequence.nextval draws a number.
                || (node instanceof ColumnRef column && column.name().equalsIgnoreCase("nextval"));
    }

    /**
     * Null if MySQL itself rejects the statement.
     *
     * @param stale whether rows that the statement reached have changed since they were copied
     */
    @Nullable
    Tally run(StatementContext session, Duration maxTime, Predicate<StatementContext> stale) {
        long own = session.state().timeoutMillis();
        long millis = own > 0 ? Math.min(own, maxTime.toMillis()) : maxTime.toMillis();
        session.stopClock();
        try (StatementContext limited = session.with(
                session.dialect().version().mariaDb()
                        ? Map.of(
                                RawSql.of("max_statement_time"),
                                RawSql.of(BigDecimal.valueOf(millis, 3).toPlainString()))
                        : Map.of(RawSql.of("max_execution_time"), RawSql.of(Long.toString(millis))))) {
            return compare(limited, stale);
        } catch (SqlError e) {
            if (TIMED_OUT.contains(e.code())) {
                return tally(Verdict.TOO_SLOW, accepted ? "with the archive" : "in MySQL alone");
            }
            if (concernsClient(e)) {
                throw e;
            }
            return accepted ? refusal(e) : null;
        } catch (ColdgateException e) {
            return refusal(Refusal.FAILURE.of(e.getMessage()));
        }
    }

    private Tally compare(StatementContext context, Predicate<StatementContext> stale) {
        ResultDigest mysql = fromMySql(context);
        accepted = true;
        ResultDigest gateway = fromBothTiers(context);
        if (gateway.hasRowsOf(mysql)) {
            return tally(gateway.hasOrderOf(mysql) ? Verdict.SAME : Verdict.REORDERED, "");
        }
        // The two runs had separate snapshots, so a difference counts only if each gives the same result again.
        boolean steady =
                fromMySql(context).hasRowsOf(mysql) && fromBothTiers(context).hasRowsOf(gateway);
        return steady && !stale.test(context)
                ? tally(Verdict.DIFFERENT, gateway.differenceFrom(mysql))
                : tally(Verdict.CHANGED, "");
    }

    private ResultDigest fromMySql(StatementContext context) {
        ResultDigest answer = new ResultDigest();
        long start = System.nanoTime();
        try (Reply reply = context.runAsSent(typed)) {
            reply.forwardTo(answer);
        }
        mysqlMicros = (System.nanoTime() - start) / 1000;
        return answer;
    }

    private ResultDigest fromBothTiers(StatementContext context) {
        ResultDigest answer = new ResultDigest();
        long start = System.nanoTime();
        try (StatementContext part = context.nested()) {
            if (runners.create(part, simulated).run(sql, typed, false, DiagnosticCounters.NONE, answer) == null) {
                throw new StaleCatalogException(simulated.tables().get(0).name());
            }
        }
        gatewayMicros = (System.nanoTime() - start) / 1000;
        return answer;
    }

    /** Whether the statement was killed or its transaction lost. The gateway's own limits end only the rehearsal. */
    static boolean concernsClient(SqlError error) {
        return error.fatal()
                && !TIMED_OUT.contains(error.code())
                && (error.refusal() == null
                        || error.code() == SqlError.interrupted().code());
    }

    /** The tally for an error. Errors can quote statements and rows, so any such text is left out. */
    private Tally refusal(SqlError error) {
        String message = String.valueOf(error.getMessage());
        String detail = "error " + error.code()
                + (message.startsWith("Coldgate: ")
                        ? ", " + message.replaceAll("(?s)near '.*' cannot", "near '...' cannot")
                        : " from MySQL");
        return tally(Verdict.REFUSED, detail.substring(0, Math.min(detail.length(), MAX_DETAIL_CHARS)));
    }

    private Tally tally(Verdict verdict, String detail) {
        return new Tally(shape, verdict, 1, mysqlMicros, gatewayMicros, detail);
    }
}
