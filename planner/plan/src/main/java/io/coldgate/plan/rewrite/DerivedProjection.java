package io.coldgate.plan.rewrite;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.FullTextMatch;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The columns of a derived table or CTE that makes each of its rows from one row of an archived table. */
record DerivedProjection(WrappedTable table, List<Output> outputs) {
    /**
     * One of its columns.
     *
     * @param sql its expression, for {@link WrappedTable#fromEntry}
     * @param column set if it is just a column of the table
     * @param constant whether it uses no column
     */
    record Output(String name, RawSql sql, @Nullable Column column, boolean constant) {}

    /** Null if the inner block does more than that, or if evaluating a part of it twice could be noticed. */
    static @Nullable DerivedProjection of(WrappedTable table, VolatilityCheck volatility) {
        Select select = table.inner().select();
        if (table.inner().aggregates()
                || select.anyMatch(DerivedProjection::dependsOnItsBlock)
                || volatility.isVolatile(select)
                || table.condition() == null) {
            return null;
        }
        List<String> names = table.inner().query().columnNames();
        List<Output> outputs = new ArrayList<>();
        for (SelectItem item : select.items()) {
            if (item.expression() instanceof Star && names.isEmpty()) {
                table.archive().layout().columns().stream()
                        .filter(column -> !column.invisible())
                        .forEach(column ->
                                outputs.add(new Output(column.name(), table.qualified(column.name()), column, false)));
                continue;
            }
            String name = outputs.size() < names.size() ? names.get(outputs.size()) : nameOf(item);
            Output output = name == null ? null : output(table, name, item.expression());
            if (output == null) {
                return null;
            }
            outputs.add(output);
        }
        return new DerivedProjection(table, outputs);
    }

    /** Whether the node's value depends on its block's tables or neighbouring rows, and not just on its operands. */
    static boolean dependsOnItsBlock(Node node) {
        return node instanceof FullTextMatch
                || (node instanceof Call call && (call.window() != null || call.is("VALUES", "VALUE")));
    }

    /** Null if the server names the entry by its text. */
    static @Nullable String nameOf(SelectItem item) {
        return item.alias() == null && item.expression().unwrapped() instanceof ColumnRef column
                ? column.name()
                : item.alias();
    }

    private static @Nullable Output output(WrappedTable table, String name, Expression expression) {
        RawSql sql = table.rewritten(expression.unwrapped());
        // A parameter takes its type from the place where it stands.
        if (sql == null || expression instanceof Star || expression.has(Placeholder.class)) {
            return null;
        }
        Column column = table.column(expression);
        return new Output(
                name, column != null ? sql : RawSql.format("(%s)", sql), column, !expression.has(ColumnRef.class));
    }

    @Nullable
    Output output(String name) {
        return outputs.stream()
                .filter(output -> output.name().equalsIgnoreCase(name))
                .findFirst()
                .orElse(null);
    }

    /** Whether each output is a column of the table, and no two are the same one. */
    boolean onlyRenames() {
        return outputs.stream()
                        .map(Output::column)
                        .filter(Objects::nonNull)
                        .distinct()
                        .count()
                == outputs.size();
    }
}
