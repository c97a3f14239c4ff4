package io.coldgate.archive.rowid;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;

/**
 * A row's permanent id: the id of the file that it was first copied to, then its position there. The purge goes through
 * rows in this order, so one number says how far it has come.
 */
public final class RowIds {
    /** Holds each row's id in a file that was rewritten. No table has a column with this id. */
    public static final Column COLUMN = columnAt(0);

    private RowIds() {}

    /** {@link #COLUMN}, for rows that have it at this position. */
    public static Column columnAt(int position) {
        return new Column(Integer.MAX_VALUE, position, "_coldgate_row_id", ColumnType.of("bigint"), false, false);
    }

    public static long of(int fileId, int position) {
        return (long) fileId << 32 | position;
    }

    public static int file(long rowId) {
        return (int) (rowId >>> 32);
    }

    public static int position(long rowId) {
        return (int) rowId;
    }
}
