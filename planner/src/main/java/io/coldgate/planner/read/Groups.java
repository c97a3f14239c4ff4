package io.coldgate.planner.read;

import io.coldgate.planner.plan.Plan;
import io.coldgate.planner.route.Archive;
import io.coldgate.storage.scan.Batch;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Order;
import io.coldgate.storage.value.Tuple;
import io.coldgate.storage.value.Values;
import io.coldgate.storage.value.Vector;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows folded into groups, in memory. */
public final class Groups {
    /** One group: a value of each grouping column, and an accumulator for each aggregate. */
    public record Group(@Nullable Object[] values, List<Accumulator> accumulators) {}

    private final List<Plan.Term> aggregates;
    private final List<@Nullable Order> orders = new ArrayList<>();
    private final Map<Tuple, Group> groups = new LinkedHashMap<>();
    private long heapBytes;

    public Groups(List<Plan.Term> aggregates, Archive archive) {
        this.aggregates = aggregates;
        for (Plan.Term term : aggregates) {
            orders.add(
                    term.operation() == Plan.Operation.MIN || term.operation() == Plan.Operation.MAX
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

    /** Adds each row of the batch to the group that its number leads to. */
    public void add(Batch batch, IntFunction<Group> groupOfRow) {
        @Nullable Vector[] inputs = new Vector[aggregates.size()];
        for (int i = 0; i < inputs.length; i++) {
            Column column = aggregates.get(i).column();
            inputs[i] = column == null ? null : batch.page().values(column);
        }
        for (int row = batch.rows().nextSetBit(0); row >= 0; row = batch.rows().nextSetBit(row + 1)) {
            List<Accumulator> accumulators = groupOfRow.apply(row).accumulators();
            for (int i = 0; i < inputs.length; i++) {
                Vector input = inputs[i];
                accumulators.get(i).add(input == null ? (Object) true : input.get(row));
            }
        }
    }

    /** One row of some vectors. */
    public static @Nullable Object[] rowOf(List<Vector> vectors, int row) {
        @Nullable Object[] values = new Object[vectors.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = vectors.get(i).get(row);
        }
        return values;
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
