package io.coldgate.archive.keyindex;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One segment of the key index. For one list of columns, it tells which of some files may hold a key. It is a
 * Golomb-coded set: each key hashes to a slot, and there are 128 slots for every row. A bucket covers a range of slots,
 * and lists the occupied ones, each with its file, as Rice-coded gaps.
 *
 * @param forms each column's type and order, under which the keys were hashed
 * @param files the files' content hashes
 */
public record KeySegment(
        @JsonProperty("id") long id,
        @JsonProperty("columns") List<Integer> columns,
        @JsonProperty("forms") List<String> forms,
        @JsonProperty("rows") int rows,
        @JsonProperty("files") long[] files) {
    private static final int SLOT_BITS = 7;
    private static final int BUCKET_BITS = 16;

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeySegment segment && id == segment.id;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(id);
    }

    static String form(Column column, ValueOrder order) {
        return column.type().declared() + " " + order.name();
    }

    int buckets() {
        return (int) ((((long) rows << SLOT_BITS) - 1) >> BUCKET_BITS) + 1;
    }

    private long slot(long hash) {
        return Math.multiplyHigh(hash >>> 1, (long) rows << (SLOT_BITS + 1));
    }

    int bucketOf(long hash) {
        return (int) (slot(hash) >> BUCKET_BITS);
    }

    /** The entry which says that the file at this index in {@link #files} has a key with this hash. */
    long entry(long hash, int file) {
        return slot(hash) * files.length + file;
    }

    private long firstEntry(int bucket) {
        return ((long) bucket << BUCKET_BITS) * files.length;
    }

    /** How many low bits of a gap are written in binary. The rest of the gap is written in unary. */
    private int lowBits() {
        return SLOT_BITS + Integer.SIZE - 1 - Integer.numberOfLeadingZeros(files.length);
    }

    /** Hands over each bucket in turn. Sorts the first {@code count} entries. */
    void encode(long[] entries, int count, Consumer<byte[]> buckets) {
        Arrays.sort(entries, 0, count);
        int low = lowBits();
        for (int bucket = 0, i = 0; bucket < buckets(); bucket++) {
            BitSet bits = new BitSet();
            int at = 0;
            for (long next = firstEntry(bucket); i < count && entries[i] < firstEntry(bucket + 1); i++) {
                long gap = entries[i] - next;
                if (gap >= 0) {
                    at += (int) (gap >> low);
                    for (long code = (gap & ((1L << low) - 1)) << 1 | 1; code != 0; code &= code - 1) {
                        bits.set(at + Long.numberOfTrailingZeros(code));
                    }
                    at += low + 1;
                    next = entries[i] + 1;
                }
            }
            buckets.accept(bits.toByteArray());
        }
    }

    /** Pads a bucket, as {@link #find} requires. */
    static byte[] padded(byte[] bucket) {
        return Arrays.copyOf(bucket, bucket.length + 2 * Long.BYTES);
    }

    /** Hands over the content hash of each file that may have a key with this hash. */
    void find(byte[] padded, long hash, LongConsumer found) {
        ByteBuffer in = ByteBuffer.wrap(padded).order(ByteOrder.LITTLE_ENDIAN);
        int low = lowBits();
        long wanted = entry(hash, 0);
        long entry = firstEntry(bucketOf(hash)) - 1;
        for (int at = 0; at < (padded.length - 2 * Long.BYTES) * Byte.SIZE; ) {
            long word = in.getLong(at >>> 3) >>> (at & 7);
            int high = Math.min(Integer.SIZE, Long.numberOfTrailingZeros(word));
            entry += (long) high << low;
            at += high;
            if (high < Integer.SIZE) {
                entry += ((word >>> (high + 1)) & ((1L << low) - 1)) + 1;
                at += low + 1;
                if (entry >= wanted + files.length) {
                    return;
                }
                if (entry >= wanted) {
                    found.accept(files[(int) (entry - wanted)]);
                }
            }
        }
    }
}
