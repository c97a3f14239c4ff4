package io.coldgate.archive.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.archive.parquet.Extent;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.RowSetDigest;
import io.coldgate.core.value.ValueOrder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A file's catalog row. It holds the rows that matched the job's condition among the keys in {@code (afterKey,
 * lastKey]}; an empty {@code afterKey} is the table's start. A file that was rewritten has no such range, and both are
 * empty.
 *
 * @param purgeMark how many of its rows the purge has dealt with
 * @param hashSum the sum of the rows' hashes, as they were read from MySQL
 * @param ranges each column's range of values, by column id
 * @param firstEpoch the first epoch in which readers use a compacted file; 0 for a file that rows were first copied to
 * @param retiredEpoch the first epoch in which readers no longer use the file, or 0
 */
public record ArchiveFile(
        @JsonProperty("id") int id,
        @JsonProperty("jobId") int jobId,
        @JsonProperty("name") String name,
        @JsonProperty("state") State state,
        @JsonProperty("rows") int rows,
        @JsonProperty("bytes") long bytes,
        @JsonProperty("purgeMark") int purgeMark,
        @JsonProperty("afterKey") List<Object> afterKey,
        @JsonProperty("lastKey") List<Object> lastKey,
        @JsonProperty("hashSum") long hashSum,
        @JsonProperty("contentHash") long contentHash,
        @JsonProperty("index") Extent index,
        @JsonProperty("ranges") Map<Integer, ColumnRange> ranges,
        @JsonProperty("born") long firstEpoch,
        @JsonProperty("retired") long retiredEpoch)
        implements Filter.Ranges {
    /** The stages of a file's life. */
    public enum State {
        @JsonProperty("COPIED")
        COPIED,
        @JsonProperty("VALIDATED")
        VALIDATED,
        /** Its rows never were in MySQL, and readers do not see them yet. It becomes PURGED all at once. */
        @JsonProperty("ADMITTING")
        ADMITTING,
        /** Its job's purge has begun. */
        @JsonProperty("PURGING")
        PURGING,
        @JsonProperty("PURGED")
        PURGED,
        /** Compacted into other files, and kept for older snapshots and backups. */
        @JsonProperty("RETIRED")
        RETIRED,
        /** Replaced or given up before any of its rows was purged. */
        @JsonProperty("ABANDONED")
        ABANDONED,
        /**
         * A placeholder for all deleted files. An old snapshot that would have read one of them finds this, and its
         * scan fails.
         */
        @JsonProperty("SWEPT")
        SWEPT
    }

    public static String newName(int id) {
        return String.format(Locale.ROOT, "%08d-%s.parquet", id, ObjectKeys.unique());
    }

    /** Whether the table still needs the file. */
    public boolean inUse() {
        return state != State.RETIRED && state != State.ABANDONED && state != State.SWEPT;
    }

    /** Whether a job has begun, or is about to begin, to make the file's rows visible to readers. */
    public boolean moving() {
        return state == State.PURGING || state == State.ADMITTING;
    }

    /** This entry once all of its rows are dealt with. */
    public ArchiveFile purged() {
        return as(id, jobId, State.PURGED, rows, firstEpoch);
    }

    /**
     * This entry with the id, job and state under which it enters the catalog. The file was written before its id was
     * known.
     */
    public ArchiveFile numbered(int newId, int newJobId, State newState) {
        return as(newId, newJobId, newState, purgeMark, firstEpoch);
    }

    ArchiveFile visibleFrom(long epoch) {
        return as(id, jobId, state, purgeMark, epoch);
    }

    private ArchiveFile as(int newId, int newJobId, State newState, int newPurgeMark, long newBorn) {
        return new ArchiveFile(
                newId,
                newJobId,
                name,
                newState,
                rows,
                bytes,
                newPurgeMark,
                afterKey,
                lastKey,
                hashSum,
                contentHash,
                index,
                ranges,
                newBorn,
                retiredEpoch);
    }

    /** The lowest id among its rows, which tells their age. */
    public long firstRowId() {
        return of(RowIds.COLUMN, ValueOrder.Natural.SIGNED).min() instanceof Long least ? least : RowIds.of(id, 0);
    }

    /** This entry, pointing at an object that has only some of the file's rows, in the same order. */
    public ArchiveFile storedAs(
            String newName,
            int newRows,
            long newBytes,
            long newHashSum,
            long newContentHash,
            Extent newIndex,
            Map<Integer, ColumnRange> newRanges) {
        return new ArchiveFile(
                id,
                jobId,
                newName,
                state,
                newRows,
                newBytes,
                Math.min(purgeMark, newRows),
                List.of(),
                List.of(),
                newHashSum,
                newContentHash,
                newIndex,
                newRanges,
                firstEpoch,
                retiredEpoch);
    }

    public ArchiveFile withoutKeys() {
        return storedAs(name, rows, bytes, hashSum, contentHash, index, ranges);
    }

    public RowSetDigest sourceDigest() {
        return new RowSetDigest(rows, hashSum);
    }

    @Override
    public ValueRange of(Column column, @Nullable ValueOrder order) {
        ColumnRange range = ranges.get(column.id());
        return range == null ? ColumnRange.ofAbsent(column, order) : range.under(column.type(), order);
    }

    public boolean visibleAt(long epoch) {
        return firstEpoch <= epoch && (retiredEpoch == 0 || epoch < retiredEpoch);
    }

    /** How many of the file's first rows may have an id below this one. A compacted file holds purged rows only. */
    public int rowsBelow(long rowId) {
        return firstEpoch > 0 ? rows : (int) Math.max(0, Math.min(rows, rowId - RowIds.of(id, 0)));
    }
}
