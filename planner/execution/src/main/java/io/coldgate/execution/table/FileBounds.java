package io.coldgate.execution.table;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.FileTree;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Each column's range over all of a table's files, pending ones included, so that most filters need not try each file. */
final class FileBounds implements Filter.Ranges {
    private final ArchiveState state;
    private final List<ArchiveFile> pending;
    private final long sweptUntil;
    private final Map<Integer, ValueRange> ordered = new ConcurrentHashMap<>();
    private final Map<Integer, ValueRange> unordered = new ConcurrentHashMap<>();

    FileBounds(ArchiveState state, List<ArchiveFile> pending) {
        this.state = state;
        this.pending = pending;
        this.sweptUntil = state.files().stream()
                .filter(file -> file.state() == ArchiveFile.State.SWEPT)
                .mapToLong(ArchiveFile::retiredEpoch)
                .max()
                .orElse(0);
    }

    @SuppressWarnings("ReferenceEquality")
    boolean areOf(ArchiveState otherState, List<ArchiveFile> otherPending) {
        return state == otherState && pending == otherPending;
    }

    ArchiveState state() {
        return state;
    }

    List<ArchiveFile> pending() {
        return pending;
    }

    /** Whether every file that a snapshot of this epoch or a later one reads is still in the catalog. */
    boolean serve(long sinceEpoch) {
        long epoch = Math.min(sinceEpoch, state.guard().epoch());
        return epoch >= sweptUntil
                && epoch / GuardRow.REBUILD_STEP == state.guard().epoch() / GuardRow.REBUILD_STEP;
    }

    @Override
    public ValueRange of(Column column, @Nullable ValueOrder order) {
        Map<Integer, ValueRange> known = order == null ? unordered : ordered;
        ValueRange range = known.get(column.id());
        if (range == null) {
            range = union(state.files(), column, order).union(union(pending, column, order), order);
            FileTree tree = state.tree();
            range = tree == null ? range : range.union(tree.range(column, order), order);
            known.put(column.id(), range);
        }
        return range;
    }

    private static ValueRange union(List<ArchiveFile> files, Column column, @Nullable ValueOrder order) {
        ValueRange range = ValueRange.EMPTY;
        for (ArchiveFile file : files) {
            EventLoopBudget.requireLittleTime();
            if (file.state() != ArchiveFile.State.SWEPT) {
                range = range.union(file.of(column, order), order);
            }
        }
        return range;
    }
}
