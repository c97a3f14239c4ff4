package io.coldgate.plan.path;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.plan.aggregate.PartialAggregates;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.prune.FilterPushdown;
import io.coldgate.plan.prune.LimitPushdown;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.plan.resolve.NeededColumns;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the stage path hands to MySQL for one use of an archived table.
 *
 * @param filters what the table's rows must pass
 */
public record StagedTablePlan(TableRef table, List<Filter> filters, Rows rows) {
    /** The form in which the rows that pass are handed over. */
    public sealed interface Rows {}

    /** The rows are folded first. */
    public record Folded(PartialAggregates aggregates) implements Rows {}

    /**
     * The rows go as they are.
     *
     * @param limit how many of them are enough, in that order; null if all are needed
     */
    public record Plain(
            List<Column> columns, SortOrder order, @Nullable Long limit) implements Rows {}

    /** The same rows as they are. */
    StagedTablePlan unfolded(QueryContext query) {
        return rows instanceof Folded
                ? new StagedTablePlan(table, filters, everyRow(query, table, NeededColumns.of(query, table)))
                : this;
    }

    private static Plain everyRow(QueryContext query, TableRef table, List<Column> columns) {
        List<TablePlan.Term> terms = columns.stream().map(TablePlan.Term::of).toList();
        return new Plain(columns, Objects.requireNonNull(SortOrder.of(List.of(), terms, query.archive(table))), null);
    }

    static StagedTablePlan of(QueryContext query, TableRef table) {
        if (table.partitioned()) {
            throw Refusal.SYNTAX.of("PARTITION");
        }
        FilterPushdown pushdown = new FilterPushdown(query, table);
        PartialAggregates aggregates = PartialAggregates.of(query, table, pushdown);
        return new StagedTablePlan(
                table, pushdown.filters(), aggregates != null ? new Folded(aggregates) : plain(query, table, pushdown));
    }

    private static Plain plain(QueryContext query, TableRef table, FilterPushdown pushdown) {
        List<Column> columns = NeededColumns.of(query, table);
        List<TablePlan.Term> terms = columns.stream().map(TablePlan.Term::of).toList();
        QueryBlock block = table.block();
        boolean firstRows = query.uses(Optimisation.TOP_ROWS)
                && pushdown.settled().size() == block.select().conjuncts().size()
                && LimitPushdown.takesFirstRows(query, table);
        List<TablePlan.SortKey> keys = firstRows ? LimitPushdown.sortKeys(query, table) : null;
        SortOrder order = keys == null ? null : SortOrder.of(keys, terms, query.archive(table));
        Limit limit = order == null ? null : Limit.of(query.session(), query.sql(), block, 0);
        return order != null && limit != null && limit.count() < ReadSet.EVERY_ROW
                ? new Plain(columns, order, limit.end())
                : everyRow(query, table, columns);
    }
}
