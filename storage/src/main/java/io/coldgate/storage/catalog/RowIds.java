package io.coldgate.storage.catalog;

/**
 * A row's permanent name: the file that it was first copied to, then its position there. The purge goes through rows in
 * this order, so one number says how far it has come.
 */
public final class RowIds {
    private RowIds() {}

    public static long of(int fileId, int position) {
        return (long) fileId << 32 | position;
    }

    public static int file(long rowId) {
        return (int) (rowId >>> 32);
    }

    public static int position(long rowId) {
        return (int) rowId;
    }

    /** How many of a file's rows have an id below this one. */
    public static int rowsBelow(long rowId, ArchiveFile file) {
        return (int) Math.max(0, Math.min(file.rows(), rowId - of(file.id(), 0)));
    }
}
