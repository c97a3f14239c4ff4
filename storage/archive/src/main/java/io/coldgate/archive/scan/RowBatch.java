package io.coldgate.archive.scan;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The matching rows of one page.
 *
 * @param firstRowId the id of the page's row 0, in a file that rows were first copied to
 * @param ids each row's id, in a file that was rewritten
 */
public record RowBatch(
        Filter.Page page,
        BitSet rows,
        long firstRowId,
        @Nullable ColumnVector ids) {
    /** Takes rows until it returns false. */
    public interface RowSink {
        boolean accept(@Nullable Object[] row, long rowId);
    }

    public RowBatch(Filter.Page page, BitSet rows, long firstRowId) {
        this(page, rows, firstRowId, null);
    }

    public long rowId(int row) {
        return ids == null ? firstRowId + row : (Long) requireNonNull(ids.get(row));
    }

    /** Hands over each row as the values of these columns. Returns false if the sink did. */
    public boolean forEachRow(List<Column> columns, RowSink sink) {
        ColumnVector[] vectors = new ColumnVector[columns.size()];
        Arrays.setAll(vectors, i -> page.values(columns.get(i)));
        for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
            @Nullable Object[] values = new Object[vectors.length];
            for (int i = 0; i < vectors.length; i++) {
                values[i] = vectors[i].get(row);
            }
            if (!sink.accept(values, rowId(row))) {
                return false;
            }
        }
        return true;
    }
}
