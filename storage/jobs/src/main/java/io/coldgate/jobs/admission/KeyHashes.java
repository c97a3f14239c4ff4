package io.coldgate.jobs.admission;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The values that some rows have in one key, each as 128 bits that are equal where MySQL finds the values equal. A
 * single number stands for itself, and anything else is hashed. Not thread-safe.
 */
public final class KeyHashes {
    /** Up to this many keys are worth asking bloom filters for. */
    static final int FEW = 1000;

    private final KeyConstraint key;
    private long[] bits = new long[2];
    private final HashStream128 stream = Hashing.xxh3_128().hashStream();
    private final List<@Nullable Object[]> few = new ArrayList<>();
    private int size;
    private @Nullable Object least;
    private @Nullable Object leastKey;
    private @Nullable Object greatest;
    private @Nullable Object greatestKey;

    public KeyHashes(KeyConstraint key) {
        this.key = key;
    }

    /** Adds a row that has at least the key's columns, each at its position. */
    public void add(@Nullable Object[] row) {
        if (bits.length <= 2 * size) {
            bits = Arrays.copyOf(bits, 4 * size + 2);
        }
        Object first = set(size++, row);
        if (first == null) {
            return;
        }
        ValueOrder order = key.orders().get(0);
        if (leastKey == null || order.compare(first, leastKey) < 0) {
            leastKey = first;
            least = row[key.columns().get(0).position()];
        }
        if (greatestKey == null || order.compare(first, greatestKey) > 0) {
            greatestKey = first;
            greatest = row[key.columns().get(0).position()];
        }
        if (listed()) {
            @Nullable Object[] keyOnly = new Object[row.length];
            key.columns().forEach(column -> keyOnly[column.position()] = row[column.position()]);
            few.add(keyOnly);
        }
    }

    /** Frees the spare capacity, once no more rows will be added. */
    public KeyHashes trimmed() {
        bits = Arrays.copyOf(bits, 2 * size);
        if (!listed()) {
            few.clear();
        }
        return this;
    }

    /** Replaces the content by this one row, so that it can be looked up. */
    KeyHashes only(@Nullable Object[] row) {
        set(0, row);
        return this;
    }

    /** Returns the order key of the first column, or null if a column is NULL. */
    private @Nullable Object set(int entry, @Nullable Object[] row) {
        List<Column> columns = key.columns();
        Object first = null;
        bits[2 * entry] = 0;
        stream.reset();
        for (int i = 0; i < columns.size(); i++) {
            Object value = row[columns.get(i).position()];
            if (value == null) {
                return null;
            }
            Object part = key.orders().get(i).key(value);
            first = i == 0 ? part : first;
            if (part instanceof byte[] bytes) {
                stream.putBytes(bytes).putInt(bytes.length);
            } else if (columns.size() > 1) {
                stream.putLong((Long) part);
            } else {
                bits[2 * entry] = 1;
                bits[2 * entry + 1] = (Long) part;
                return part;
            }
        }
        HashValue128 hash = stream.get();
        bits[2 * entry] = hash.getMostSignificantBits() | 1;
        bits[2 * entry + 1] = hash.getLeastSignificantBits();
        return first;
    }

    public int size() {
        return size;
    }

    /** 0 for a row with a NULL in the key. */
    long high(int entry) {
        return bits[2 * entry];
    }

    long low(int entry) {
        return bits[2 * entry + 1];
    }

    /** Whether {@link #filter} lists the values. */
    boolean listed() {
        return size <= FEW;
    }

    /** Keeps at least the rows that have one of these keys. */
    Filter filter() {
        Column first = key.columns().get(0);
        if (least == null || greatest == null) {
            return Filter.none();
        }
        if (listed()) {
            return key.anyOf(few);
        }
        // With an index, the server may order an ENUM by position and not by label.
        return first.type().family() == TypeFamily.ENUM
                ? Filter.all()
                : Filter.and(List.of(
                        Filter.compare(first, key.orders().get(0), Comparison.GREATER_OR_EQUAL, least),
                        Filter.compare(first, key.orders().get(0), Comparison.LESS_OR_EQUAL, greatest)));
    }
}
