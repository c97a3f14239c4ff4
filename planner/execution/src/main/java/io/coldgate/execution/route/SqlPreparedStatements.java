package io.coldgate.execution.route;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.core.mysql.Sql;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The statements that a session has made with SQL's own {@code PREPARE}, so that {@code EXECUTE} can be routed. */
final class SqlPreparedStatements {
    /**
     * A prepared statement.
     *
     * @param typed raw, with its placeholders
     *
     */
    record Named(String typed, ClientRequest.Origin origin) {}

    private final Map<String, Named> statements = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private MemoryReservation.@Nullable Hold kept;

    /** Notes what a {@code PREPARE} is about to make. If it fails, the server will refuse the name anyway. */
    void prepare(Statement sql, StatementContext context) {
        if (sql.is(2, "FROM")) {
            String name = sql.name(1);
            Named named = read(sql, new Span(3, sql.all().to()), context);
            kept = context.backend().kept();
            kept.add(heapBytes(name, named) - heapBytes(name, statements.get(name)));
            statements.put(name, named);
        }
    }

    void deallocate(Statement sql) {
        Named removed = statements.remove(sql.name(2));
        if (kept != null) {
            kept.add(-heapBytes(sql.name(2), removed));
        }
    }

    private static long heapBytes(String name, @Nullable Named named) {
        return named == null ? 0 : 256L + name.length() + named.typed().length();
    }

    /** What an {@code EXECUTE} would run; null if the name is not known. */
    @Nullable
    Named find(Statement sql, StatementContext context) {
        int using = sql.find(sql.all(), Set.of("USING"));
        return sql.is(1, "IMMEDIATE") && using > 2
                ? read(sql, new Span(2, using), context)
                : statements.get(sql.name(1));
    }

    private static Named read(Statement sql, Span source, StatementContext context) {
        byte[] text = context.rows("SELECT CAST(CONVERT(" + sql.text(source) + " USING "
                        + sql.dialect().charset() + ") AS BINARY) LIMIT 1")
                .get(0)[0];
        return new Named(
                text == null ? "NULL" : new String(text, ISO_8859_1),
                new ClientRequest.Origin(context.state().schema(), context.dialect()));
    }

    /** The statement with the values after {@code USING} as literals. */
    static String bind(Named named, Statement execute, StatementContext context) {
        List<Span> values = execute.list(new Span(
                execute.find(execute.all(), Set.of("USING")) + 1, execute.all().to()));
        Statement sql = new Statement(named.typed(), execute.dialect());
        int[] placeholders = sql.all()
                .indexes()
                .filter(i -> sql.get(i).kind() == Token.Kind.PARAMETER)
                .toArray();
        if (placeholders.length != values.size()) {
            throw Refusal.WRONG_ARGUMENTS.of("EXECUTE");
        }
        List<Constant> constants = new ConstantEvaluator(context, execute)
                .of(values.stream().map(execute::expressionAt).toList());
        Edits edits = new Edits(sql);
        for (int i = 0; i < placeholders.length; i++) {
            // A variable that is only selected keeps its own type.
            boolean selected = sql.enclosing(placeholders[i]) < 0
                    && placeholders[i] < sql.find(sql.all(), Set.of("FROM"))
                    && sql.get(placeholders[i] - 1).in(Set.of("SELECT", ","));
            Constant value = selected ? Constant.Special.OPAQUE : constants.get(i);
            edits.replace(
                    new Span(placeholders[i], placeholders[i] + 1),
                    value instanceof Constant.Exact number
                            ? number.value().toPlainString()
                            : value instanceof Constant.Text text
                                    ? Sql.string(text.value())
                                    : "(" + execute.text(values.get(i)) + ")");
        }
        return edits.render(sql.all());
    }
}
