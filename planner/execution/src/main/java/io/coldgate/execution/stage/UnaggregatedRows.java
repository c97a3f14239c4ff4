package io.coldgate.execution.stage;

import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.table.Column;
import io.coldgate.execution.read.TopNSorter;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.path.StagedTablePlan;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Archived rows as they are. Where the block only orders and limits them, just the first. */
public record UnaggregatedRows(MemoryReservation memory, List<Column> inputs, SortOrder order, Limit limit)
        implements StagedRows {
    private static final Limit EVERY_ROW = new Limit(0, Long.MAX_VALUE / 2);

    static UnaggregatedRows of(MemoryReservation memory, StagedTablePlan.Plain plan) {
        Long limit = plan.limit();
        return new UnaggregatedRows(
                memory, plan.columns(), plan.order(), limit == null ? EVERY_ROW : new Limit(0, limit));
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
