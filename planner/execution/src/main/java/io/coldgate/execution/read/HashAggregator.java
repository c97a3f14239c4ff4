package io.coldgate.execution.read;

import io.coldgate.archive.scan.RowBatch;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.TablePlan;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows folded into groups, in memory. */
public final class HashAggregator {
    /** One group: a value of each grouping column, and an accumulator for each aggregate. */
    public record Group(@Nullable Object[] values, List<Accumulator> accumulators) {}

    private final List<TablePlan.Term> aggregates;
    private final List<@Nullable ValueOrder> orders = new ArrayList<>();
    private final Map<Tuple, Group> groups = new LinkedHashMap<>();
    private long heapBytes;

    public HashAggregator(List<TablePlan.Term> aggregates, ArchiveHandle archive) {
        this.aggregates = aggregates;
        for (TablePlan.Term term : aggregates) {
            orders.add(
                    term.operation() == TablePlan.Operation.MIN || term.operation() == TablePlan.Operation.MAX
                            ? archive.order(term.source())
                            : null);
        }
    }

    /** The group with these keys, which starts with these values if it is new. */
    public Group find(@Nullable Object[] keys, Supplier<@Nullable Object[]> values) {
        return groups.computeIfAbsent(new Tuple(keys), unused -> {
            heapBytes += 120 + 2 * Values.heapBytes(keys) + 100L * aggregates.size();
            return new Group(
                    values.get(),
                    IntStream.range(0, aggregates.size())
                            .mapToObj(i -> new Accumulator(aggregates.get(i), orders.get(i)))
                            .toList());
        });
    }

    /**
     * Adds each row of the batch to its group.
     *
     * @param keys rows that agree in these, once {@code coarsen} has been applied to each, have the same group
     */
    public void add(
            RowBatch batch, List<ColumnVector> keys, List<LongUnaryOperator> coarsen, IntFunction<Group> groupOfRow) {
        PageGroupIds page = new PageGroupIds(batch.rows());
        for (int i = 0; i < keys.size() && page.count() < page.rows.length; i++) {
            page.splitBy(keys.get(i), coarsen.get(i));
        }
        Group[] found = new Group[page.count()];
        Arrays.setAll(found, slot -> groupOfRow.apply(page.firstRow(slot)));
        for (int i = 0; i < aggregates.size(); i++) {
            Column column = aggregates.get(i).column();
            ColumnVector input = column == null ? null : batch.page().values(column);
            if (input != null && !Accumulator.addsInBulk(aggregates.get(i))) {
                addEach(page, input, found, i);
            } else {
                addInBulk(page, input, found, i);
            }
        }
    }

    private static void addEach(PageGroupIds page, ColumnVector input, Group[] found, int aggregate) {
        for (int i = 0; i < page.rows.length; i++) {
            found[page.slots[i]].accumulators().get(aggregate).add(input.get(page.rows[i]));
        }
    }

    private void addInBulk(PageGroupIds page, @Nullable ColumnVector input, Group[] found, int aggregate) {
        int[] counts = new int[found.length];
        long[] sums = new long[found.length];
        boolean summing = aggregates.get(aggregate).operation() != TablePlan.Operation.COUNT;
        for (int i = 0; input == null && i < page.rows.length; i++) {
            counts[page.slots[i]]++;
        }
        for (int i = 0; input != null && i < page.rows.length; i++) {
            int row = page.rows[i];
            if (!input.isNull(row)) {
                long value = summing ? input.longAt(row) : 0;
                // A page's worth of values below 2^47 cannot overflow. An unsigned one can look negative.
                if (value >>> 47 == 0) {
                    counts[page.slots[i]]++;
                    sums[page.slots[i]] += value;
                } else {
                    found[page.slots[i]].accumulators().get(aggregate).add(value);
                }
            }
        }
        for (int slot = 0; slot < found.length; slot++) {
            found[slot].accumulators().get(aggregate).addBulk(counts[slot], sums[slot]);
        }
    }

    /** One row of some vectors. */
    public static @Nullable Object[] rowOf(List<ColumnVector> vectors, int row) {
        @Nullable Object[] values = new Object[vectors.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = vectors.get(i).get(row);
        }
        return values;
    }

    public int size() {
        return groups.size();
    }

    public long heapBytes() {
        return heapBytes;
    }

    /** Hands over every group and forgets it. */
    public void drain(Consumer<Group> consumer) {
        for (Iterator<Group> each = groups.values().iterator(); each.hasNext(); each.remove()) {
            consumer.accept(each.next());
        }
        heapBytes = 0;
    }
}
