package io.coldgate.archive.parquet;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntPredicate;

/**
 * Decodes Parquet's bit-packed encodings a page at a time, which is faster than the library's one call for each value.
 */
final class Encodings {
    /** Values are read eight bytes at a time, so the input must have this many after its end. */
    static final int SLACK_BYTES = 16;

    private static final int MAX_NARROW_BITS = Long.SIZE - 7;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] in;
    private int at;

    Encodings(byte[] in, int start) {
        this.in = in;
        this.at = start;
    }

    int position() {
        return at;
    }

    /** RLE: runs of one value, and groups of eight packed ones. */
    int[] runs(int count, int width) {
        int[] values = new int[count];
        for (int done = 0; done < count; ) {
            long header = varint();
            int length = (int) (header >>> 1);
            if ((header & 1) == 0) {
                int value = (int) bits(0, width);
                at += (width + 7) / 8;
                Arrays.fill(values, done, Math.min(count, done + length), value);
                done += length;
            } else {
                int packed = Math.min(length * 8, count - done);
                long mask = (1L << width) - 1;
                for (int i = 0; i < packed; i++) {
                    values[done + i] = (int) (narrowBits(i * width) & mask);
                }
                done += packed;
                at += length * width;
            }
        }
        return values;
    }

    /** One value of {@link #runs}. */
    int runAt(int index, int width) {
        for (int left = index; ; ) {
            long header = varint();
            boolean packed = (header & 1) == 1;
            int length = (int) (header >>> 1) * (packed ? 8 : 1);
            if (left < length) {
                return (int) bits(packed ? left * width : 0, width);
            }
            left -= length;
            at += packed ? length / 8 * width : (width + 7) / 8;
        }
    }

    /** Sets the bits of those values of {@link #runs}, from one index up to another, that pass a test. */
    void findInRuns(int from, int to, int width, IntPredicate test, BitSet found, int firstBit) {
        long mask = (1L << width) - 1;
        for (int done = 0; done < to; ) {
            long header = varint();
            boolean packed = (header & 1) == 1;
            int length = (int) (header >>> 1) * (packed ? 8 : 1);
            int start = Math.max(from, done);
            int end = Math.min(to, done + length);
            if (packed) {
                for (int i = start; i < end; i++) {
                    if (test.test((int) (narrowBits((i - done) * width) & mask))) {
                        found.set(firstBit + i);
                    }
                }
            } else if (start < end && test.test((int) bits(0, width))) {
                found.set(firstBit + start, firstBit + end);
            }
            done += length;
            at += packed ? length / 8 * width : (width + 7) / 8;
        }
    }

    /** For {@link #runs} of one bit: how many ones come before this one, or -1 if it is zero. */
    int rankAt(int index) {
        int ones = 0;
        for (int left = index; ; ) {
            long header = varint();
            int length = (int) (header >>> 1);
            if ((header & 1) == 0) {
                int bit = in[at++];
                if (left < length) {
                    return bit == 0 ? -1 : ones + left;
                }
                ones += bit * length;
                left -= length;
                continue;
            }
            for (int end = at + length; at < end; left -= 8) {
                int eight = in[at++] & 0xFF;
                if (left < 8) {
                    return (eight >> left & 1) == 0 ? -1 : ones + Integer.bitCount(eight & ((1 << left) - 1));
                }
                ones += Integer.bitCount(eight);
            }
        }
    }

    long[] deltas() {
        return deltas(Integer.MAX_VALUE);
    }

    /** The first values of DELTA_BINARY_PACKED. For a 32-bit column, only the low half of each value counts. */
    long[] deltas(int wanted) {
        int blockValues = (int) varint();
        int miniblocks = (int) varint();
        int total = (int) varint();
        long[] values = new long[Math.min(total, wanted)];
        long value = zigzag();
        int perMiniblock = blockValues / miniblocks;
        Arrays.fill(values, 0, Math.min(1, values.length), value);
        for (int done = 1; done < total; ) {
            long least = zigzag();
            int widths = at;
            at += miniblocks;
            for (int miniblock = 0; miniblock < miniblocks && done < total; miniblock++) {
                int width = in[widths + miniblock];
                int count = Math.min(perMiniblock, values.length - done);
                if (width > MAX_NARROW_BITS) {
                    for (int i = 0; i < count; i++) {
                        value += least + bits(i * width, width);
                        values[done + i] = value;
                    }
                } else {
                    long mask = (1L << width) - 1;
                    for (int i = 0; i < count; i++) {
                        value += least + (narrowBits(i * width) & mask);
                        values[done + i] = value;
                    }
                }

                done += perMiniblock;
                at += perMiniblock * width / 8;
            }
        }
        return values;
    }

    /** The bits from this offset on, of which {@link #MAX_NARROW_BITS} are certain to be there. */
    private long narrowBits(int offset) {
        return (long) LONGS.get(in, at + (offset >>> 3)) >>> (offset & 7);
    }

    private long bits(int offset, int width) {
        int start = at + (offset >>> 3);
        int shift = offset & 7;
        long word = (long) LONGS.get(in, start) >>> shift;
        if (shift + width > Long.SIZE) {
            word |= (long) in[start + Long.BYTES] << (Long.SIZE - shift);
        }
        return width == Long.SIZE ? word : word & ((1L << width) - 1);
    }

    private long varint() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = in[at++];
            value |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    private long zigzag() {
        long folded = varint();
        return (folded >>> 1) ^ -(folded & 1);
    }
}
