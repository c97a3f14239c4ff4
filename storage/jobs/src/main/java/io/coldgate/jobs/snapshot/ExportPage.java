package io.coldgate.jobs.snapshot;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.ValueOrder;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some consecutive rows of an export file.
 *
 * @param first the position of row 0 in the file
 * @param columns by position in the table
 * @param unfit for each column, the rows with a value that the column could not have held; they are NULL here
 */
public record ExportPage(long first, int rows, List<ColumnVector> columns, List<BitSet> unfit) implements Filter.Page {
    @Override
    public ColumnVector values(Column column) {
        return columns.get(column.position());
    }

    @Override
    public ColumnVector keys(Column column, ValueOrder order) {
        return order.keys(values(column));
    }

    public BitSet matching(Filter filter) {
        BitSet matching = new BitSet();
        matching.set(0, rows);
        filter.retain(this, matching);
        return matching;
    }

    /** The rows with an unfit value in any of these columns. */
    public BitSet unfitIn(Collection<Column> some) {
        BitSet any = new BitSet();
        some.forEach(column -> any.or(unfit.get(column.position())));
        return any;
    }

    public ColumnVector[] vectors(List<Column> some) {
        return some.stream().map(this::values).toArray(ColumnVector[]::new);
    }

    public @Nullable Object[] row(int row) {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = columns.get(i).get(row);
        }
        return values;
    }
}
