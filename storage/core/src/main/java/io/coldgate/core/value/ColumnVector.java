package io.coldgate.core.value;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One page of one column. It is filled once, then shared between threads and never changed. */
public final class ColumnVector implements HeapSized {
    private static final long[] NO_LONGS = new long[0];
    private static final byte[][] NO_STRINGS = new byte[0][];

    private final boolean[] present;
    private final boolean ofBytes;
    private final long[] longs;

    /** A string for each row, or with {@link #codes} the distinct ones. */
    private final byte[][] strings;

    private final char @Nullable [] codes;

    /** When all strings are joined in one array: the offset of each row's string, and the end of the last. */
    private final int @Nullable [] offsets;

    private ColumnVector(
            boolean[] present,
            boolean ofBytes,
            long[] longs,
            byte[][] strings,
            char @Nullable [] codes,
            int @Nullable [] offsets) {
        this.present = present;
        this.ofBytes = ofBytes;
        this.longs = longs;
        this.strings = strings;
        this.codes = codes;
        this.offsets = offsets;
    }

    /** All NULL, to be filled with {@link #set}. */
    public ColumnVector(int size, boolean ofBytes) {
        this(
                new boolean[size],
                ofBytes,
                ofBytes ? NO_LONGS : new long[size],
                ofBytes ? new byte[size][] : NO_STRINGS,
                null,
                null);
    }

    public static ColumnVector ofLongs(boolean[] present, long[] values) {
        return new ColumnVector(present, false, values, NO_STRINGS, null, null);
    }

    /** Strings that repeat: each row's code is its place among the distinct ones. */
    public static ColumnVector ofCodes(boolean[] present, char[] codes, byte[][] distinct) {
        return new ColumnVector(present, true, NO_LONGS, distinct, codes, null);
    }

    /** Strings end to end, with an offset for each row and one for the end. */
    public static ColumnVector ofJoined(boolean[] present, int[] offsets, byte[] joined) {
        return new ColumnVector(present, true, NO_LONGS, new byte[][] {joined}, null, offsets);
    }

    public int size() {
        return present.length;
    }

    public boolean ofBytes() {
        return ofBytes;
    }

    public boolean isNull(int row) {
        return !present[row];
    }

    public long longAt(int row) {
        return longs[row];
    }

    public byte[] bytesAt(int row) {
        return offsets != null
                ? Arrays.copyOfRange(strings[0], offsets[row], offsets[row + 1])
                : strings[codes != null ? codes[row] : row];
    }

    /** Whether rows with the same {@link #codeAt} have the same value, and equal values seldom differ in it. */
    public boolean hasCodes() {
        return !ofBytes || codes != null;
    }

    public long codeAt(int row) {
        return codes != null ? codes[row] : longs[row];
    }

    public @Nullable Object get(int row) {
        if (!present[row]) {
            return null;
        }
        return ofBytes ? bytesAt(row) : (Object) longs[row];
    }

    public void set(int row, Object value) {
        if (value instanceof byte[] string) {
            strings[row] = string;
        } else {
            longs[row] = (Long) value;
        }
        present[row] = true;
    }

    public void setLong(int row, long value) {
        longs[row] = value;
        present[row] = true;
    }

    /** Whether a row has a value with this key. */
    public boolean hasKey(int row, ValueOrder order, Object key) {
        return present[row]
                && (ofBytes
                        ? order.isKeyOf(arrayAt(row), startAt(row), startAt(row) + lengthAt(row), key)
                        : longs[row] == (Long) key);
    }

    /** Clears the rows that have no value with this key. */
    public void retainKey(ValueOrder order, Object key, BitSet rows) {
        BitSet matching = new BitSet();
        int end = rows.length();
        // By code: 1 for a value that matches, and -1 for one that does not.
        byte[] verdicts = new byte[codes == null ? 0 : strings.length];
        for (int row = Math.max(0, rows.nextSetBit(0)); row < end; row++) {
            if (codes != null && present[row] && verdicts[codes[row]] == 0) {
                verdicts[codes[row]] = (byte) (hasKey(row, order, key) ? 1 : -1);
            }
            if (codes != null
                    ? present[row] && verdicts[codes[row]] > 0
                    : (!ofBytes || rows.get(row)) && hasKey(row, order, key)) {
                matching.set(row);
            }
        }
        rows.and(matching);
    }

    /** These rows alone. */
    public ColumnVector select(int[] rows) {
        ColumnVector some = new ColumnVector(rows.length, ofBytes);
        for (int i = 0; i < rows.length; i++) {
            Object value = get(rows[i]);
            if (value != null) {
                some.set(i, value);
            }
        }
        return some;
    }

    /** Pages of strings, one after another. */
    public static ColumnVector concat(List<ColumnVector> parts) {
        boolean[] present =
                new boolean[parts.stream().mapToInt(ColumnVector::size).sum()];
        int[] offsets = new int[present.length + 1];
        int row = 0;
        for (ColumnVector part : parts) {
            for (int i = 0; i < part.size(); i++, row++) {
                present[row] = part.present[i];
                offsets[row + 1] = offsets[row]
                        + (part.offsets != null
                                ? part.offsets[i + 1] - part.offsets[i]
                                : present[row] ? part.bytesAt(i).length : 0);
            }
        }
        byte[] joined = new byte[offsets[row]];
        row = 0;
        for (ColumnVector part : parts) {
            if (part.offsets != null) {
                System.arraycopy(part.strings[0], 0, joined, offsets[row], part.offsets[part.size()]);
            }
            for (int i = 0; part.offsets == null && i < part.size(); i++) {
                if (part.present[i]) {
                    System.arraycopy(part.bytesAt(i), 0, joined, offsets[row + i], part.bytesAt(i).length);
                }
            }
            row += part.size();
        }
        return ofJoined(present, offsets, joined);
    }

    /** Each string changed by a function, which is asked once for a string that has a code or repeats the one before. */
    public ColumnVector mapStrings(UnaryOperator<byte[]> change) {
        if (codes != null) {
            return ofCodes(present, codes, Stream.of(strings).map(change).toArray(byte[][]::new));
        }
        ColumnVector changed = new ColumnVector(size(), true);
        byte[] before = null;
        byte[] result = new byte[0];
        for (int row = 0; row < size(); row++) {
            if (present[row]) {
                byte[] string = bytesAt(row);
                result = Arrays.equals(string, before) ? result : change.apply(string);
                before = string;
                changed.set(row, result);
            }
        }
        return changed;
    }

    @Override
    public int heapBytes() {
        long size = 128 + present.length * (1L + (codes != null ? 2 : ofBytes ? 4 : 8));
        for (byte[] string : strings) {
            size += string == null ? 0 : 20 + string.length;
        }
        return (int) Math.min(size, Integer.MAX_VALUE);
    }

    /** As {@link #heapBytes}, without the strings that the pages of a row group share. */
    public int ownHeapBytes() {
        return codes != null ? 128 + 3 * present.length : heapBytes();
    }

    /** The array that holds a row's string, from {@link #startAt} for {@link #lengthAt} bytes. */
    public byte[] arrayAt(int row) {
        return strings[offsets != null ? 0 : codes != null ? codes[row] : row];
    }

    public int startAt(int row) {
        return offsets != null ? offsets[row] : 0;
    }

    public int lengthAt(int row) {
        return offsets != null ? offsets[row + 1] - offsets[row] : arrayAt(row).length;
    }
}
