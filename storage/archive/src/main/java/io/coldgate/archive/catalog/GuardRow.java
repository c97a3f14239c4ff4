package io.coldgate.archive.catalog;

import java.util.List;

/**
 * A table's guard row, which says what a snapshot must take from the archive.
 *
 * @param purgedTo every row with a lower {@linkplain RowIds id} is archived, unless it has a tombstone
 * @param purging whether a purge has begun and not ended
 * @param epoch tombstones of earlier epochs are final; those of this one are still being written
 * @param filesVersion rises when a file below {@code purgedTo} is added, replaced or removed
 * @param layoutVersion rises when the table's name or columns change, or its archive ends
 */
public record GuardRow(long purgedTo, boolean purging, long epoch, long filesVersion, long layoutVersion) {
    /** A snapshot from before the table was registered has no guard row, and no purged row either. */
    public static final GuardRow ABSENT = new GuardRow(0, false, 0, 0, 0);

    /**
     * Rebuilding the catalog raises the epoch and both versions by this much, which is past any value that the lost
     * catalog had reached.
     */
    public static final long REBUILD_STEP = 1L << 32;

    /** The columns, in the order that {@link #of} takes them. */
    public static final List<String> COLUMNS =
            List.of("purged_to", "purging", "epoch", "files_version", "layout_version");

    public static GuardRow of(long[] values) {
        return new GuardRow(values[0], values[1] != 0, values[2], values[3], values[4]);
    }
}
