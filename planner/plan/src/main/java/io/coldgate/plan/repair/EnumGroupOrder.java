package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Aggregation;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps an ENUM or SET in the order of its numbers where the server sorts without being asked to. */
final class EnumGroupOrder {
    private final QueryContext context;
    private final boolean mariaDb;
    private final Edits edits;
    private final EnumNumbers numbers;
    private final List<Runnable> additions = new ArrayList<>();
    private int markers;

    EnumGroupOrder(QueryContext context, Edits edits) {
        this.context = context;
        this.mariaDb = context.sql().dialect().version().mariaDb();
        this.edits = edits;
        this.numbers = new EnumNumbers(context);
    }

    /** For GROUP_CONCAT or JSON_ARRAYAGG. DISTINCT sorts by the arguments, and a position in ORDER BY counts them. */
    void sortConcatenation(Call call) {
        Aggregation clauses = call.aggregation();
        if (clauses == null) {
            return;
        }
        List<Expression> arguments = call.arguments();
        for (OrderKey key : clauses.orderBy()) {
            int position = NameBinder.position(key.expression());
            RawSql number =
                    position >= 1 && position <= arguments.size() ? numbers.of(arguments.get(position - 1)) : null;
            if (number != null) {
                edits.replace(key.expression(), number);
            }
        }
        if (clauses.distinct()
                && clauses.orderBy().isEmpty()
                && arguments.stream().anyMatch(argument -> numbers.of(argument) != null)) {
            edits.append(
                    arguments.get(arguments.size() - 1),
                    IntStream.range(0, arguments.size())
                            .mapToObj(i -> Objects.requireNonNullElse(
                                    numbers.of(arguments.get(i)), RawSql.of(String.valueOf(i + 1))))
                            .collect(RawSql.joining(", ", "ORDER BY ", "")));
        }
    }

    /** MariaDB sorts groups unasked, and both servers sort a rollup. */
    void sortGroups(QueryBlock block) {
        Select select = block.select();
        boolean orderShows = select.limit() != null
                || block.equals(context.structure().root().only());
        boolean sorted = select.rollup() ? orderShows || !block.query().users().isEmpty() : orderShows && mariaDb;
        if (!sorted
                || !select.orderBy().isEmpty()
                || select.groupBy().stream().allMatch(key -> numberKey(block, key) == null)) {
            return;
        }
        if (select.rollup()) {
            sortRollup(block);
            return;
        }
        RawSql orderBy = select.groupBy().stream()
                .map(key -> Objects.requireNonNullElse(numberKey(block, key), edits.render(key)))
                .collect(RawSql.joining(", ", "ORDER BY ", ""));
        Node last = select.windows().isEmpty()
                ? select.having()
                : select.windows().get(select.windows().size() - 1);
        additions.add(() -> edits.append(last == null ? select.groupByClause() : last.span(), orderBy));
    }

    /**
     * Groups by the number ahead of the label. That adds levels of totals, which HAVING must remove again. So the pair
     * stands between two constant keys, and a row is surplus if just one of those is rolled up.
     */
    private void sortRollup(QueryBlock block) {
        Select select = block.select();
        // MariaDB does not apply HAVING to the totals that it writes to a temporary table. MySQL itself sorts by label
        // under most plans for a join.
        if ((block.tables().size() > 1 && !mariaDb)
                || block.distinct()
                || block.hasWindowFunction()
                || select.options().contains("SQL_BUFFER_RESULT")
                || block.hasStar()) {
            if (select.limit() != null) {
                throw Refusal.SYNTAX.of("WITH ROLLUP LIMIT");
            }
            return;
        }
        List<String> conditions = new ArrayList<>();
        for (OrderKey key : select.groupBy()) {
            RawSql number = numberKey(block, key);
            if (number != null) {
                String before = marker(select);
                String after = marker(select);
                additions.add(() -> edits.prepend(key, RawSql.format("%s, %s,", before, number)));
                additions.add(() -> edits.append(key, RawSql.format(", %s", after)));
                conditions.add((mariaDb ? "%s <=> %s" : "GROUPING(%s) = GROUPING(%s)").formatted(before, after));
            }
        }
        String condition = String.join(" AND ", conditions);
        Expression having = select.having();
        if (having == null) {
            additions.add(() -> edits.append(select.groupByClause(), RawSql.format("HAVING %s", condition)));
        } else {
            additions.add(() -> edits.prepend(having, RawSql.of("(")));
            additions.add(() -> edits.append(having, RawSql.format(") AND %s", condition)));
        }
    }

    /** A new constant key. MariaDB has no GROUPING, and shows HAVING that a key is rolled up only if it is a column. */
    private String marker(Select select) {
        String name = "_coldgate_marker" + markers++;
        if (!mariaDb) {
            return "CONCAT('" + name + "')";
        }
        String table =
                "JSON_TABLE(_ascii'[0]', _ascii'$[*]' COLUMNS (%1$s INT PATH _ascii'$')) AS %1$s".formatted(name);
        additions.add(() -> edits.append(requireNonNull(select.from()), RawSql.format(", %s", table)));
        return name;
    }

    /** A key of GROUP BY as its number, in the same direction. Null if it is no ENUM or SET column. */
    private @Nullable RawSql numberKey(QueryBlock block, OrderKey key) {
        Expression expression = key.expression().unwrapped();
        Binding binding = expression instanceof ColumnRef name
                ? context.names().bind(name)
                : context.names().outputAt(expression, block);
        RawSql number = binding instanceof OutputColumn output && output.block().equals(block)
                ? numbers.of(output)
                : numbers.of(expression);
        return number == null ? null : number.concat(key.descending() ? " DESC" : "");
    }

    /** Writes what {@link #sortGroups} found to be missing. Call it last, as a replacement would swallow it. */
    void finish() {
        additions.forEach(Runnable::run);
    }
}
