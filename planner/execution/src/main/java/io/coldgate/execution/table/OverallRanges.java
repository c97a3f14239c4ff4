package io.coldgate.execution.table;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.core.filter.Filter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps one table's {@link FileBounds} at hand, for checks that must be cheaper than building a filter. */
public final class OverallRanges {
    /** The guard as the first purge begins, which any cached state is new enough for. */
    private static final GuardRow EARLIEST = new GuardRow(0, true, 0, 0, 0);

    private final ArchiveHandle archive;
    private volatile @Nullable FileBounds bounds;

    public OverallRanges(ArchiveHandle archive) {
        this.archive = archive;
    }

    /**
     * The ranges of the rows that {@link ArchiveHandle#mayHold} takes into account, or null if they are not known. They
     * hold for as long as its answer would.
     */
    public Filter.@Nullable Ranges since(long epoch) {
        List<ArchiveFile> pending = archive.pendingFiles();
        ArchiveState state = archive.stateAt(EARLIEST);
        FileBounds known = bounds;
        if (known == null || !known.areOf(state, pending)) {
            if (state.guard().equals(GuardRow.ABSENT)) {
                return null;
            }
            known = new FileBounds(state, pending);
            bounds = known;
        }
        return known.serve(epoch) ? known : null;
    }
}
