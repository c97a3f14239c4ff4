package io.coldgate.archive.parquet;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.ValueOrder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Finds and reads a few rows of a stored page, and decodes no more of it than it must. */
public record PageSearch(
        ColumnType type, StoredPage page, @Nullable ColumnVector dictionary) {
    /** Finding more values than this one by one takes longer than decoding them all. */
    public static final int MAX_PICKED_ROWS = 64;

    /** Clears the rows that have no value with this key. */
    public void retainKey(ValueOrder order, Object key, BitSet rows) {
        BitSet found = new BitSet();
        int last = rows.length();
        for (StoredPage.Part part : page.parts()) {
            int from = rows.nextSetBit(part.first()) - part.first();
            if (from >= 0 && from < part.rows()) {
                find(part, from, Math.min(part.rows(), last - part.first()), order, key, found);
            }
        }
        rows.and(found);
    }

    private void find(StoredPage.Part part, int from, int to, ValueOrder order, Object key, BitSet found) {
        if (part.nulls() == 0 && part.encoding() == Encoding.RLE_DICTIONARY) {
            byte[] body = PageDecoder.body(page, part);
            new Encodings(body, 1).findInRuns(from, to, body[0], codesOf(order, key), found, part.first());
        } else if (part.nulls() == 0 && part.encoding() == Encoding.DELTA_BINARY_PACKED) {
            long[] values = new Encodings(PageDecoder.body(page, part), 0).deltas(to);
            ParquetTypes.fromStored(type, values);
            long wanted = (Long) key;
            for (int row = from; row < to; row++) {
                if (values[row] == wanted) {
                    found.set(part.first() + row);
                }
            }
        } else if (part.nulls() == 0 && part.encoding() == Encoding.DELTA_BYTE_ARRAY) {
            findPrefixed(part, from, to, order, key, found);
        } else {
            BitSet own = new BitSet();
            own.set(from, to);
            new PageDecoder(type).all(page, part, dictionary).retainKey(order, key, own);
            own.stream().forEach(row -> found.set(part.first() + row));
        }
    }

    private IntPredicate codesOf(ValueOrder order, Object key) {
        ColumnVector entries = requireNonNull(dictionary);
        if (key instanceof Long number) {
            long wanted = number;
            return code -> entries.longAt(code) == wanted;
        }
        // 1 for a value that matches, and -1 for one that does not.
        byte[] verdicts = new byte[entries.size()];
        return code -> {
            if (verdicts[code] == 0) {
                verdicts[code] = (byte) (entries.hasKey(code, order, key) ? 1 : -1);
            }
            return verdicts[code] > 0;
        };
    }

    private void findPrefixed(StoredPage.Part part, int from, int to, ValueOrder order, Object key, BitSet found) {
        byte[] body = PageDecoder.body(page, part);
        Encodings lengths = new Encodings(body, 0);
        long[] shared = lengths.deltas(to);
        long[] own = lengths.deltas(to);
        byte[] value = new byte[0];
        for (int row = 0, at = lengths.position(); row < to; at += (int) own[row++]) {
            int prefix = (int) shared[row];
            int length = prefix + (int) own[row];
            value = length > value.length ? Arrays.copyOf(value, 2 * length) : value;
            System.arraycopy(body, at, value, prefix, length - prefix);
            if (row >= from && order.isKeyOf(value, 0, length, key)) {
                found.set(part.first() + row);
            }
        }
    }

    /** The values of these rows, given in ascending order. */
    public ColumnVector pick(int[] rows) {
        ColumnVector values = new ColumnVector(rows.length, type.heldAsBytes());
        int[] places = new int[rows.length];
        int end = 0;
        for (StoredPage.Part part : page.parts()) {
            int start = end;
            int last = -1;
            for (; end < rows.length && rows[end] < part.first() + part.rows(); end++) {
                int row = rows[end] - part.first();
                places[end] = part.nulls() == 0 ? row : new Encodings(page.bytes(), part.levelsAt()).rankAt(row);
                last = Math.max(last, places[end]);
            }
            IntFunction<Object> reader = last < 0 ? null : reader(part, last + 1);
            for (int i = start; reader != null && i < end; i++) {
                if (places[i] >= 0) {
                    values.set(i, reader.apply(places[i]));
                }
            }
        }
        return values;
    }

    /** Gives any of a part's first values, by its place among those that are not NULL. */
    private IntFunction<Object> reader(StoredPage.Part part, int count) {
        byte[] body = PageDecoder.body(page, part);
        if (part.encoding() == Encoding.RLE_DICTIONARY) {
            return place ->
                    requireNonNull(requireNonNull(dictionary).get(new Encodings(body, 1).runAt(place, body[0])));
        }
        Encodings numbers = new Encodings(body, 0);
        if (part.encoding() == Encoding.DELTA_BINARY_PACKED) {
            long[] stored = numbers.deltas(count);
            return place -> ParquetTypes.fromStored(type, stored[place]);
        }
        if (part.encoding() == Encoding.DELTA_BYTE_ARRAY) {
            long[] shared = numbers.deltas(count);
            long[] own = numbers.deltas(count);
            return place -> prefixedAt(body, numbers.position(), shared, own, place);
        }
        if (part.encoding() == Encoding.PLAIN && ParquetTypes.physical(type) == PrimitiveTypeName.BINARY) {
            return place -> plainAt(body, place);
        }
        boolean[] present = new boolean[count];
        Arrays.fill(present, true);
        ColumnVector first = new PageDecoder(type).values(part, body, dictionary, present, count);
        return place -> requireNonNull(first.get(place));
    }

    private static byte[] plainAt(byte[] body, int place) {
        ByteBuffer in = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
        int at = 0;
        for (int i = 0; i < place; i++) {
            at += Integer.BYTES + in.getInt(at);
        }
        return Arrays.copyOfRange(body, at + Integer.BYTES, at + Integer.BYTES + in.getInt(at));
    }

    /** Rebuilds one DELTA_BYTE_ARRAY string, going back through earlier strings until its prefix is complete. */
    private static byte[] prefixedAt(byte[] body, int start, long[] shared, long[] own, int place) {
        int end = start;
        for (int i = 0; i <= place; i++) {
            end += (int) own[i];
        }
        byte[] value = new byte[(int) (shared[place] + own[place])];
        for (int i = place, missing = value.length; missing > 0; i--) {
            end -= (int) own[i];
            if (shared[i] < missing) {
                System.arraycopy(body, end, value, (int) shared[i], missing - (int) shared[i]);
                missing = (int) shared[i];
            }
        }
        return value;
    }
}
