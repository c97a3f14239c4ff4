package io.coldgate.execution.stage;

import io.coldgate.archive.scan.RowBatch;
import io.coldgate.archive.scan.ScanRequest;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The archived rows that are sent to MySQL for one use of a table, and the matching columns of its hot rows. */
public interface StagedRows {
    /** A column of the derived table that stands in for the archived one. */
    record StagedColumn(String name, ColumnType type, String hotExpression) {
        public static StagedColumn of(Column column) {
            return new StagedColumn(column.name(), column.type(), column.sql());
        }
    }

    List<StagedColumn> fields();

    /** The columns that are read from the archive. */
    List<Column> inputs();

    /** What follows the hot rows' WHERE clause. */
    default String hotClauses() {
        return "";
    }

    String describe();

    /**
     * Scans the archive and hands over rows of {@link #fields}.
     *
     * @param certain for rows below {@code purgedTo}, which any later snapshot finds in the archive
     * @param pending for later rows, one by one with their ids, since a running purge may or may not have taken them
     */
    void read(
            Consumer<ScanRequest.Consumer> scan,
            long purgedTo,
            Consumer<@Nullable Object[]> certain,
            RowBatch.RowSink pending);
}
