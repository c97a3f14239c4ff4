package io.coldgate.core.value;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rows that wait to be written, stored by column in a few large arrays. As separate objects they would cost the garbage
 * collector more time than the writing takes.
 */
public final class RowBuffer {
    private static final int SLAB_BYTES = 256 << 10;
    /** A longer string is kept as it is. */
    private static final int MAX_COPIED_BYTES = 8 << 10;

    private static final int BLOCK_ROWS = 1024;

    private final boolean[] ofBytes;
    /** For some rows of one column: numbers, or where strings lie in the slabs. */
    private final List<ColumnVector[]> blocks = new ArrayList<>();

    private final List<byte[]> slabs = new ArrayList<>();
    private final List<byte[]> large = new ArrayList<>();
    private int used = SLAB_BYTES;
    private int size;
    private final long[] stringBytes;

    public RowBuffer(List<ColumnType> types) {
        ofBytes = new boolean[types.size()];
        stringBytes = new long[types.size()];
        for (int i = 0; i < ofBytes.length; i++) {
            ofBytes[i] = types.get(i).heldAsBytes();
        }
    }

    /** Takes the first values of the row, one for each type. */
    public void add(@Nullable Object[] row) {
        int place = size++ % BLOCK_ROWS;
        if (place == 0) {
            blocks.add(Stream.generate(() -> new ColumnVector(BLOCK_ROWS, false))
                    .limit(ofBytes.length)
                    .toArray(ColumnVector[]::new));
        }
        ColumnVector[] block = blocks.get(blocks.size() - 1);
        for (int i = 0; i < block.length; i++) {
            Object value = row[i];
            if (value instanceof byte[] string) {
                stringBytes[i] += string.length;
                block[i].setLong(place, store(string));
            } else if (value != null) {
                block[i].setLong(place, (Long) value);
            }
        }
    }

    /**
     * Returns the string's slab, offset and length in 20 bits each. For a large string, returns the complement of its
     * index among the large ones.
     */
    private long store(byte[] string) {
        if (string.length > MAX_COPIED_BYTES) {
            large.add(string);
            return ~(large.size() - 1L);
        }
        if (used + string.length >= SLAB_BYTES) {
            slabs.add(new byte[SLAB_BYTES]);
            used = 0;
        }
        System.arraycopy(string, 0, slabs.get(slabs.size() - 1), used, string.length);
        used += string.length;
        return (slabs.size() - 1L) << 40 | (long) (used - string.length) << 20 | string.length;
    }

    public int size() {
        return size;
    }

    /** The length of all of a column's strings together. */
    public long stringBytes(int column) {
        return stringBytes[column];
    }

    public @Nullable Object get(int column, int row) {
        ColumnVector block = blocks.get(row / BLOCK_ROWS)[column];
        if (block.isNull(row % BLOCK_ROWS)) {
            return null;
        }
        long cell = block.longAt(row % BLOCK_ROWS);
        return ofBytes[column] ? string(cell) : (Object) cell;
    }

    private byte[] string(long cell) {
        if (cell < 0) {
            return large.get((int) ~cell);
        }
        int offset = (int) (cell >>> 20) & 0xF_FFFF;
        return Arrays.copyOfRange(slabs.get((int) (cell >>> 40)), offset, offset + ((int) cell & 0xF_FFFF));
    }

    /** A column's values in the rows that a stretch of {@code order} lists. */
    public ColumnVector gather(int column, int[] order, int from, int to) {
        ColumnVector values = new ColumnVector(to - from, ofBytes[column]);
        for (int i = from; i < to; i++) {
            ColumnVector block = blocks.get(order[i] / BLOCK_ROWS)[column];
            int place = order[i] % BLOCK_ROWS;
            if (block.isNull(place)) {
                continue;
            }
            if (ofBytes[column]) {
                values.set(i - from, string(block.longAt(place)));
            } else {
                values.setLong(i - from, block.longAt(place));
            }
        }
        return values;
    }
}
