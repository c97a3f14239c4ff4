package io.coldgate.execution.route;

import io.coldgate.core.mysql.Sql;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.Placeholders;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.PreparedCommand.Execute;
import io.coldgate.sql.tree.PreparedCommand.ExecuteImmediate;
import io.coldgate.sql.tree.PreparedCommand.ExecuteNamed;
import io.coldgate.sql.tree.PreparedCommand.Prepare;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.HashSet;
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

    /** The statement with the values after {@code USING} as literals. */
    static RawSql bind(Named named, Statement execute, List<Expression> arguments, StatementContext context) {
        Statement sql = new Statement(named.typed(), execute.dialect());
        List<Span> placeholders = Placeholders.in(sql);
        if (placeholders.size() != arguments.size()) {
            throw Refusal.WRONG_ARGUMENTS.of("EXECUTE");
        }
        List<Constant> constants = new ConstantEvaluator(context, execute).of(arguments);
        Set<Span> selected = placeholders.isEmpty() ? Set.of() : selectedPlaceholders(sql);
        Edits edits = new Edits(sql);
        for (int i = 0; i < placeholders.size(); i++) {
            // A variable that is selected gives the result column its type, which a literal's may not equal.
            Constant value = selected.contains(placeholders.get(i)) ? Constant.Special.OPAQUE : constants.get(i);
            edits.replace(
                    placeholders.get(i),
                    value instanceof Constant.Exact number
                            ? RawSql.of(number.value().toPlainString())
                            : value instanceof Constant.Text text
                                    ? RawSql.of(Sql.string(text.value()))
                                    : RawSql.format("(%s)", execute.text(arguments.get(i))));
        }
        return edits.render();
    }

    /** The placeholders that are an entry of the outer select list, or the first operand of one. */
    private static Set<Span> selectedPlaceholders(Statement sql) {
        Set<Span> selected = new HashSet<>();
        for (SelectItem item : sql.root().own(SelectItem.class)) {
            Expression first = item.expression();
            while (first instanceof Binary binary) {
                first = binary.left();
            }
            if (first instanceof Placeholder) {
                selected.add(first.span());
            }
        }
        return selected;
    }
}
