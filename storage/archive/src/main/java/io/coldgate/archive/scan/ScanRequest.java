package io.coldgate.archive.scan;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A request for archived rows.
 *
 * @param columns what the consumer will use
 * @param isLookUp whether the filter fixes a column to a few values
 */
public record ScanRequest(
        ArchivedTable table,
        ArchiveView view,
        Filter filter,
        Collection<Column> columns,
        ScanStats stats,
        Meter meter,
        List<Column> filterColumns,
        boolean isLookUp) {
    /** Is told what a scan uses, on the scan's own thread. It throws to stop the scan. */
    public interface Meter {
        Meter NONE = (storedBytes, heapBytes) -> {};

        /**
         * Is called for pages that the scan loads, from the store or from a cache.
         *
         * @param storedBytes their size in the file
         * @param heapBytes the heap that their row group holds, including these pages
         */
        void using(long storedBytes, long heapBytes);
    }

    public ScanRequest(
            ArchivedTable table, ArchiveView view, Filter filter, Collection<Column> columns, ScanStats stats) {
        this(table, view, filter, columns, stats, Meter.NONE, columnsOf(filter), pinsAny(table, filter));
    }

    public ScanRequest metered(Meter by) {
        return new ScanRequest(table, view, filter, columns, stats, by, filterColumns, isLookUp);
    }

    private static List<Column> columnsOf(Filter filter) {
        List<Column> columns = new ArrayList<>();
        filter.columns().forEach(column -> addOnce(columns, column));
        return columns;
    }

    static void addOnce(List<Column> columns, Column column) {
        for (Column other : columns) {
            if (other.id() == column.id()) {
                return;
            }
        }
        columns.add(column);
    }

    private static boolean pinsAny(ArchivedTable table, Filter filter) {
        for (Column column : table.layout().columns()) {
            if (filter.pinning(column) != null) {
                return true;
            }
        }
        return filter.pinning(RowIds.COLUMN) != null;
    }

    /** Takes the rows. */
    public interface Consumer {
        /** Returns false to end the scan. */
        boolean accept(RowBatch batch);

        /** Whether the consumer may block, as on a slow client, and so must not hold a permit that other scans need. */
        default boolean mayWait() {
            return true;
        }

        /** A further condition, which may tighten as rows arrive. It only prunes: rows that fail it may still come. */
        default Filter bound() {
            return Filter.all();
        }

        /**
         * Null unless the consumer only counts rows. The scan may then give it the number of matching rows in a file or
         * page, instead of a batch.
         */
        default @Nullable LongConsumer counter() {
            return null;
        }

        /** The order in which to visit files, so that {@link #bound} tightens early. */
        default Comparator<ArchiveFile> fileOrder() {
            return Comparator.comparingInt(ArchiveFile::id);
        }
    }
}
