package io.coldgate.archive.parquet;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.TypeFamily;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Split-block bloom filters over {@link ValueOrder} keys. */
public final class BloomFilters {
    /** About one false positive in 700 probes. */
    static final int BYTES_PER_KEY = 2;

    private static final int BLOCK_BYTES = 32;
    /** Past this many keys nearly every row group would pass by chance. */
    private static final int MAX_KEYS = 2000;

    /** From Parquet's specification. */
    private static final int[] SALTS = {
        0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31
    };

    private static final XxHash XXH64 = new XxHash();

    private BloomFilters() {}

    /**
     * Whether a filter on these columns has the meaning that Parquet specifies, so that the footer may point other
     * readers to it.
     */
    static boolean standard(List<Column> columns) {
        TypeFamily family = columns.get(0).type().family();
        return columns.size() == 1 && (family == TypeFamily.INTEGER || family == TypeFamily.BINARY);
    }

    /** XXH64 of the keys' plain encodings, end to end. */
    public static long hash(List<Column> columns, List<Object> keys) {
        if (keys.size() == 1) {
            return XXH64.hashBytes(plain(columns.get(0).type(), keys.get(0)));
        }
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int i = 0; i < keys.size(); i++) {
            all.writeBytes(plain(columns.get(i).type(), keys.get(i)));
        }
        return XXH64.hashBytes(all.toByteArray());
    }

    /** The hash of every combination of one key for each column. Null if there are too many to be worth probing. */
    public static long @Nullable [] combinations(List<Column> columns, List<Collection<Object>> keys) {
        List<List<Object>> ways = List.of(List.of());
        for (Collection<Object> choices : keys) {
            if ((long) ways.size() * choices.size() > MAX_KEYS) {
                return null;
            }
            List<List<Object>> longer = new ArrayList<>();
            for (List<Object> start : ways) {
                for (Object key : choices) {
                    List<Object> way = new ArrayList<>(start);
                    way.add(key);
                    longer.add(way);
                }
            }
            ways = longer;
        }
        long[] hashes = new long[ways.size()];
        for (int i = 0; i < hashes.length; i++) {
            hashes[i] = hash(columns, ways.get(i));
        }
        return hashes;
    }

    /** The hashes of a page's rows, given the keys of each column. Rows with a NULL are left out. */
    public static long[] hashes(List<Column> columns, List<ColumnVector> keys) {
        long[] hashes = new long[keys.get(0).size()];
        List<Object> parts = new ArrayList<>();
        int count = 0;
        for (int row = 0; row < hashes.length; row++) {
            parts.clear();
            for (int i = 0; i < keys.size(); i++) {
                Object key = keys.get(i).get(row);
                if (key != null) {
                    parts.add(key);
                }
            }
            if (parts.size() == keys.size()) {
                hashes[count++] = hash(columns, parts);
            }
        }
        return Arrays.copyOf(hashes, count);
    }

    private static byte[] plain(ColumnType type, Object key) {
        if (key instanceof byte[] bytes) {
            return bytes;
        }
        byte[] eight = ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong((Long) key)
                .array();
        return type.family() == TypeFamily.INTEGER && ParquetTypes.physical(type) == PrimitiveTypeName.INT32
                ? Arrays.copyOf(eight, Integer.BYTES)
                : eight;
    }

    static int distinct(long[] hashes) {
        // Hashes are spread evenly, so they need no further mixing to find their places.
        long[] seen = new long[Integer.highestOneBit(hashes.length + 1) * 4];
        int distinct = 0;
        for (long hash : hashes) {
            int place = (int) hash & (seen.length - 1);
            while (seen[place] != 0 && seen[place] != hash) {
                place = (place + 1) & (seen.length - 1);
            }
            distinct += seen[place] == hash ? 0 : 1;
            seen[place] = hash;
        }
        return distinct;
    }

    /** @param bytes the filter's size, which is rounded up to a power of two, and to at least 32 */
    static byte[] build(long[] hashes, int bytes) {

        BlockSplitBloomFilter filter = new BlockSplitBloomFilter(bytes);
        for (long hash : hashes) {
            filter.insertHash(hash);
        }
        ByteArrayOutputStream bits = new ByteArrayOutputStream();
        try {
            filter.writeTo(bits);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bits.toByteArray();
    }

    /** Probes the filter in a part of an array, which the library can do only to a copy. */
    public static boolean mayHoldAny(byte[] bits, int start, int length, long[] hashes) {
        for (long hash : hashes) {
            int block = start + (int) (((hash >>> 32) * (length / BLOCK_BYTES)) >>> 32) * BLOCK_BYTES;
            int word = 0;
            while (word < SALTS.length) {
                int bit = ((int) hash * SALTS[word]) >>> 27;
                if (((bits[block + word * Integer.BYTES + (bit >>> 3)] >> (bit & 7)) & 1) == 0) {
                    break;
                }
                word++;
            }
            if (word == SALTS.length) {
                return true;
            }
        }
        return false;
    }
}
