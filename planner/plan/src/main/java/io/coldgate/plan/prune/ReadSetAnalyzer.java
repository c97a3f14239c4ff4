package io.coldgate.plan.prune;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.repair.JsonRepairs;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.FullTextSearches;
import io.coldgate.plan.resolve.PlanningContext;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Query.Select;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds which archived rows a query can depend on, for a statement that needs them back in their tables. */
public final class ReadSetAnalyzer {
    private final QueryContext context;
    private final Statement sql;
    private final SessionProbe session;
    private final Map<TableRef, FilterPushdown> pushdowns = new HashMap<>();

    /** A column of one use of an archived table. */
    public record Place(TableRef table, ArchivedTableInfo archive, Column column) {}

    /** @param structure with its views unfolded */
    public ReadSetAnalyzer(PlanningContext planning, QueryStructure structure) {
        this.context = QueryContext.of(planning, structure);
        this.sql = structure.sql();
        this.session = planning.session();
    }

    public Map<TableRef, ArchivedTableInfo> archives() {
        return context.archives();
    }

    /** The archived column that an entry of the outermost select list is, if it is one. */
    public @Nullable Place selected(int item) {
        ColumnResolver.Origin origin = context.columns()
                .resolve(context.structure()
                        .root()
                        .blocks()
                        .get(0)
                        .select()
                        .items()
                        .get(item)
                        .expression());
        return origin == null ? null : new Place(origin.table(), context.archive(origin.table()), origin.column());
    }

    /**
     * Reads and locks the keys of a hot table that one use of an archived table is joined to. Null if there are none to
     * use. The rows of the uses that come earlier {@linkplain #inOrder in order} must be in MySQL by now.
     */
    public @Nullable JoinKeys joinKeys(TableRef table, Predicate<TableRef> changed, Predicate<JoinKeys> usable) {
        List<TableRef> order = inOrder();
        return JoinKeys.findLocking(
                context,
                table,
                Filter.and(pushdown(table).filters()),
                Set.copyOf(order.subList(0, order.indexOf(table))),
                changed,
                usable);
    }

    /** The order in which to thaw, so that subqueries and filtered tables can lend their keys to the rest. */
    public List<TableRef> inOrder() {
        return context.archives().keySet().stream()
                .sorted(Comparator.<TableRef, Boolean>comparing(
                                table -> pushdown(table).filters().isEmpty())
                        .thenComparing(table ->
                                table.block().query().equals(context.structure().root())))
                .toList();
    }

    private FilterPushdown pushdown(TableRef table) {
        return pushdowns.computeIfAbsent(table, unused -> new FilterPushdown(context, table));
    }

    /** The rows of one use of a table, narrowed by its {@link #joinKeys} if it has any. */
    public ReadSet of(TableRef table, @Nullable JoinKeys keys) {
        ArchivedTableInfo archive = context.archive(table);
        QueryBlock block = table.block();
        if (FullTextSearches.readArchivedColumn(context)) {
            throw Refusal.FULL_TEXT.of(archive.name());
        }
        FilterPushdown pushdown = pushdown(table);
        List<Filter> filters = new ArrayList<>(pushdown.filters());
        if (keys != null) {
            filters.add(keys.filter());
        }
        List<Expression> unsettled = block.select().conjuncts().stream()
                .filter(conjunct -> !pushdown.settled().contains(conjunct))
                .toList();
        boolean padded = block.hasOuterJoin() && !(block.joinsLeftToRight() && !table.leftJoined());
        List<Expression> residual = unsettled.stream()
                .filter(conjunct -> !padded && isResidual(table, conjunct))
                .toList();
        boolean decided = residual.size() == unsettled.size() && !table.partitioned();
        TablePlan.SortKey extreme = decided ? extreme(table) : null;
        List<TablePlan.SortKey> order = extreme != null
                ? order(archive, List.of(extreme))
                : decided && LimitPushdown.takesFirstRows(context, table)
                        ? order(archive, LimitPushdown.sortKeys(context, table))
                        : null;
        Limit limit = order == null ? null : extreme != null ? new Limit(0, 1) : Limit.of(session, sql, block, 0);
        if (extreme != null) {
            filters.add(new Filter.NullTest(extreme.term().source(), false));
        }
        List<Column> columns = Stream.concat(
                        residual.stream()
                                .flatMap(conjunct -> context.columns().uses(conjunct).values().stream())
                                .map(ColumnResolver.Origin::column),
                        order == null
                                ? Stream.empty()
                                : order.stream().map(key -> key.term().source()))
                .distinct()
                .toList();
        return new ReadSet(
                archive,
                Filter.and(filters),
                columns,
                row -> true,
                residual.stream().map(sql::text).toList(),
                table.alias(),
                order == null || limit == null ? List.of() : order,
                limit == null ? ReadSet.EVERY_ROW : limit.end(),
                false);
    }

