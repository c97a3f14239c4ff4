package io.coldgate.jobs.shuffle;

import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.ValueOrder;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key and a value in one buffer that is used again and again. Records sort by the key's unsigned bytes. */
public final class SortRecord {
    private static final int GROUP_BYTES = 8;
    private static final byte NULL = 0;
    private static final byte NUMBER = 1;
    private static final byte BYTES = 2;

    private ByteBuffer buffer = ByteBuffer.allocate(256);
    private int keyLength;

    /** Begins a record: first the key, then {@link #endKey}, then the value. */
    public SortRecord clear() {
        buffer.clear();
        keyLength = 0;
        return this;
    }

    public SortRecord endKey() {
        keyLength = buffer.position();
        return this;
    }

    /** How many bytes have been written. */
    public int length() {
        return buffer.position();
    }

    public int keyLength() {
        return keyLength;
    }

    /** The key and then the value, from index 0. */
    public byte[] bytes() {
        return buffer.array();
    }

    public byte[] key() {
        return Arrays.copyOf(bytes(), keyLength);
    }

    /** Whether the first {@code length} bytes of the key are these. */
    public boolean startsWith(byte[] start, int length) {
        return Arrays.equals(bytes(), 0, length, start, 0, start.length);
    }

    /** The value, to be read from its start. */
    public ByteBuffer value() {
        return ByteBuffer.wrap(bytes(), keyLength, length() - keyLength);
    }

    public SortRecord putInt(int number) {
        room(Integer.BYTES).putInt(number);
        return this;
    }

    public SortRecord putLong(long number) {
        room(Long.BYTES).putLong(number);
        return this;
    }

    public SortRecord put(byte[] source, int offset, int length) {
        room(length).put(source, offset, length);
        return this;
    }

    /** As {@link #putOrdered(ValueOrder, Object)}, for one row of a page. */
    public void putOrdered(ValueOrder order, ColumnVector values, int row) {
        if (values.ofBytes() || values.isNull(row)) {
            putOrdered(order, values.get(row));
        } else {
            room(1).put(NUMBER);
            putNumber(order, values.longAt(row));
        }
    }

    private void putNumber(ValueOrder order, long number) {
        putLong(order == ValueOrder.Natural.UNSIGNED ? number : number ^ Long.MIN_VALUE);
    }

    /** Appends a part of the key, so that its bytes sort as the order does and no key is the start of another. */
    public void putOrdered(ValueOrder order, @Nullable Object value) {
        room(1).put(value == null ? NULL : NUMBER);
        if (value == null) {
            return;
        }
        Object key = order.key(value);
        if (key instanceof Long number) {
            putNumber(order, number);
            return;
        }
        byte[] bytes = (byte[]) key;
        int first = length();
        // Groups of eight bytes, padded with zeros, each followed by how many of them count.
        for (int at = 0; at <= bytes.length; at += GROUP_BYTES) {
            int count = Math.min(GROUP_BYTES, bytes.length - at);
            int start = length();
            room(GROUP_BYTES + 1).putLong(0).put((byte) count).put(start, bytes, at, count);
        }
        if (order == ValueOrder.Natural.WIDE_DECIMAL) {
            bytes()[first] ^= Byte.MIN_VALUE;
        }
    }

    /** Appends a value for {@link #getValue}. */
    public void putValue(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            room(1 + Integer.BYTES + bytes.length)
                    .put(BYTES)
                    .putInt(bytes.length)
                    .put(bytes);
        } else if (value instanceof Long number) {
            room(1 + Long.BYTES).put(NUMBER).putLong(number);
        } else {
            room(1).put(NULL);
        }
    }

    /** As {@link #putValue(Object)}, for one row of a page. */
    public void putValue(ColumnVector values, int row) {
        if (values.isNull(row)) {
            room(1).put(NULL);
        } else if (values.ofBytes()) {
            int length = values.lengthAt(row);
            room(1 + Integer.BYTES + length)
                    .put(BYTES)
                    .putInt(length)
                    .put(values.arrayAt(row), values.startAt(row), length);
        } else {
            room(1 + Long.BYTES).put(NUMBER).putLong(values.longAt(row));
        }
    }

    public static @Nullable Object getValue(ByteBuffer in) {
        byte kind = in.get();
        if (kind != BYTES) {
            return kind == NULL ? null : (Object) in.getLong();
        }
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            buffer = ByteBuffer.allocate(length() + bytes + length() / 2).put(buffer.flip());
        }
        return buffer;
    }
}
