package io.coldgate.core.value;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The hash that validation and the purge compare: XXH3 over each value's kind, length and content. It does not depend
 * on a type's declared width. Part of the stored format. Not thread-safe.
 */
public final class RowHasher {
    private static final Hasher64 XXH3 = Hashing.xxh3_64();
    /** Room for a value's kind, length and scale, and for the widest decimal. */
    private static final int FIXED_BYTES = 48;

    private static final int MAX_COPIED_BYTES = 4 << 10;

    private final HashStream64 stream = XXH3.hashStream();
    /** Most rows fit here whole, and hashing them at once is much faster than streaming each value. */
    private final ByteBuffer pending = ByteBuffer.allocate(2 * MAX_COPIED_BYTES).order(ByteOrder.LITTLE_ENDIAN);

    private boolean streaming;
    private final List<ColumnType> types;

    public RowHasher(List<ColumnType> types) {
        this.types = types;
    }

    /** Hashes the first values of the row, one for each type. */
    public long hash(@Nullable Object[] row) {
        streaming = false;
        pending.clear();
        for (int i = 0; i < types.size(); i++) {
            if (pending.position() > MAX_COPIED_BYTES - FIXED_BYTES) {
                flush();
            }
            Object value = row[i];
            if (value == null) {
                mark('0');
            } else {
                put(types.get(i), value);
            }
        }
        return finish();
    }

    /** As {@link #hash(Object[])}, for one row of a page, without making an object of each value. */
    public long hash(ColumnVector[] page, int row) {
        streaming = false;
        pending.clear();
        for (int i = 0; i < types.size(); i++) {
            if (pending.position() > MAX_COPIED_BYTES - FIXED_BYTES) {
                flush();
            }
            ColumnVector values = page[i];
            if (values.isNull(row)) {
                mark('0');
            } else if (!values.ofBytes()) {
                putNumber(types.get(i), values.longAt(row));
            } else if (types.get(i).family() == TypeFamily.DECIMAL || values.lengthAt(row) > MAX_COPIED_BYTES) {
                put(types.get(i), values.bytesAt(row));
            } else {
                mark('s')
                        .putInt(values.lengthAt(row))
                        .put(values.arrayAt(row), values.startAt(row), values.lengthAt(row));
            }
        }
        return finish();
    }

    private long finish() {
        if (!streaming) {
            return XXH3.hashBytesToLong(pending.array(), 0, pending.position());
        }
        flush();
        return stream.getAsLong();
    }

    private void flush() {
        if (!streaming) {
            stream.reset();
            streaming = true;
        }
        stream.putBytes(pending.array(), 0, pending.position());
        pending.clear();
    }

    private void put(ColumnType type, Object value) {
        if (value instanceof Long number) {
            putNumber(type, number);
        } else if (type.family() == TypeFamily.DECIMAL) {
            BigDecimal number = Values.toDecimal(type, value).stripTrailingZeros();
            mark('n').putInt(number.scale());
            putBytes(number.unscaledValue().toByteArray());
        } else {
            mark('s');
            putBytes((byte[]) value);
        }
    }

    private void putNumber(ColumnType type, long value) {
        switch (type.family()) {
            case INTEGER, BIT, YEAR ->
                mark(type.unsigned() && value < 0 ? 'u' : 'i').putLong(value);
            case DECIMAL -> putDecimal(value, type.scale());
            case FLOAT, DOUBLE -> mark('f').putLong(value);
            case DATE, DATETIME -> mark('d').putLong(value);
            case TIMESTAMP -> mark('z').putLong(value);
            case TIME -> mark('t').putLong(value);
            case TEXT, ENUM, SET, JSON, BINARY, GEOMETRY -> throw new IllegalArgumentException(type.declared());
        }
    }

    /** The bytes that a wide decimal of the same value gives. */
    private void putDecimal(long unscaled, int scale) {
        long digits = unscaled;
        int left = unscaled == 0 ? 0 : scale;
        for (; digits != 0 && digits % 10 == 0; left--) {
            digits /= 10;
        }
        int length = (Long.SIZE - Long.numberOfLeadingZeros(digits < 0 ? ~digits : digits)) / Byte.SIZE + 1;
        mark('n').putInt(left).putInt(length);
        for (int i = length - 1; i >= 0; i--) {
            pending.put((byte) (digits >> (i * Byte.SIZE)));
        }
    }

    private ByteBuffer mark(char kind) {
        return pending.put((byte) kind);
    }

    private void putBytes(byte[] bytes) {
        pending.putInt(bytes.length);
        if (bytes.length <= MAX_COPIED_BYTES) {
            pending.put(bytes);
        } else {
            flush();
            stream.putBytes(bytes);
        }
    }

    /** XXH3 of a whole object. */
    public static long hashBytes(byte[] bytes) {
        return XXH3.hashBytesToLong(bytes);
    }
}
