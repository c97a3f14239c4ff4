package io.coldgate.archive.scan;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.value.ValueOrder;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/** Counts the rows of a file or a page without reading it, where its ranges show that all of them match. */
final class RangeCounter {
    private final ScanRequest scan;
    private final LongConsumer total;
    private final NavigableSet<Integer> filesWithDeadRows;

    RangeCounter(ScanRequest scan, LongConsumer total) {
        this.scan = scan;
        this.total = total;
        this.filesWithDeadRows = new TreeSet<>(scan.view().dead().files());
    }

    /** How many of a file's rows the scan would find, or -1 if it must be read. */
    long rowsOf(ArchiveFile file) {
        return rowsOf(file, file, 0, file.rowsBelow(scan.view().below()));
    }

    /** As {@link #rowsOf(ArchiveFile)}, for the rows from one position up to another, which lie within these ranges. */
    long rowsOf(ArchiveFile file, Filter.Ranges ranges, int from, int to) {
        if (!allMatch(scan.filter(), ranges)) {
            return -1;
        }
        ValueRange ids = ranges.of(RowIds.COLUMN, ValueOrder.Natural.SIGNED);
        if (!ids.hasValues()) {
            // The file was never rewritten, so a row's position is its id.
            return to - from - scan.view().dead().positionsIn(file.id()).rangeCardinality(from, to);
        }
        return ids.min() instanceof Long least && ids.max() instanceof Long greatest && areAlive(least, greatest)
                ? to - from
                : -1;
    }

    void add(long rows) {
        scan.stats().add(ScanStats.Counter.ARCHIVED_ROWS, rows);
        total.accept(rows);
    }

    private boolean areAlive(long leastId, long greatestId) {
        int first = RowIds.file(leastId);
        int last = RowIds.file(greatestId);
        for (int file : filesWithDeadRows.subSet(first, true, last, true)) {
            RoaringBitmap dead = scan.view().dead().positionsIn(file);
            long next = dead.nextValue(file == first ? RowIds.position(leastId) : 0);
            if (next >= 0 && RowIds.of(file, (int) next) <= greatestId) {
                return false;
            }
        }
        return greatestId < scan.view().below();
    }

    /** True only if certainly every row within these ranges matches. */
    static boolean allMatch(Filter filter, Filter.Ranges ranges) {
        if (filter instanceof Filter.And and) {
            for (Filter part : and.parts()) {
                if (!allMatch(part, ranges)) {
                    return false;
                }
            }
            return true;
        } else if (filter instanceof Filter.Or or) {
            return or.parts().stream().anyMatch(part -> allMatch(part, ranges));
        } else if (filter instanceof Filter.NullTest test) {
            ValueRange range = ranges.of(test.column(), null);
            return test.isNull() ? !range.hasValues() : !range.hasNulls();
        } else if (filter instanceof Filter.Compare test) {
            ValueRange range = ranges.of(test.column(), test.order());
            if (range.hasNulls() || range.min() == null || range.max() == null) {
                return false;
            }
            int low = Integer.signum(test.order().compare(range.min(), test.key()));
            int high = Integer.signum(test.order().compare(range.max(), test.key()));
            return IntStream.rangeClosed(low, high).allMatch(test.operator()::holds);
        } else if (filter instanceof Filter.In test) {
            ValueRange range = ranges.of(test.column(), test.order());
            return !range.hasNulls()
                    && range.min() != null
                    && range.max() != null
                    && test.order().compare(range.min(), range.max()) == 0
                    && test.valuesByKey().containsKey(range.min());
        }
        return false;
    }
}
