package io.coldgate.storage.scan;

import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Vector;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The matching rows of one page.
 *
 * @param firstRowId the id of the page's row 0
 */
public record Batch(Filter.Page page, BitSet rows, long firstRowId) {
    /** Takes rows until it returns false. */
    public interface RowSink {
        boolean accept(@Nullable Object[] row, long rowId);
    }

    /** Hands over each row as the values of these columns. Returns false if the sink did. */
    public boolean forEachRow(List<Column> columns, RowSink sink) {
        Vector[] vectors = columns.stream().map(page::values).toArray(Vector[]::new);
        for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
            @Nullable Object[] values = new Object[vectors.length];
            for (int i = 0; i < vectors.length; i++) {
                values[i] = vectors[i].get(row);
            }
            if (!sink.accept(values, firstRowId + row)) {
                return false;
            }
        }
        return true;
    }
}
