package io.coldgate.execution.route;

import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.session.UsingArguments;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.Placeholders;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.PreparedCommand.Execute;
import io.coldgate.sql.tree.PreparedCommand.ExecuteImmediate;
import io.coldgate.sql.tree.PreparedCommand.ExecuteNamed;
import io.coldgate.sql.tree.PreparedCommand.Prepare;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The statements that a session has made with SQL's own {@code PREPARE}, so that {@code EXECUTE} can be routed. */
final class SqlPreparedStatements {
    /**
     * A prepared statement.
     *
     * @param typed its text, with its placeholders
     */
    record Named(RawSql typed, ClientRequest.Origin origin) {}

    private final Map<String, Named> statements = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private MemoryReservation.@Nullable Hold kept;

    /** Notes what a {@code PREPARE} is about to make. If it fails, the server will refuse the name anyway. */
    void prepare(Statement sql, Prepare prepare, StatementContext context) {
        String name = prepare.name();
        Named named = read(sql, prepare.source(), context);
        kept = context.backend().kept();
        kept.add(heapBytes(name, named) - heapBytes(name, statements.get(name)));
        statements.put(name, named);
    }

    void deallocate(String name) {
        Named removed = statements.remove(name);
        if (kept != null) {
            kept.add(-heapBytes(name, removed));
        }
    }

    private static long heapBytes(String name, @Nullable Named named) {
        return named == null ? 0 : 256L + name.length() + named.typed().length();
    }

    /** What an {@code EXECUTE} would run; null if the name is not known. */
    @Nullable
    Named find(Statement sql, Execute execute, StatementContext context) {
        return execute instanceof ExecuteImmediate immediate
                ? read(sql, immediate.source(), context)
                : statements.get(((ExecuteNamed) execute).name());
    }

    private static Named read(Statement sql, Expression source, StatementContext context) {
        byte[] text = context.rows(RawSql.format(
                        "SELECT CAST(CONVERT(%s USING %s) AS BINARY) LIMIT 1",
                        sql.text(source), sql.dialect().charset()))
                .get(0)[0];
        return new Named(
                text == null ? RawSql.of("NULL") : RawSql.fromBytes(text),
                new ClientRequest.Origin(context.state().schema(), context.dialect()));
    }

    /** Gives the context the values after {@code USING}, and returns the statement that they are for. */
    static RawSql bind(Named named, Statement execute, List<Expression> arguments, StatementContext context) {
        if (Placeholders.in(new Statement(named.typed(), execute.dialect())).size() != arguments.size()) {
            throw Refusal.WRONG_ARGUMENTS.of("EXECUTE");
        }
        // MariaDB takes expressions, and each of Coldgate's own queries evaluates them again.
        for (Expression argument : arguments) {
            if (argument.has(VariableAssignment.class)
                    || FunctionRegistry.calls(argument, SqlFunction.Volatility.VOLATILE)) {
                throw Refusal.SYNTAX.of("USING " + execute.dialect().decode(execute.text(argument)));
            } else if (FunctionRegistry.calls(argument, SqlFunction.Volatility.CLOCK)) {
                context.stopClock();
            }
        }
        if (!arguments.isEmpty()) {
            context.setUsing(new UsingArguments(context, execute, arguments));
        }
        return named.typed();
    }
}
