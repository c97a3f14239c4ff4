package io.coldgate.storage.parquet;

import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Family;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** Split-block bloom filters over {@link Order} keys. */
public final class Blooms {
    /** About one false positive in 700 probes. */
    private static final int BYTES_PER_KEY = 2;

    private static final int BLOCK_BYTES = 32;

    /** From Parquet's specification. */
    private static final int[] SALTS = {
        0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31
    };

    private static final XxHash XXH64 = new XxHash();

    private Blooms() {}

    /** Whether the filter means what Parquet says it means, so that other readers may be shown it. */
    static boolean standard(List<Column> columns) {
        Family family = columns.get(0).type().family();
        return columns.size() == 1 && (family == Family.INTEGER || family == Family.BINARY);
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

    private static byte[] plain(ColumnType type, Object key) {
        if (key instanceof byte[] bytes) {
            return bytes;
        }
        byte[] eight = ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong((Long) key)
                .array();
        return type.family() == Family.INTEGER && ParquetTypes.physical(type) == PrimitiveTypeName.INT32
                ? Arrays.copyOf(eight, Integer.BYTES)
                : eight;
    }

    static byte[] build(long[] hashes) throws IOException {
        long[] sorted = hashes.clone();
        Arrays.sort(sorted);
        long distinct = IntStream.range(0, sorted.length)
                .filter(i -> i == 0 || sorted[i] != sorted[i - 1])
                .count();
        return build(hashes, (int) distinct * BYTES_PER_KEY);
    }

    /** @param bytes is raised to a power of two, and to 32 */
    static byte[] build(long[] hashes, int bytes) throws IOException {
        BlockSplitBloomFilter filter = new BlockSplitBloomFilter(bytes);
        for (long hash : hashes) {
            filter.insertHash(hash);
        }
        ByteArrayOutputStream bits = new ByteArrayOutputStream();
        filter.writeTo(bits);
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
