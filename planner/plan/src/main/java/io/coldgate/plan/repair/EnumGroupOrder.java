package io.coldgate.plan.repair;

import static java.util.stream.Collectors.joining;

import io.coldgate.plan.resolve.EnumPropagation;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps an ENUM or SET in the order of its numbers where the server sorts without being asked to. */
public final class EnumGroupOrder {
    private final QueryContext context;
    private final Statement sql;
    private final Edits edits;
    private final Function<Span, @Nullable String> numberOf;
    private final List<Map.Entry<Integer, String>> additions = new ArrayList<>();

    /** @param numberOf the number of the ENUM or SET column that an expression is, or null if it is none */
    EnumGroupOrder(QueryContext context, Edits edits, Function<Span, @Nullable String> numberOf) {
        this.context = context;
        this.sql = context.sql();
        this.edits = edits;
        this.numberOf = numberOf;
    }

    /** For the inside of GROUP_CONCAT or JSON_ARRAYAGG. DISTINCT sorts by the arguments, and a position counts them. */
    void sortConcatenation(Span inside) {
        boolean distinct = sql.is(inside.from(), "DISTINCT");
        int end = sql.find(inside, Set.of("SEPARATOR", "LIMIT"));
        int order = Math.min(end, sql.find(inside, Set.of("ORDER")));
        List<Span> arguments = sql.list(new Span(inside.from() + (distinct ? 1 : 0), order));
        for (Span typed : sql.list(new Span(order + 2, end))) {
            Span key = sql.withoutDirection(typed);
            String number = key.size() == 1 && sql.get(key.from()).isInteger()
                    ? numberOf.apply(arguments.get(Integer.parseInt(sql.text(key)) - 1))
                    : null;
            if (number != null) {
                edits.replace(key, number);
            }
        }
        if (distinct && order == end && arguments.stream().anyMatch(argument -> numberOf.apply(argument) != null)) {
            edits.append(
                    end - 1,
                    IntStream.range(0, arguments.size())
                            .mapToObj(i -> Objects.toString(numberOf.apply(arguments.get(i)), String.valueOf(i + 1)))
                            .collect(joining(", ", "ORDER BY ", "")));
        }
    }

    /** MariaDB sorts groups unasked, and both servers sort a rollup. */
    void sortGroups(QueryBlock block) {
        if (!block.has(Clause.GROUP) || block.has(Clause.ORDER)) {
            return;
        }
        Span clause = block.clause(Clause.GROUP);
        boolean seen = block.has(Clause.LIMIT)
                || block.equals(context.structure().root().only());
        if (sql.is(clause.from(), "ROLLUP") && sql.isCall(clause.from())) {
            sortRollup(block, sql.list(sql.inside(clause.from() + 1)), seen);
        } else if (EnumPropagation.rollsUp(sql, block)) {
            sortRollup(block, sql.list(new Span(clause.from(), clause.to() - 2)), seen);
        } else if (seen && sql.dialect().version().mariaDb()) {
            List<Span> keys = sql.list(clause);
            if (keys.stream().anyMatch(key -> numberKey(block, key) != null)) {
                Clause last = block.has(Clause.WINDOW)
                        ? Clause.WINDOW
                        : block.has(Clause.HAVING) ? Clause.HAVING : Clause.GROUP;
                add(
                        block.clause(last).to() - 1,
                        keys.stream()
                                .map(key -> Objects.toString(numberKey(block, key), edits.render(key)))
                                .collect(joining(", ", "ORDER BY ", "")));
            }
        }
    }

    /**
     * Groups by the number ahead of the label. That adds levels of totals, so the pair stands between two constant keys:
     * a row is surplus if just one of those is rolled up.
     */
    private void sortRollup(QueryBlock block, List<Span> keys, boolean seen) {
        if ((!seen && block.query().users().isEmpty())
                || keys.stream().allMatch(key -> numberKey(block, key) == null)) {
            return;
        }
        // MariaDB does not apply HAVING to the totals that it writes to a temporary table. MySQL itself sorts by label
        // under most plans for a join.
        if ((block.tables().size() > 1 && !sql.dialect().version().mariaDb())
                || block.distinct()
                || context.numbersRows(block)
                || sql.has(block.span(), Set.of("SQL_BUFFER_RESULT"))
                || block.items().stream().anyMatch(context.columns()::isStar)) {
            if (block.has(Clause.LIMIT)) {
                throw Refusal.SYNTAX.of("WITH ROLLUP LIMIT");
            }
            return;
        }
        List<String> wanted = new ArrayList<>();
        for (Span key : keys) {
            String number = numberKey(block, key);
            if (number != null) {
                String before = mark(block, "_coldgate_before" + key.from());
                String after = mark(block, "_coldgate_after" + key.from());
                add(key.from() - 1, before + ", " + number + ",");
                add(key.to() - 1, ", " + after);
                wanted.add((sql.dialect().version().mariaDb() ? "%s <=> %s" : "GROUPING(%s) = GROUPING(%s)")
                        .formatted(before, after));
            }
        }
        String condition = String.join(" AND ", wanted);
        Span having = block.clause(Clause.HAVING);
        if (having.isEmpty()) {
            add(block.clause(Clause.GROUP).to() - 1, "HAVING " + condition);
        } else {
            add(having.from() - 1, "(");
            add(having.to() - 1, ") AND " + condition);
        }
    }

    /** A constant key. MariaDB has no GROUPING, and shows HAVING that a key is rolled up only if it is a column. */
    private String mark(QueryBlock block, String name) {
        if (!sql.dialect().version().mariaDb()) {
            return "CONCAT('" + name + "')";
        }
        add(
                block.clause(Clause.FROM).to() - 1,
                ", JSON_TABLE('[0]', '$[*]' COLUMNS (%1$s INT PATH '$')) AS %1$s".formatted(name));
        return name;
    }

    /** A key of GROUP BY as its number, in the same direction. Null if it is no ENUM or SET column. */
    private @Nullable String numberKey(QueryBlock block, Span typed) {
        Span key = sql.withoutDirection(typed);
        QueryBlock.Item item = context.columns().itemAt(block, key);
        ColumnName name = ColumnName.of(sql, key);
        if (name != null && !context.columns().isInScope(name, block)) {
            item = block.items().stream()
                    .filter(entry -> name.name().equalsIgnoreCase(entry.alias()))
                    .findFirst()
                    .orElse(null);
        }
        String number = numberOf.apply(item == null ? key : item.expression());
        return number == null ? null : number + (sql.is(typed.to() - 1, "DESC") ? " DESC" : "");
    }

    private void add(int after, String raw) {
        additions.add(Map.entry(after, raw));
    }

    /** Writes what {@link #sortGroups} found to be missing. Call it last, as a replacement would swallow it. */
    void finish() {
        additions.forEach(addition -> edits.append(addition.getKey(), addition.getValue()));
    }
}
