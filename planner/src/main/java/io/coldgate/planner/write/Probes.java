package io.coldgate.planner.write;

import static java.util.stream.Collectors.joining;

import io.coldgate.planner.plan.Constant;
import io.coldgate.planner.plan.Constants;
import io.coldgate.planner.route.Knowledge;
import io.coldgate.planner.route.Unfolding;
import io.coldgate.planner.session.Execution;
import io.coldgate.planner.sql.ColumnName;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Locks;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import io.coldgate.planner.sql.Token;
import io.coldgate.storage.table.Column;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks MySQL beforehand what values a statement will meet. Each query locks what it reads, so that it sees the newest
 * rows as the statement will, and starts no snapshot.
 */
final class Probes {
    static final int MAX_ROWS = 100_000;

    /** They give a new value each time, so a value that one gave here is as absent from the archive as the next. */
    private static final Set<String> NEVER_REPEAT = Keywords.of("UUID UUID_SHORT SYS_GUID");

    private static final Set<String> SHORTENING =
            Keywords.of("LEFT RIGHT MID SUBSTR SUBSTRING SUBSTRING_INDEX CRC32 MOD %");

    private final Execution execution;
    private final Knowledge knowledge;
    private final Outline outline;
    private final Statement sql;

    Probes(Execution execution, Knowledge knowledge, Outline outline) {
        this.execution = execution;
        this.knowledge = knowledge;
        this.outline = outline;
        this.sql = outline.sql();
    }

    /** Whether evaluating the span now and again in the statement could differ in a way that matters, or leave a trace. */
    boolean isVolatile(Span span) {
        boolean assigns = sql.all()
                .indexes()
                .anyMatch(i -> sql.is(i, ":=") && sql.get(i - 1).kind() == Token.Kind.VARIABLE);
        return span.indexes()
                .anyMatch(i -> (assigns && sql.get(i).kind() == Token.Kind.VARIABLE)
                        || (sql.is(i, "VALUE") && sql.is(i + 1, "FOR"))
                        || (sql.isCall(i)
                                && (knowledge.isStoredFunction(sql.name(i))
                                        || (sql.get(i).in(NEVER_REPEAT)
                                                ? sql.has(span, SHORTENING)
                                                : sql.get(i).in(Keywords.VOLATILE)
                                                        && !(sql.is(i, "LAST_INSERT_ID") && sql.is(i + 2, ")"))))));
    }

    /**
     * A query, raw, for some expressions over at least the rows that the UPDATE or DELETE changes; null if there is none.
     *
     * @param deciding columns that make a LIMIT pick the same values each time, if it is ordered by them all
     */
    @Nullable
    String changedRows(List<String> expressions, List<String> deciding) {
        Span selection = outline.selection();
        if (isVolatile(outline.tables()) || isVolatile(outline.with())) {
            return null;
        }
        int order = sql.find(selection, Set.of("ORDER", "LIMIT"));
        Span tail = new Span(order, selection.to());
        List<Span> conjuncts = sql.conjuncts(new Span(selection.from() + 1, order));
        Set<String> sorted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        sql.list(new Span(order + 2, sql.find(tail, Set.of("LIMIT")))).stream()
                .flatMap(key -> Stream.ofNullable(ColumnName.of(sql, sql.withoutDirection(key))))
                .forEach(key -> sorted.add(key.name()));
        boolean limited = sorted.containsAll(deciding)
                && !isVolatile(selection)
                && !outline.ignore()
                && sql.has(tail, Set.of("LIMIT"));
        if (sql.has(sql.all(), Keywords.CLOCK)) {
            execution.stopClock();
        }
        return locked(
                outline.select(
                        IntStream.range(0, expressions.size())
                                .mapToObj(i -> expressions.get(i) + " AS _coldgate_" + i)
                                .toList(),
                        conjuncts.stream()
                                        .filter(conjunct -> !isVolatile(conjunct))
                                        .map(conjunct -> " AND (" + sql.text(conjunct) + ")")
                                        .collect(joining("", "WHERE TRUE", " "))
                                + (limited ? sql.text(tail) : "")),
                true);
    }

    String locked(String query, boolean exclusive) {
        return Locks.everywhere(
                new Structure(
                        Unfolding.withoutTableStatements(new Statement(query, sql.dialect())),
                        knowledge.namesIgnoreCase()),
                exclusive);
    }

    /**
     * The distinct values that a query would write to some columns; null if there are too many, or the server objects.
     *
     * @param width how many columns the query has
     * @param positions where each of the columns is among them
     */
    @Nullable
    List<List<Constant>> values(String query, int width, List<Column> columns, List<Integer> positions) {
        String names = IntStream.range(0, width).mapToObj(i -> "c" + i).collect(joining(", "));
        List<List<Constant>> rows = new Constants(execution, sql)
                .query(
                        IntStream.range(0, columns.size())
                                .mapToObj(i -> StoredForm.cast(columns.get(i), "c" + positions.get(i)))
                                .toList(),
                        "FROM (WITH _coldgate_rows (" + names + ") AS (" + query
                                + ") SELECT * FROM _coldgate_rows) AS _coldgate_rows LIMIT " + (MAX_ROWS + 1));
        return rows == null || rows.size() > MAX_ROWS ? null : rows;
    }

    /** As {@link #values(String, int, List, List)}, for a query of exactly these columns. */
    @Nullable
    List<List<Constant>> values(@Nullable String query, List<Column> columns) {
        return query == null
                ? null
                : values(
                        query,
                        columns.size(),
                        columns,
                        IntStream.range(0, columns.size()).boxed().toList());
    }
}
