package io.coldgate.jobs.validate;

import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The rows within a validation's scope that the archive served when the validation began. */
record VisibleArchivedRows(TableLayout layout, FileCatalog catalog, Filter scope, long purgedTo, RowIdSet tombstones) {
    /** Hands over a file's rows with their ids. Each has only these columns filled in, at their positions. */
    void forEach(StoredFile file, List<Column> columns, ObjLongConsumer<@Nullable Object[]> visitor) {
        int width = layout.columns().size();
        file.forEachRow(scope, columns, (values, rowId) -> {
            if (rowId < purgedTo && !tombstones.contains(rowId)) {
                @Nullable Object[] row = new Object[width];
                for (int i = 0; i < values.length; i++) {
                    row[columns.get(i).position()] = values[i];
                }
                visitor.accept(row, rowId);
            }
            return true;
        });
    }

    /** False for a row that a client has thawed since, and so may have changed or deleted. */
    boolean stillHas(long rowId) {
        return !catalog.withoutTombstone(List.of(rowId)).isEmpty();
    }
}