    /** The order whose first row decides a block that only takes MIN or MAX of one column. */
    private TablePlan.@Nullable SortKey extreme(TableRef table) {
        QueryBlock block = table.block();
        Select select = block.select();
        List<Call> aggregates = select.all(Call.class).stream()
                .filter(FunctionRegistry::callsAggregate)
                .toList();
        if (aggregates.size() != 1
                || block.tables().size() != 1
                || !select.groupBy().isEmpty()
                || select.having() != null
                || block.hasStar()
                || block.hasWindowFunction()
                || context.volatility().isVolatile(select)) {
            return null;
        }
        Call call = aggregates.get(0);
        // Any other column of the select list would take its value from a row of the server's choice.
        boolean alone = select.items().stream().anyMatch(item -> item.contains(call))
                && select.items().stream().noneMatch(item -> item.has(Subquery.class))
                && select.items().stream()
                                .mapToInt(item -> context.columns().uses(item).size())
                                .sum()
                        == 1;
        ColumnResolver.Origin origin = alone && call.is("MIN", "MAX")
                ? context.columns().resolve(call.arguments().get(0))
                : null;
        return origin == null || !origin.table().equals(table) || origin.isListed()
                ? null
                : new TablePlan.SortKey(TablePlan.Term.of(origin.column()), call.is("MAX"));
    }

    /** Ties go by the key, as they mostly do in InnoDB. Null if only the server can sort the rows. */
    private static @Nullable List<TablePlan.SortKey> order(
            ArchivedTableInfo archive, @Nullable List<TablePlan.SortKey> asked) {
        if (asked == null) {
            return null;
        }
        boolean descending = !asked.isEmpty() && asked.get(asked.size() - 1).descending();
        List<TablePlan.SortKey> keys = Stream.concat(
                        asked.stream(),
                        archive.layout().key().stream()
                                .filter(column -> archive.order(column) != null)
                                .map(column -> new TablePlan.SortKey(TablePlan.Term.of(column), descending)))
                .toList();
        return SortOrder.of(keys, keys.stream().map(TablePlan.SortKey::term).toList(), archive) == null ? null : keys;
    }

    /** The server tells whether the condition concerns this table alone: it accepts it without the others. */
    private boolean isResidual(TableRef table, Expression conjunct) {
        boolean steady = !context.volatility().isVolatile(conjunct)
                && !(conjunct.has(Variable.class) && context.volatility().isVolatile());
        boolean canBeResidual = steady
                && !conjunct.has(Subquery.class)
                && !JsonRepairs.buildsJson(sql)
                && context.columns().uses(conjunct).values().stream()
                        .allMatch(origin -> origin.table().equals(table)
                                && origin.filterable()
                                && ReadSet.canBeResidual(origin.column(), session.state()))
                && session.tryDescribe(
                                RawSql.format("SELECT 1 FROM %s WHERE %s", sql.text(table.node()), sql.text(conjunct)))
                        != null;
        if (canBeResidual && FunctionRegistry.calls(conjunct, Volatility.CLOCK)) {
            session.stopClock();
        }
        return canBeResidual;
    }
}
