package io.coldgate.execution.stage;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.table.Column;
import io.coldgate.execution.read.TopNSorter;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.prune.FilterPushdown;
import io.coldgate.plan.prune.LimitPushdown;
import io.coldgate.plan.resolve.NeededColumns;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Archived rows as they are. Where the block only orders and limits them, just the first. */
public record PlainRows(MemoryReservation memory, List<Column> inputs, SortOrder order, Limit limit)
        implements StagedRows {
    private static final Limit EVERY_ROW = new Limit(0, Long.MAX_VALUE / 2);

    static PlainRows of(MemoryReservation memory, QueryContext queryContext, TableRef table, FilterPushdown pushdown) {
        List<Column> columns = NeededColumns.of(queryContext, table);
        List<TablePlan.Term> terms = columns.stream().map(TablePlan.Term::of).toList();
        QueryBlock block = table.block();
        Statement sql = queryContext.sql();

        boolean firstRows = queryContext.uses(Optimisation.TOP_ROWS)
                && pushdown.settled().size() == block.select().conjuncts().size()
                && LimitPushdown.takesFirstRows(queryContext, table);
        List<TablePlan.SortKey> keys = firstRows ? LimitPushdown.sortKeys(queryContext, table) : null;
        SortOrder order = keys == null ? null : SortOrder.of(keys, terms, queryContext.archive(table));
        Limit limit = order == null ? null : Limit.of(queryContext.session(), sql, block, 0);
        return order != null && limit != null && !limit.equals(new Limit(limit.offset(), EVERY_ROW.count()))
                ? new PlainRows(memory, columns, order, new Limit(0, limit.end()))
                : new PlainRows(
                        memory,
                        columns,
                        requireNonNull(SortOrder.of(List.of(), terms, queryContext.archive(table))),
                        EVERY_ROW);
    }

    @Override
    public List<StagedColumn> fields() {
        return inputs.stream().map(StagedColumn::of).toList();
    }

    @Override
    public String hotClauses() {
        return limit.equals(EVERY_ROW) ? "" : order.sql() + " LIMIT " + limit.end();
    }

    @Override
    public String describe() {
        return limit.equals(EVERY_ROW) ? "the matching rows" : "the first " + limit.end() + " matching rows";
    }

    @Override
    public void read(
            Consumer<ScanRequest.Consumer> scan,
            long purgedTo,
            Consumer<@Nullable Object[]> certain,
            RowBatch.RowSink pending) {
        try (TopNSorter sorter = new TopNSorter(memory, order, limit, certain)) {
            if (sorter.wantsMore()) {
                scan.accept(sorter.consumer(
                        inputs, (row, rowId) -> rowId < purgedTo ? sorter.add(row) : pending.accept(row, rowId)));
            }
            sorter.finish();
        }
    }
}
