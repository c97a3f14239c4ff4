package io.coldgate.execution.stage;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.execution.read.Accumulator;
import io.coldgate.execution.read.HashAggregator;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.aggregate.PartialAggregates;
import io.coldgate.plan.aggregate.TimeBucket;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Archived rows folded into groups and totals, as {@link PartialAggregates} has planned. */
final class AggregatedRows implements StagedRows {
    private static final long FLUSH_HEAP_BYTES = 32 << 20;

    private static final long LEAST_HEAP_BYTES = 4 << 20;

    private final MemoryReservation memory;
    private final PartialAggregates plan;
    private final ArchiveHandle archive;
    private final @Nullable ZoneOffset zone;
    private final Map<Column, TimeBucket> keys;
    private final List<Term> totals;

    AggregatedRows(MemoryReservation memory, PartialAggregates plan, ArchiveHandle archive, @Nullable ZoneOffset zone) {
        this.memory = memory;
        this.plan = plan;
        this.archive = archive;
        this.zone = zone;
        this.keys = plan.keys();
        this.totals = plan.totals();
    }

    @Override
    public List<StagedColumn> fields() {
        return Stream.concat(
                        keys.keySet().stream().map(StagedColumn::of),
                        totals.stream().map(term -> switch (term.operation()) {
                            case COUNT ->
                                new StagedColumn(
                                        plan.nameOf(term),
                                        ColumnType.of("bigint"),
                                        term.column() == null
                                                ? "1"
                                                : "NOT (" + term.column().sql() + " <=> NULL)");
                            default ->
                                new StagedColumn(
                                        plan.nameOf(term),
                                        typeOf(term),
                                        term.source().sql());
                        }))
                .toList();
    }

    private static ColumnType typeOf(Term term) {
        ColumnType type = term.source().type();
        if (PartialAggregates.isFloating(type)) {
            return ColumnType.of("double");
        }
        return term.operation() == Operation.SUM
                ? ColumnType.of("decimal(" + (type.family() == TypeFamily.INTEGER ? 42 : type.precision() + 22) + ","
                        + type.scale() + ")")
                : type;
    }

    @Override
    public List<Column> inputs() {
        return Stream.concat(keys.keySet().stream(), totals.stream().flatMap(term -> Stream.ofNullable(term.column())))
                .distinct()
                .toList();
    }

    @Override
    public String describe() {
        return keys.isEmpty()
                ? "one row of totals"
                : keys.entrySet().stream()
                        .map(key -> key.getKey().name()
                                + (key.getValue().micros() < Temporals.SECOND
                                        ? ""
                                        : " to " + key.getValue().micros() / Temporals.SECOND + " s"))
                        .collect(joining(", ", "totals by ", ""));
    }

    @Override
    public void read(
            Consumer<ScanRequest.Consumer> scan,
            long purgedTo,
            Consumer<@Nullable Object[]> certain,
            RowBatch.RowSink pending) {
        HashAggregator groups = new HashAggregator(totals, archive);
        MemoryReservation.Hold heap = memory.hold();
        List<Column> columns = List.copyOf(keys.keySet());
        List<TimeBucket> buckets = List.copyOf(keys.values());
        List<ColumnType> types = fields().stream().map(StagedColumn::type).toList();

        List<LongUnaryOperator> floors = IntStream.range(0, columns.size())
                .mapToObj(i -> buckets.get(i).floor(types.get(i), zone))
                .toList();
        scan.accept(batch -> {
            List<ColumnVector> vectors =
                    columns.stream().map(batch.page()::values).toList();
            IntFunction<HashAggregator.Group> groupOfRow = row -> {
                @Nullable Object[] values = HashAggregator.rowOf(vectors, row);
                for (int i = 0; i < values.length; i++) {
                    if (values[i] instanceof Long time) {
                        values[i] = floors.get(i).applyAsLong(time);
                    }
                }
                return groups.find(values, () -> values);
            };
            BitSet purged = purgedRows(batch, purgedTo);
            BitSet waiting = (BitSet) batch.rows().clone();
            waiting.andNot(purged);
            groups.add(
                    new RowBatch(batch.page(), purged, batch.firstRowId(), batch.ids()), vectors, floors, groupOfRow);
            if (groups.heapBytes() > FLUSH_HEAP_BYTES
                    || !waiting.isEmpty()
                    || !heap.spare(groups.heapBytes(), LEAST_HEAP_BYTES)) {
                groups.drain(group -> certain.accept(rowOf(group, types)));
            }
            waiting.stream().forEach(row -> {
                BitSet one = new BitSet();
                one.set(row);
                groups.add(
                        new RowBatch(batch.page(), one, batch.firstRowId(), batch.ids()), vectors, floors, groupOfRow);
                groups.drain(group -> pending.accept(rowOf(group, types), batch.rowId(row)));
            });
            return true;
        });
        groups.drain(group -> certain.accept(rowOf(group, types)));
        heap.close();
    }

    /** The ids in a rewritten file need not ascend, so there each row is asked. */
    private static BitSet purgedRows(RowBatch batch, long purgedTo) {
        if (batch.ids() == null && batch.rowId(batch.rows().length() - 1) < purgedTo) {
            return batch.rows();
        }
        BitSet purged = new BitSet();
        batch.rows().stream().filter(row -> batch.rowId(row) < purgedTo).forEach(purged::set);
        return purged;
    }

    private @Nullable Object[] rowOf(HashAggregator.Group group, List<ColumnType> types) {
        @Nullable Object[] row = Arrays.copyOf(group.values(), types.size());
        for (int i = 0; i < totals.size(); i++) {
            Accumulator state = group.accumulators().get(i);
            int slot = keys.size() + i;
            row[slot] = switch (totals.get(i).operation()) {
                case COUNT -> state.count();
                case SUM ->
                    state.count() == 0
                            ? null
                            : types.get(slot).family() == TypeFamily.DOUBLE
                                    ? (Object) Double.doubleToRawLongBits(state.floatSum())
                                    : Values.fromUnscaled(
                                            types.get(slot), state.sum().unscaledValue());
                default -> state.best();
            };
        }
        return row;
    }
}
