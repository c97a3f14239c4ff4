package io.coldgate.plan.page;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.page.FirstRows.Kind;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Query.NestedQuery;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the blocks of a query that {@linkplain FirstRows the first rows of an archived table} decide. */
public final class FirstRowsFinder {
    private static final Limit ONE_ROW = new Limit(0, 1);

    /** No table has more rows. Clients write such a LIMIT only to have an offset. */
    private static final long MAX_ROWS = 1L << 40;

    private final QueryContext query;
    private final QueryBlock block;
    private final Select select;
    private final KeyColumns columns;

    private FirstRowsFinder(QueryContext query, QueryBlock block) {
        this.query = query;
        this.block = block;
        this.select = block.select();
        this.columns = new KeyColumns(query, block);
    }

    /** The caller must see to {@code SQL_CALC_FOUND_ROWS}, which counts later rows too. */
    public static List<FirstRows> find(QueryContext query) {
        if (!query.uses(Optimisation.TOP_ROWS)
                || !query.session().state().ordinaryMode()
                || query.volatility().isVolatile()) {
            return List.of();
        }
        return query.structure().blocks().stream()
                .flatMap(block -> new FirstRowsFinder(query, block).find().stream())
                .toList();
    }

    private List<FirstRows> find() {
        boolean extremes = select.groupBy().isEmpty() && block.aggregates();
        boolean eligible = (select.limit() != null || extremes || isInExists())
                && query.archives().keySet().stream().anyMatch(table -> select.contains(table.node()))
                && select.from() != null
                && select.having() == null
                && !select.rollup()
                && select.tail().procedure() == null
                && !block.hasWindowFunction()
                && !columns.lendsAggregate(block)
                && standsAlone();
        if (!eligible) {
            return List.of();
        }
        if (extremes) {
            return extremes();
        }
        Limit limit = Limit.of(query.session(), query.sql(), block, 1);
        if (limit == null || limit.count() == 0 || limit.count() > MAX_ROWS || limit.offset() > MAX_ROWS) {
            return List.of();
        }
        // Servers differ in what OFFSET means under EXISTS.
        FirstRows found = isInExists()
                ? limit.offset() == 0 ? unordered(Kind.ANY, ONE_ROW) : null
                : select.orderBy().isEmpty()
                        ? unordered(isNoPage(limit) ? Kind.ANY : Kind.UNORDERED, limit)
                        : page(limit);
        return found == null ? List.of() : List.of(found);
    }

    private boolean isInExists() {
        return block.equals(block.query().only())
                && query.sql().parent(block.query().node()) instanceof Subquery subquery
                && query.sql().parent(subquery) instanceof Exists;
    }

    private boolean isNoPage(Limit limit) {
        return limit.end() == 1 || select.items().stream().allMatch(item -> item.expression() instanceof Literal);
    }

    /** Whether a copy of the block's FROM and WHERE means the same anywhere in the statement. */
    private boolean standsAlone() {
        // On some servers, an outer LIMIT replaces one in parentheses.
        boolean ownLimit = query.sql()
                .ancestors(select)
                .takeWhile(node -> node instanceof NestedQuery)
                .allMatch(node -> ((NestedQuery) node).tail().isEmpty());
        return CteInliner.hasPlainCtes(query.structure()) && ownLimit && !isCorrelated();
    }

    private boolean isCorrelated() {
        boolean seesOthers = Stream.iterate(block.outer(), Objects::nonNull, QueryBlock::outer)
                .anyMatch(outer -> !outer.tables().isEmpty()
                        || outer.select().items().stream().noneMatch(item -> item.contains(select)));
        return seesOthers
                && !select.all(ColumnRef.class).stream()
                        .allMatch(name -> isInside(query.names().bind(name)));
    }

    private boolean isInside(@Nullable Binding binding) {
        return binding instanceof OutputColumn output
                ? select.contains(output.item())
                : binding instanceof TableColumn column
                        && select.contains(column.table().node());
    }

    private @Nullable FirstRows unordered(Kind kind, Limit limit) {
        List<RawSql> distinctOn = block.distinct() && limit.end() > 1 ? selectedColumns() : List.of();
        if (block.aggregates() || (block.distinct() && limit.end() > 1 && distinctOn.isEmpty())) {
            return null;
        }
        return query.archives().keySet().stream()
                .filter(table -> columns.passesRows(table, isInExists()))
                .findFirst()
                .map(table -> new FirstRows(kind, block, table, List.of(), limit, distinctOn, Map.of()))
                .orElse(null);
    }

