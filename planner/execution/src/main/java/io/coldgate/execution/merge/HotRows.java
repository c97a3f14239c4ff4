package io.coldgate.execution.merge;

import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.execution.read.GuardReader;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** MySQL's part of one merged read: the rows that match there, and the archived rows of the same snapshot. */
final class HotRows {
    private final GuardReader guard;
    private final String where;
    private final boolean counts;
    private final @Nullable String coldPosition;
    private long matching;
    private boolean any;
    private boolean accepted;

    private HotRows(GuardReader guard, String where, boolean counts, @Nullable String coldPosition) {
        this.guard = guard;
        this.where = where;
        this.counts = counts;
        this.coldPosition = coldPosition;
    }

    /** @param counts whether each read also counts all the rows that match */
    static HotRows where(GuardReader guard, String clause, boolean counts) {
        return new HotRows(guard, clause, counts, null);
    }

    /** For a snapshot in which a {@link ColdProbe} has found none. */
    static HotRows none(GuardReader guard, String position) {
        return new HotRows(guard, "", false, position);
    }

    /** @param tail what follows the WHERE clause */
    ArchiveView read(List<String> expressions, String tail, Consumer<byte[][]> rows) {
        if (coldPosition != null) {
            accepted = true;
            return guard.viewAt(coldPosition);
        }
        Consumer<byte[][]> noting = cells -> {
            any = true;
            rows.accept(cells);
        };
        ArchiveView view = counts
                ? guard.readHotAndCount(expressions, where, tail, noting, count -> matching = count)
                : guard.readHot(expressions, where + tail, noting);
        accepted = true;
        return view;
    }

    /** Reads more rows, in the snapshot of the last {@link #read}. */
    void readMore(List<String> expressions, String tail, Consumer<byte[][]> rows) {
        guard.readHot(expressions, where + tail, rows);
    }

    /** Whether it is known, without a query, that no row matches. */
    boolean isCold() {
        return coldPosition != null;
    }

    /** How many rows matched in the last read's snapshot, if they are counted. */
    long matching() {
        return matching;
    }

    boolean gaveAny() {
        return any;
    }

    /** Whether the server has accepted a query, and so has checked the grants. */
    boolean isAccepted() {
        return accepted;
    }
}
