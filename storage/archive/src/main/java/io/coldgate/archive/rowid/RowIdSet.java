package io.coldgate.archive.rowid;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * An immutable set of {@linkplain RowIds row ids}. It has a bitmap of positions for each file that rows were first
 * copied to.
 */
public final class RowIdSet {
    public static final RowIdSet EMPTY = new RowIdSet(Map.of(), null);

    private static final RoaringBitmap NONE = new RoaringBitmap();

    private final Map<Integer, RoaringBitmap> byFile;
    private final @Nullable RowIdSet base;

    private RowIdSet(Map<Integer, RoaringBitmap> byFile, @Nullable RowIdSet base) {
        this.byFile = byFile;
        this.base = base;
    }

    /** Collects ids. */
    public static final class Builder {
        private final Map<Integer, RoaringBitmap> byFile = new HashMap<>();

        public void add(long rowId) {
            byFile.computeIfAbsent(RowIds.file(rowId), unused -> new RoaringBitmap())
                    .add(RowIds.position(rowId));
        }

        /** Nothing may be added afterwards. */
        public RowIdSet build() {
            return new RowIdSet(byFile, null);
        }
    }

    public static RowIdSet of(Collection<Long> rowIds) {
        Builder builder = new Builder();
        rowIds.forEach(builder::add);
        return builder.build();
    }

    public boolean isEmpty() {
        return byFile.isEmpty() && (base == null || base.isEmpty());
    }

    public boolean contains(long rowId) {
        return byFile.getOrDefault(RowIds.file(rowId), NONE).contains(RowIds.position(rowId))
                || (base != null && base.contains(rowId));
    }

    /** The positions in one file. The caller must not change them. */
    public RoaringBitmap positionsIn(int fileId) {
        RoaringBitmap own = byFile.getOrDefault(fileId, NONE);
        RoaringBitmap below = base == null ? NONE : base.positionsIn(fileId);
        return below.isEmpty() ? own : own.isEmpty() ? below : RoaringBitmap.or(own, below);
    }

    public Set<Integer> files() {
        Set<Integer> files = new TreeSet<>(byFile.keySet());
        files.addAll(base == null ? Set.of() : base.files());
        return files;
    }

    /** In ascending order. */
    public LongStream stream() {
        return files().stream()
                .flatMapToLong(file -> positionsIn(file).stream().mapToLong(position -> RowIds.of(file, position)));
    }

    /** The union, without copying this set: for adding a few rows for the length of a statement. */
    public RowIdSet with(RowIdSet few) {
        return few.isEmpty() ? this : new RowIdSet(few.flat(), this);
    }

    /** The union as a flat copy, for a set that will be kept. */
    public RowIdSet plus(RowIdSet other) {
        return other.isEmpty() ? this : new RowIdSet(with(other).flat(), null);
    }

    public RowIdSet minus(RowIdSet other) {
        Map<Integer, RoaringBitmap> rest = flat();
        for (int file : other.files()) {
            RoaringBitmap left = RoaringBitmap.andNot(positionsIn(file), other.positionsIn(file));
            rest.compute(file, (unused, was) -> left.isEmpty() ? null : left);
        }
        return new RowIdSet(rest, null);
    }

    private Map<Integer, RoaringBitmap> flat() {
        Map<Integer, RoaringBitmap> all = new HashMap<>();
        files().forEach(file -> all.put(file, positionsIn(file)));
        return all;
    }
}