    private @Nullable FirstRows page(Limit limit) {
        TableColumn first = columns.columnOf(select.orderBy().get(0).expression());
        Origin origin = columns.originOf(first);
        if (first == null || origin == null || (block.distinct() && block.aggregates())) {
            return null;
        }
        TableRef table = origin.table();
        List<Column> unique = query.archive(table).layout().key();
        List<PageKey> keys = new ArrayList<>();
        for (OrderKey each : select.orderBy()) {
            TableColumn column = columns.columnOf(each.expression());
            Origin source = columns.originOf(column);
            PageKey key = column != null && source != null && source.table().equals(table) && survives(column, source)
                    ? columns.keyOf(column, source, each.descending())
                    : null;
            if (key == null) {
                break;
            }
            if (!columnsOf(keys).contains(key.column())) {
                keys.add(key);
            }
            if (columnsOf(keys).containsAll(unique)) {
                break;
            }
        }
        return keys.isEmpty()
                ? null
                : new FirstRows(
                        Kind.PAGE,
                        block,
                        table,
                        keys,
                        limit,
                        distinctOn(keys),
                        columns.followers(table, origin.column()));
    }

    private static List<Column> columnsOf(List<PageKey> keys) {
        return keys.stream().map(PageKey::column).toList();
    }

    /** Whether all the rows that DISTINCT or GROUP BY makes one have the same value in the column. */
    private boolean survives(TableColumn column, Origin origin) {
        if (block.distinct()) {
            return query.names().tables().outputs(block).stream()
                    .anyMatch(output -> KeyColumns.isSame(columns.columnOf(output), column));
        }
        List<Column> grouped = groupColumns().stream()
                .flatMap(each -> Stream.ofNullable(columns.originOf(each)))
                .filter(each -> each.table().equals(origin.table()))
                .map(Origin::column)
                .toList();
        return select.groupBy().isEmpty()
                || grouped.contains(origin.column())
                || grouped.containsAll(query.archive(origin.table()).layout().key());
    }

    private List<TableColumn> groupColumns() {
        return select.groupBy().stream()
                .flatMap(key -> Stream.ofNullable(columns.columnOf(key.expression())))
                .toList();
    }

    private List<RawSql> distinctOn(List<PageKey> keys) {
        return block.distinct()
                ? Stream.concat(keys.stream().map(PageKey::sql), selectedColumns().stream())
                        .toList()
                : groupColumns().stream().map(columns::nameOf).toList();
    }

    private List<RawSql> selectedColumns() {
        return select.items().stream()
                .filter(item -> item.expression().unwrapped() instanceof ColumnRef)
                .map(item -> query.sql().text(item.expression()))
                .toList();
    }

    /** One for each aggregate, if the block uses its rows for nothing but MIN and MAX of one table's columns. */
    private List<FirstRows> extremes() {
        List<Call> calls = select.own(Call.class).stream()
                .filter(FunctionRegistry::callsAggregate)
                .toList();
        // A column outside them would take its value from a row of the server's choice.
        boolean alone = !block.hasStar()
                && select.items().stream()
                        .flatMap(item -> item.all(ColumnRef.class).stream())
                        .allMatch(name -> calls.stream().anyMatch(call -> call.contains(name)));
        List<FirstRows> found = calls.stream()
                .flatMap(call -> Stream.ofNullable(alone ? extreme(call) : null))
                .toList();
        return found.size() == calls.size()
                        && found.stream().map(FirstRows::table).distinct().count() == 1
                ? found
                : List.of();
    }

    private @Nullable FirstRows extreme(Call call) {
        TableColumn column = call.is("MIN", "MAX")
                        && call.arguments().size() == 1
                        && call.arguments().get(0).unwrapped() instanceof ColumnRef name
                ? columns.columnOf(name)
                : null;
        Origin origin = columns.originOf(column);
        PageKey key = column == null || origin == null ? null : columns.keyOf(column, origin, call.is("MAX"));
        // MIN and MAX compare a TIMESTAMP's local times, which go back when the clocks do.
        if (key == null
                || origin == null
                || (key.column().type().family() == TypeFamily.TIMESTAMP
                        && query.session().state().zone() == null)) {
            return null;
        }
        return new FirstRows(Kind.EXTREME, block, origin.table(), List.of(key), ONE_ROW, List.of(), Map.of());
    }
}
