package io.coldgate.execution.hot;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A constant that an integer column is not below in any row that matters. Most statements on hot rows have one that is
 * past the archive, which clears them without a filter.
 *
 * @param others the constants that may share a BETWEEN with it, and so decide how it is compared
 */
record LowerBound(Column column, @Nullable ValueOrder order, Operand least, List<Operand> others) {
    boolean isPast(Filter.Ranges ranges, HotStatement statement) {
        long value = least.integer(statement);
        if (value == Operand.NOT_PLAIN
                || order == null
                || !(ranges.of(column, order).max() instanceof Long max)
                || value <= max
                || (max < 0 && column.type().unsigned())) {
            return false;
        }
        for (int i = 0; i < others.size(); i++) {
            if (others.get(i).integer(statement) == Operand.NOT_PLAIN) {
                return false;
            }
        }
        return true;
    }
}
