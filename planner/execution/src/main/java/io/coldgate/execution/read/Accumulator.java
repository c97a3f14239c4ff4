package io.coldgate.execution.read;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Operation;
import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** The running state of one aggregate in one group. Sums of integers and decimals are exact. */
public final class Accumulator {
    private final Operation operation;
    private final @Nullable ColumnType type;
    private final @Nullable ValueOrder order;
    private long count;
    private long smallSum;
    /** Starts at -0, the one value that adding changes nothing by: a lone -0 keeps its sign, as on MySQL. */
    private double floatSum = -0.0;

    private BigDecimal largeSum = BigDecimal.ZERO;
    private @Nullable Object best;
    private @Nullable Object bestKey;

    /** @param order needed for MIN and MAX */
    public Accumulator(TablePlan.Term term, @Nullable ValueOrder order) {
        this.operation = term.operation();
        this.type = term.column() == null ? null : term.column().type();
        this.order = order;
    }

    /** Takes a row's value; any non-null one for {@code COUNT(*)}. */
    public void add(@Nullable Object value) {
        if (value == null) {
            return;
        }
        count++;
        if (operation == Operation.MIN || operation == Operation.MAX) {
            Object key = requireNonNull(order).key(value);
            if (bestKey == null || order.compare(key, bestKey) * (operation == Operation.MIN ? -1 : 1) > 0) {
                best = value;
                bestKey = key;
            }
        } else if (type != null && (type.family() == TypeFamily.FLOAT || type.family() == TypeFamily.DOUBLE)) {
            floatSum += Double.longBitsToDouble((Long) value);
        } else if (operation != Operation.COUNT) {
            // Two values below 2^62 cannot overflow when added.
            if (value instanceof Long small
                    && (small >= 0 || !requireNonNull(type).unsigned())
                    && isSmall(small)
                    && isSmall(smallSum)) {
                smallSum += small;
            } else {
                largeSum = sum().add(Values.toDecimal(requireNonNull(type), value));
                smallSum = 0;
            }
        }
    }

    /** Whether a count and a sum of longs are all that the aggregate needs of a column. */
    static boolean addsInBulk(TablePlan.Term term) {
        ColumnType type = term.source().type();
        return term.operation() == Operation.COUNT
                || ((term.operation() == Operation.SUM || term.operation() == Operation.AVG)
                        && type.isExactNumber()
                        && !type.heldAsBytes());
    }

    /** @param sum unscaled, and from 0 up to 2^62 */
    void addBulk(int rows, long sum) {
        count += rows;
        if (!isSmall(smallSum)) {
            largeSum = sum();
            smallSum = 0;
        }
        smallSum += sum;
    }

    private static boolean isSmall(long value) {
        return value < 1L << 62 && value > -(1L << 62);
    }

    /** Takes the count and sum of rows that MySQL aggregated. */
    public void addTotals(long rows, BigDecimal sum) {
        count += rows;
        largeSum = largeSum.add(sum);
    }

    public long count() {
        return count;
    }

    public BigDecimal sum() {
        return largeSum.add(BigDecimal.valueOf(smallSum, requireNonNull(type).scale()));
    }

    public double floatSum() {
        return floatSum;
    }

    /** The least or greatest value. */
    public @Nullable Object best() {
        return best;
    }

    /** MySQL divides to a whole number of nine-digit words, cutting off the rest, and then rounds. */
    public BigDecimal average(int scale) {
        return sum().divide(BigDecimal.valueOf(count), (scale + 8) / 9 * 9, RoundingMode.DOWN)
                .setScale(scale, RoundingMode.HALF_UP);
    }
}
