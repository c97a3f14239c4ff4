package io.coldgate.storage.value;

import org.jspecify.annotations.Nullable;

/** One page of one column. It is filled once, then shared between threads and never changed. */
public final class Vector {
    private final long[] longs;
    private final byte[][] bytes;
    private final boolean[] present;

    public Vector(int size, boolean ofBytes) {
        longs = new long[ofBytes ? 0 : size];
        bytes = new byte[ofBytes ? size : 0][];
        present = new boolean[size];
    }

    public int size() {
        return present.length;
    }

    public boolean ofBytes() {
        return bytes.length > 0;
    }

    public boolean isNull(int row) {
        return !present[row];
    }

    public byte[] bytesAt(int row) {
        return bytes[row];
    }

    public @Nullable Object get(int row) {
        if (!present[row]) {
            return null;
        }
        return ofBytes() ? bytes[row] : (Object) longs[row];
    }

    public void setLong(int row, long value) {
        longs[row] = value;
        present[row] = true;
    }

    public void setBytes(int row, byte[] value) {
        bytes[row] = value;
        present[row] = true;
    }

    public void set(int row, Object value) {
        if (value instanceof byte[] string) {
            setBytes(row, string);
        } else {
            setLong(row, (Long) value);
        }
    }

    /** Copies a value that is not NULL. Bytes are shared. */
    public void setFrom(int row, Vector source, int sourceRow) {
        if (ofBytes()) {
            setBytes(row, source.bytes[sourceRow]);
        } else {
            setLong(row, source.longs[sourceRow]);
        }
    }

    /** Roughly the heap that this takes. A run of one shared value counts once. */
    public int heapBytes() {
        long size = 96 + 9L * present.length;
        for (int row = 0; row < bytes.length; row++) {
            if (present[row] && (row == 0 || bytes[row] != bytes[row - 1])) {
                size += 20 + bytes[row].length;
            }
        }
        return (int) Math.min(size, Integer.MAX_VALUE);
    }
}
