package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;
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
import io.coldgate.plan.write.RowChoice;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.plan.write.WriteVolatility;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Node;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Asks MySQL beforehand what values a statement will meet. Each query locks what it reads, so that it sees the newest
 * rows as the statement will, and starts no snapshot.
 */
final class LockingProbes {
    static final int MAX_ROWS = 100_000;

    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final WriteStatement write;
    private final Statement sql;
    private final PhantomCheck phantoms;
    private final WriteVolatility volatility;

    LockingProbes(StatementContext context, CatalogSnapshot catalog, WriteStatement write, PhantomCheck phantoms) {
        this.phantoms = phantoms;
        this.context = context;
        this.catalog = catalog;
        this.write = write;
        this.sql = write.sql();
        this.volatility = new WriteVolatility(write, catalog::isStoredFunction);
    }

    WriteVolatility volatility() {
        return volatility;
    }

    /** As {@link RowChoice#of}. It stops the clock, so that the statement will see the time that the probes saw. */
    @Nullable
    RowChoice choice(List<String> deciding) {
        RowChoice choice = RowChoice.of(write, volatility, deciding);
        if (choice != null && FunctionRegistry.calls(write.node(), Volatility.CLOCK)) {
            context.stopClock();
        }
        return choice;
    }

    /** A query, raw, for some expressions over the chosen rows. */
    String select(List<String> expressions, RowChoice choice) {
        return locked(
                write.select(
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
        Node source = requireNonNull(write.query());
        if (volatility.isVolatile(source)) {
            return null;
        }
        String query = sql.text(source);
        if (phantoms.arePossible()) {
            if (!undisturbed
                    && !phantoms.canBeFoundIn(structure(query)
                            .tables()
                            .flatMap(table -> Stream.ofNullable(
                                    table.table(context.state().schema())))
                            .toList())) {
                return phantoms.giveUp();
            }
            query = undisturbed
                    ? query
                    : InsertSelectWidener.despiteInsertInto(
                            target, structure(query), catalog, context.state().schema());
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
        text.root().all(Call.class).stream()
                .filter(WriteVolatility::isUuid)
                .forEach(call -> fixed.replace(call, "'00000000-0000-1000-8000-000000000000'"));
        return fixed.render();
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
                ViewExpander.withoutTableStatements(new Statement(query, sql.dialect())), catalog.namesIgnoreCase());
    }

    /**
     * The distinct values that a query would write to some columns; null if there are too many, or the server objects.
     *
     * @param width how many columns the query has
     * @param positions where each of the columns is among them
     */
    @Nullable
    List<List<Constant>> values(String query, int width, List<Column> columns, List<Integer> positions) {
        List<List<Constant>> rows = new ConstantEvaluator(context, sql)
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
