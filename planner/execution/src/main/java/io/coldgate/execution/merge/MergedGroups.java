package io.coldgate.execution.merge;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.execution.read.Accumulator;
import io.coldgate.execution.read.HashAggregator;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.LongUnaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Folds archived rows into the groups that MySQL made of the hot ones. */
final class MergedGroups implements ScanRequest.Consumer {
    private final MemoryReservation.Hold heap;
    private final List<Column> columns;
    private final List<ValueOrder> orders;
    private final List<Term> aggregates;
    private final HashAggregator groups;
    private final ArchiveHandle archive;

    /** Null unless the statement has no GROUP BY, and so has one group even without rows. */
    private final @Nullable List<Accumulator> totals;

    MergedGroups(MemoryReservation memory, ArchiveHandle archive, List<Column> columns, List<Term> aggregates) {
        this.heap = memory.hold();
        this.columns = columns;
        this.orders = columns.stream()
                .<ValueOrder>map(column -> requireNonNull(archive.order(column)))
                .toList();
        this.aggregates = aggregates;
        this.groups = new HashAggregator(aggregates, archive);
        this.archive = archive;
        this.totals = columns.isEmpty()
                ? groups.find(new Object[0], () -> new Object[0]).accumulators()
                : null;
    }

    /** The grouping columns, then a count and a value for each aggregate. */
    List<String> hotExpressions() {
        List<String> expressions =
                new ArrayList<>(columns.stream().map(Column::readExpression).toList());
        for (Term term : aggregates) {
            // A count beside MIN or MAX would make MySQL read every row, where one step in an index may do.
            expressions.add(
                    isExtreme(term)
                            ? "0"
                            : term.column() == null
                                    ? "COUNT(*)"
                                    : "COUNT(" + term.column().sql() + ")");
            expressions.add(
                    switch (term.operation()) {
                        case SUM, AVG -> "SUM(" + term.source().sql() + ")";
                        case MIN, MAX ->
                            Values.readExpression(
                                    term.source().type(),
                                    term.operation() + "(" + term.source().sql() + ")");
                        case COUNT, VALUE -> "0";
                    });
        }
        return expressions;
    }

    String hotClause() {
        return columns.isEmpty() ? "" : columns.stream().map(Column::sql).collect(joining(", ", " GROUP BY ", ""));
    }

    void addHot(byte[][] cells) {
        @Nullable Object[] values = new Object[columns.size()];
        @Nullable Object[] keys = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            Object value = Values.parse(columns.get(i).type(), cells[i]);
            values[i] = value;
            keys[i] = value == null ? null : orders.get(i).key(value);
        }
        List<Accumulator> accumulators = groups.find(keys, () -> values).accumulators();
        for (int i = 0; i < aggregates.size(); i++) {
            Term term = aggregates.get(i);
            byte[] value = cells[columns.size() + 2 * i + 1];
            if (isExtreme(term)) {
                accumulators.get(i).add(Values.parse(term.source().type(), value));
            } else if (value != null) {
                accumulators
                        .get(i)
                        .addTotals(
                                Long.parseLong(new String(cells[columns.size() + 2 * i], US_ASCII)),
                                new BigDecimal(new String(value, US_ASCII)));
            }
        }
        heap.set(groups.heapBytes());
    }

    @Override
    public boolean accept(RowBatch batch) {
        List<ColumnVector> values = columns.stream().map(batch.page()::values).toList();
        List<ColumnVector> keys = IntStream.range(0, columns.size())
                .mapToObj(i -> batch.page().keys(columns.get(i), orders.get(i)))
                .toList();
        groups.add(
                batch,
                values,
                Collections.nCopies(values.size(), LongUnaryOperator.identity()),
                row -> groups.find(HashAggregator.rowOf(keys, row), () -> HashAggregator.rowOf(values, row)));
        heap.set(groups.heapBytes());
        return true;
    }

    @Override
    public boolean mayWait() {
        return false;
    }

    private static boolean isExtreme(Term term) {
        return term.operation() == Operation.MIN || term.operation() == Operation.MAX;
    }

    /** Whether no value has been added to the totals of a statement without GROUP BY. */
    boolean hasOnlyEmptyTotals() {
        return totals != null && totals.stream().allMatch(total -> total.count() == 0);
    }

    @Override
    public @Nullable LongConsumer counter() {
        List<Accumulator> counts = totals;
        boolean onlyCounts = aggregates.stream()
                .allMatch(term -> term.operation() == Operation.COUNT
                        && (term.column() == null || !term.column().nullable()));
        return counts == null || !onlyCounts
                ? null
                : rows -> counts.forEach(count -> count.addTotals(rows, BigDecimal.ZERO));
    }

    /** If all that is wanted is the least or greatest values of the table, a row matters only if it can beat one. */
    @Override
    public Filter bound() {
        if (totals == null || aggregates.isEmpty() || !aggregates.stream().allMatch(MergedGroups::isExtreme)) {
            return Filter.all();
        }
        List<Filter> better = new ArrayList<>();
        for (int i = 0; i < aggregates.size(); i++) {
            Column column = aggregates.get(i).source();
            Object best = totals.get(i).best();
            Comparison beats = aggregates.get(i).operation() == Operation.MIN ? Comparison.LESS : Comparison.GREATER;
            better.add(
                    best == null
                            ? new Filter.NullTest(column, false)
                            : Filter.compare(column, requireNonNull(archive.order(column)), beats, best));
        }
        return Filter.or(better);
    }

    @Override
    public Comparator<ArchiveFile> fileOrder() {
        if (totals == null || aggregates.isEmpty() || !isExtreme(aggregates.get(0))) {
            return ScanRequest.Consumer.super.fileOrder();
        }
        Term first = Term.of(aggregates.get(0).source());
        TablePlan.SortKey key = new TablePlan.SortKey(first, aggregates.get(0).operation() == Operation.MAX);
        SortOrder order = SortOrder.of(List.of(key), List.of(first), archive);
        return order == null ? ScanRequest.Consumer.super.fileOrder() : order.fileOrder();
    }

    /** Hands over a row for each group: its columns, then its aggregates. Returns their number. */
    long finish(ToIntFunction<Term> averageScale, Consumer<@Nullable Object[]> rows) {
        int count = groups.size();
        groups.drain(group -> {
            @Nullable Object[] row = Arrays.copyOf(group.values(), columns.size() + aggregates.size());
            for (int i = 0; i < aggregates.size(); i++) {
                Accumulator state = group.accumulators().get(i);
                Term term = aggregates.get(i);
                row[columns.size() + i] = switch (term.operation()) {
                    case COUNT -> state.count();
                    case SUM -> state.count() == 0 ? null : state.sum();
                    case AVG -> state.count() == 0 ? null : state.average(averageScale.applyAsInt(term));
                    case MIN, MAX, VALUE -> state.best();
                };
            }
            rows.accept(row);
        });
        heap.close();
        return count;
    }
}
