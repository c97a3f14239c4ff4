package io.coldgate.storage.catalog;

import io.coldgate.storage.filter.ColumnRange;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.filter.ValueRange;
import io.coldgate.storage.parquet.Extent;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Digest;
import io.coldgate.storage.value.Order;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A file's catalog row. It holds the rows that matched the job's condition among the keys in
 * {@code (afterKey, lastKey]}; an empty {@code afterKey} is the table's start.
 *
 * @param purgeMark how many of its rows the purge has dealt with
 * @param hashSum of the rows as they were read from MySQL
 * @param ranges by column id
 * @param born the epoch from which a compacted file counts; 0 for one that rows were first copied to
 * @param retired the epoch from which it no longer counts, or 0
 */
public record ArchiveFile(
        int id,
        int jobId,
        String name,
        State state,
        int rows,
        long bytes,
        int purgeMark,
        List<Object> afterKey,
        List<Object> lastKey,
        long hashSum,
        long contentHash,
        Extent index,
        Map<Integer, ColumnRange> ranges,
        long born,
        long retired)
        implements Filter.Ranges {
    /** The stages of a file's life. */
    public enum State {
        COPIED,
        VALIDATED,
        /** Its job's purge has begun. */
        PURGING,
        PURGED,
        /** Compacted into other files, and kept for older snapshots and backups. */
        RETIRED,
        /** Replaced or given up before any of its rows was purged. */
        ABANDONED
    }

    public Digest sourceDigest() {
        return new Digest(rows, hashSum);
    }

    @Override
    public ValueRange of(Column column, @Nullable Order order) {
        ColumnRange range = ranges.get(column.id());
        return range == null ? ColumnRange.ofAbsent(column, order) : range.under(column.type(), order);
    }

    public boolean countsAt(long epoch) {
        return born <= epoch && (retired == 0 || epoch < retired);
    }
}
