package io.coldgate.plan.page;

import io.coldgate.core.table.Column;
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
import java.util.Set;
import java.util.stream.Collectors;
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
        List<FirstRows> found = candidates(query).stream()
                .filter(block -> !isUnorderedJoin(query, block))
                .toList();
        // A table's own batch must not be joined by rows that it takes as another's follower.
        Set<TableRef> leaders = found.stream().map(FirstRows::table).collect(Collectors.toSet());
        return found.stream().map(block -> block.withoutFollowers(leaders)).toList();
    }

    /** The blocks that first rows would decide if they had an {@link ImplicitOrder}. */
    static List<FirstRows> unorderedJoins(QueryContext query) {
        return candidates(query).stream()
                .filter(block -> isUnorderedJoin(query, block))
                .toList();
    }

    private static boolean isUnorderedJoin(QueryContext query, FirstRows block) {
        return block.kind() == Kind.UNORDERED && !new KeyColumns(query, block.block()).readsAlone(block.table());
    }

    private static List<FirstRows> candidates(QueryContext query) {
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
        if (isInExists()) {
            // Servers differ in what OFFSET means there.
            return limit.offset() == 0 ? unordered(Kind.ANY, ONE_ROW) : List.of();
        }
        return select.orderBy().isEmpty()
                ? unordered(isNoPage(limit) ? Kind.ANY : Kind.UNORDERED, limit)
                : Stream.ofNullable(page(limit)).toList();
    }

    private boolean isInExists() {
        return block.equals(block.query().only())
                && query.sql().parent(block.query().node()) instanceof Subquery subquery
                && query.sql().parent(subquery) instanceof Exists;
    }

    private boolean isNoPage(Limit limit) {
        return (limit.count() == 1 && Objects.requireNonNull(select.limit()).offset() == null)
                || select.items().stream().allMatch(item -> item.expression() instanceof Literal);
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

    /** Where any rows will do, some of each table will. */
    private List<FirstRows> unordered(Kind kind, Limit limit) {
        if (block.aggregates() || (block.distinct() && (kind == Kind.UNORDERED || limit.end() > 1))) {
            return List.of();
        }
        return query.archives().keySet().stream()
                .filter(table -> columns.passesRows(table, isInExists()))
                .limit(kind == Kind.ANY ? Long.MAX_VALUE : 1)
                .map(table -> new FirstRows(kind, block, table, List.of(), limit, List.of(), Map.of()))
                .toList();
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
            PageKey key = column != null && source != null && source.table().equals(table) && survives(source)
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
                        new Followers(query, table).find(origin.column()));
    }

    private static List<Column> columnsOf(List<PageKey> keys) {
        return keys.stream().map(PageKey::column).toList();
    }

    /** Whether all the rows that DISTINCT or GROUP BY makes one have the same value in the column. */
    private boolean survives(Origin origin) {
        if (!block.distinct() && select.groupBy().isEmpty()) {
            return true;
        }
        Stream<TableColumn> kept = block.distinct()
                ? query.names().tables().outputs(block).stream()
                        .flatMap(output -> Stream.ofNullable(columns.columnOf(output)))
                : groupColumns().stream();
        List<Column> own = kept.flatMap(each -> Stream.ofNullable(columns.originOf(each)))
                .filter(each -> each.table().equals(origin.table()))
                .map(Origin::column)
                .toList();
        return own.contains(origin.column())
                || own.containsAll(query.archive(origin.table()).layout().key());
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
        if (key == null || origin == null) {
            return null;
        }
        return new FirstRows(Kind.EXTREME, block, origin.table(), List.of(key), ONE_ROW, List.of(), Map.of());
    }
}
