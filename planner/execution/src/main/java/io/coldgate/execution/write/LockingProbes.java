package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.rewrite.LockingRewrite;
import io.coldgate.plan.rewrite.ViewExpander;
import io.coldgate.plan.write.AssignmentCast;
import io.coldgate.plan.write.InsertSelectWidener;
import io.coldgate.plan.write.MonotoneQuery;
import io.coldgate.plan.write.TargetRowQuery;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.plan.write.WriteVolatility;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Node;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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

    /** As {@link TargetRowQuery#of}. It stops the clock, so that the statement will see the time that the probes saw. */
    @Nullable
    TargetRowQuery choice(List<String> deciding) {
        TargetRowQuery choice = TargetRowQuery.of(write, volatility, deciding);
        if (choice != null && FunctionRegistry.calls(write.node(), Volatility.CLOCK)) {
            context.stopClock();
        }
        return choice;
    }

    /** A query for some expressions over the chosen rows. */
    RawSql select(List<RawSql> expressions, TargetRowQuery choice) {
        return locked(
                write.select(
                        IntStream.range(0, expressions.size())
                                .mapToObj(i -> RawSql.format("%s AS _coldgate_%s", expressions.get(i), i))
                                .toList(),
                        RawSql.format("WHERE %s%s %s", choice.where(), phantoms.andNoPhantom(), choice.limit())),
                true);
    }

    /**
     * The values that the query of an INSERT gives some columns; null if the statement could write others unnoticed.
     * Where there can be phantoms, the caller must ask again after the statement.
     *
     * @param undisturbed whether an upsert changes nothing in its own table that decides the rows or their keys
     * @param width how many columns the query has
     * @param positions where each of the columns is among them
     */
    @Nullable
    List<List<Constant>> selectedValues(
            LiveTable target, boolean undisturbed, int width, List<Column> columns, List<Integer> positions) {
        Node source = requireNonNull(write.query());
        if (volatility.isVolatile(source)) {
            return null;
        }
        RawSql typed = sql.text(source);
        if (!phantoms.arePossible()) {
            return values(locked(typed, false), width, casts(columns, positions));
        }
        QueryStructure structure = structure(typed);
        String schema = context.state().schema();
        List<TableName> tables = structure
                .tables()
                .flatMap(table -> Stream.ofNullable(table.table(schema)))
                .toList();
        RawSql query = undisturbed
                ? typed
                : phantoms.canBeFoundIn(tables)
                        ? InsertSelectWidener.despiteInsertInto(target, structure, catalog, schema)
                        : null;
        if (query == null) {
            phantoms.giveUp();
            return null;
        }
        phantoms.readLocks().keep(query, width, positions);
        if (MonotoneQuery.onlyGrows(structure(query)) && !phantoms.hasView(tables)) {
            return values(locked(query, false), width, casts(columns, positions));
        }
        if (context.maybeUncommitted()) {
            // The statement has no snapshot, so a key could come and go between any two checks.
            phantoms.giveUp();
            return null;
        }
        return expectedValues(query, width, columns, positions);
    }

    /** Reads the values together with their digests, and has the statement fail if it selects any others. */
    private @Nullable List<List<Constant>> expectedValues(
            RawSql query, int width, List<Column> columns, List<Integer> positions) {
        List<RawSql> items = new ArrayList<>(casts(columns, positions));
        items.add(ExpectedKeys.digest(positions));
        List<List<Constant>> rows = values(locked(withFixedUuids(query), false), width, items);
        if (rows == null) {
            return null;
        }
        Set<BigDecimal> digests = new HashSet<>();
        for (List<Constant> row : rows) {
            if (!(row.get(columns.size()) instanceof Constant.Exact digest)) {
                return null;
            }
            digests.add(digest.value());
        }
        phantoms.readLocks().expect(query, width, positions, digests);
        return rows.stream().map(row -> row.subList(0, columns.size())).toList();
    }

    List<RawSql> qualified(String alias, List<String> columns) {
        return columns.stream()
                .map(column -> RawSql.format(
                        "%s.%s", sql.dialect().name(alias), sql.dialect().name(column)))
                .toList();
    }

    RawSql locked(RawSql query, boolean exclusive) {
        return LockingRewrite.everywhere(structure(query), exclusive);
    }

    /** The query with a constant for each UUID, so that it gives the same rows twice. */
    RawSql withFixedUuids(RawSql query) {
        Statement text = new Statement(query, sql.dialect());
        Edits fixed = new Edits(text);
        text.root().all(Call.class).stream()
                .filter(WriteVolatility::isUuid)
                .forEach(call -> fixed.replace(call, RawSql.of("'00000000-0000-1000-8000-000000000000'")));
        return fixed.render();
    }

    /** A derived table with the rows of a query that has this many {@linkplain #column columns}. */
    static RawSql asTable(RawSql query, int width) {
        RawSql names = IntStream.range(0, width).mapToObj(LockingProbes::column).collect(RawSql.joining(", "));
        return RawSql.format(
                "(WITH _coldgate_rows (%s) AS (%s) SELECT * FROM _coldgate_rows) AS _coldgate_rows", names, query);
    }

    static RawSql column(int position) {
        return RawSql.format("c%s", position);
    }

    QueryStructure structure(RawSql query) {
        return new QueryStructure(
                ViewExpander.withoutTableStatements(new Statement(query, sql.dialect())), catalog.namesIgnoreCase());
    }

    /** The distinct values that a query would write to the columns; null if there are too many, or the server objects. */
    @Nullable
    List<List<Constant>> values(@Nullable RawSql query, List<Column> columns) {
        List<Integer> positions = IntStream.range(0, columns.size()).boxed().toList();
        return query == null ? null : values(query, columns.size(), casts(columns, positions));
    }

    /** @param items SQL over the {@linkplain #column columns} of a query that has {@code width} of them */
    private @Nullable List<List<Constant>> values(RawSql query, int width, List<RawSql> items) {
        List<List<Constant>> rows = new ConstantEvaluator(context, sql)
                .query(items, RawSql.format("FROM %s LIMIT %s", asTable(query, width), MAX_ROWS + 1));
        return rows == null || rows.size() > MAX_ROWS ? null : rows;
    }

    private static List<RawSql> casts(List<Column> columns, List<Integer> positions) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> AssignmentCast.cast(columns.get(i), column(positions.get(i))))
                .toList();
    }
}
