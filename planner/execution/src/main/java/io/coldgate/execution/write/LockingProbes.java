package io.coldgate.execution.write;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.rewrite.LockingRewrite;
import io.coldgate.plan.rewrite.ViewExpander;
import io.coldgate.plan.write.AssignmentCast;
import io.coldgate.plan.write.InsertSelectWidener;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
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
final class LockingProbes {
    static final int MAX_ROWS = 100_000;

    /** They give a new value each time, so a value that one gave here is as absent from the archive as the next. */
    static final Set<String> NEVER_REPEAT = Keywords.of("UUID UUID_SHORT SYS_GUID");

    private static final Set<String> SHORTENING =
            Keywords.of("LEFT RIGHT MID SUBSTR SUBSTRING SUBSTRING_INDEX CRC32 MOD %");

    private final StatementContext execution;
    private final CatalogSnapshot knowledge;
    private final WriteStatement outline;
    private final Statement sql;
    private final PhantomCheck phantoms;

    /**
     * Raw SQL that chooses at least the rows that an UPDATE or DELETE changes.
     *
     * @param limit ORDER BY and LIMIT, or nothing
     * @param exact whether it chooses no others
     */
    record Choice(String where, String limit, boolean exact) {
        Choice unlimited() {
            return new Choice(where, "", exact && limit.isEmpty());
        }
    }

    LockingProbes(
            StatementContext execution, CatalogSnapshot knowledge, WriteStatement outline, PhantomCheck phantoms) {
        this.phantoms = phantoms;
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

    /** Whether the span could choose other rows the next time. */
    private boolean isRandom(Span span) {
        return isVolatile(span)
                || span.indexes().anyMatch(i -> sql.isCall(i) && sql.get(i).in(NEVER_REPEAT));
    }

    /**
     * Null if the rows cannot be chosen beforehand.
     *
     * @param deciding columns that make a LIMIT pick the same values each time, if it is ordered by them all
     */
    @Nullable
    Choice choice(List<String> deciding) {
        Span selection = outline.selection();
        if (isRandom(outline.tables()) || isRandom(outline.with())) {
            return null;
        }
        int order = sql.find(selection, Set.of("ORDER", "LIMIT"));
        Span tail = new Span(order, selection.to());

        Set<String> sorted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        sql.list(new Span(order + 2, sql.find(tail, Set.of("LIMIT")))).stream()
                .flatMap(key -> Stream.ofNullable(ColumnName.of(sql, sql.withoutDirection(key))))
                .forEach(key -> sorted.add(key.name()));
        boolean limited = sorted.containsAll(deciding)
                && !isRandom(selection)
                && !outline.ignore()
                && sql.has(tail, Set.of("LIMIT"));
        if (sql.has(sql.all(), Keywords.CLOCK)) {
            execution.stopClock();
        }
        String where = sql.conjuncts(outline.where()).stream()
                .filter(conjunct -> !isRandom(conjunct))
                .map(conjunct -> " AND (" + sql.text(conjunct) + ")")
                .collect(joining("", "TRUE", ""));
        return new Choice(
                where,
                limited ? sql.text(tail) : "",
                !isRandom(selection) && (limited || !sql.has(tail, Set.of("LIMIT"))));
    }

    /** A query, raw, for some expressions over the chosen rows. */
    String select(List<String> expressions, Choice choice) {
        return locked(
                outline.select(
                        IntStream.range(0, expressions.size())
                                .mapToObj(i -> expressions.get(i) + " AS _coldgate_" + i)
                                .toList(),
                        "WHERE " + choice.where() + phantoms.andNoPhantom() + " " + choice.limit()),
                true);
    }

    /**
     * A query, raw, for the rows that an INSERT selects; null if the statement could write others unnoticed. Where
     * there can be phantoms, the caller must ask again after the statement.
     *
     * @param undisturbed whether an upsert changes nothing in its own table that decides the rows or their keys
     * @param width how many columns the query has
     * @param positions where the keys that the caller needs are among them
     */
    @Nullable
    String selectedRows(LiveTable target, boolean undisturbed, int width, List<Integer> positions) {
        if (isVolatile(outline.query())) {
            return null;
        }
        String query = sql.text(outline.query());
        if (phantoms.arePossible()) {
            if (!undisturbed
                    && !phantoms.canBeFoundIn(structure(query)
                            .tables()
                            .flatMap(table -> Stream.ofNullable(
                                    table.table(execution.state().schema())))
                            .toList())) {
                return phantoms.giveUp();
            }
            query = undisturbed
                    ? query
                    : InsertSelectWidener.despiteInsertInto(
                            target,
                            structure(query),
                            knowledge,
                            execution.state().schema());
            if (query == null) {
                return phantoms.giveUp();
            }
            phantoms.readLocks().keep(query, width, positions);
        }
        return locked(query, false);
    }

    List<String> qualified(String alias, List<String> columns) {
        return columns.stream()
                .map(column -> sql.dialect().name(alias) + "." + sql.dialect().name(column))
                .toList();
    }

    String locked(String query, boolean exclusive) {
        return LockingRewrite.everywhere(structure(query), exclusive);
    }

    /** The query, raw, with a constant for each UUID, so that it gives the same rows twice. */
    String withFixedUuids(String query) {
        Statement text = new Statement(query, sql.dialect());
        Edits fixed = new Edits(text);
        text.all()
                .indexes()
                .filter(i -> text.isCall(i) && text.get(i).in(NEVER_REPEAT))
                .forEach(i -> fixed.replace(new Span(i, text.after(i + 1)), "'00000000-0000-1000-8000-000000000000'"));
        return fixed.render(text.all());
    }

    /** A derived table, raw, with the rows of a query that has this many {@linkplain #column columns}. */
    static String asTable(String query, int width) {
        String names = IntStream.range(0, width).mapToObj(LockingProbes::column).collect(joining(", "));
        return "(WITH _coldgate_rows (" + names + ") AS (" + query
                + ") SELECT * FROM _coldgate_rows) AS _coldgate_rows";
    }

    static String column(int position) {
        return "c" + position;
    }

    QueryStructure structure(String query) {
        return new QueryStructure(
                ViewExpander.withoutTableStatements(new Statement(query, sql.dialect())), knowledge.namesIgnoreCase());
    }

    /**
     * The distinct values that a query would write to some columns; null if there are too many, or the server objects.
     *
     * @param width how many columns the query has
     * @param positions where each of the columns is among them
     */
    @Nullable
    List<List<Constant>> values(String query, int width, List<Column> columns, List<Integer> positions) {
        List<List<Constant>> rows = new ConstantEvaluator(execution, sql)
                .query(
                        IntStream.range(0, columns.size())
                                .mapToObj(i -> AssignmentCast.cast(columns.get(i), column(positions.get(i))))
                                .toList(),
                        "FROM " + asTable(query, width) + " LIMIT " + (MAX_ROWS + 1));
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
