package io.coldgate.storage.value;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The hash that validation and the purge compare: XXH3 over each value's kind, length and content. It does not depend
 * on a type's declared width. Part of the stored format. Not thread-safe.
 */
public final class RowHasher {
    private final HashStream64 stream = Hashing.xxh3_64().hashStream();
    private final List<ColumnType> types;

    public RowHasher(List<ColumnType> types) {
        this.types = types;
    }

    /** Hashes the first values of the row, one for each type. */
    public long hash(@Nullable Object[] row) {
        stream.reset();
        for (int i = 0; i < types.size(); i++) {
            Object value = row[i];
            if (value == null) {
                mark('0');
            } else {
                put(types.get(i), value);
            }
        }
        return stream.getAsLong();
    }

    private void put(ColumnType type, Object value) {
        switch (type.family()) {
            case INTEGER, BIT, YEAR ->
                mark(type.unsigned() && (Long) value < 0 ? 'u' : 'i').putLong((Long) value);
            case DECIMAL -> {
                BigDecimal number = Values.toDecimal(type, value).stripTrailingZeros();
                mark('n').putInt(number.scale());
                putBytes(number.unscaledValue().toByteArray());
            }
            case FLOAT, DOUBLE -> mark('f').putLong((Long) value);
            case DATE, DATETIME -> mark('d').putLong((Long) value);
            case TIMESTAMP -> mark('z').putLong((Long) value);
            case TIME -> mark('t').putLong((Long) value);
            case TEXT, ENUM, SET, JSON, BINARY, GEOMETRY -> {
                mark('s');
                putBytes((byte[]) value);
            }
        }
    }

    private HashStream64 mark(char kind) {
        return stream.putByte((byte) kind);
    }

    private void putBytes(byte[] bytes) {
        stream.putInt(bytes.length).putBytes(bytes);
    }

    /** XXH3 of a whole object. */
    public static long hashBytes(byte[] bytes) {
        return Hashing.xxh3_64().hashBytesToLong(bytes);
    }
}
