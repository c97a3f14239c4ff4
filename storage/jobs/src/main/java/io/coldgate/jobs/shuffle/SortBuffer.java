package io.coldgate.jobs.shuffle;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Records in memory, end to end in one array, so that sorting them makes no objects. */
final class SortBuffer {
    private static final int HEADER_BYTES = 2 * Integer.BYTES;
    private static final int INDEX_BITS = 24;
    private static final int INDEX_MASK = (1 << INDEX_BITS) - 1;

    /** How much of a key fits in a long beside the record's index. */
    private static final int WORD_BYTES = 5;

    private static final int RADIX_RECORDS = 64;

    private final int capacity;
    private ByteBuffer arena = ByteBuffer.allocate(0);
    private int[] starts = new int[1024];
    private int count;

    SortBuffer(int capacity) {
        this.capacity = Math.min(capacity, HEADER_BYTES << INDEX_BITS);
    }

    boolean isEmpty() {
        return count == 0;
    }

    /** An empty buffer takes a record of any size. */
    boolean fits(SortRecord record) {
        return count == 0 || arena.position() + HEADER_BYTES + record.length() <= capacity;
    }

    void add(SortRecord record) {
        // Keys are read eight bytes at a time, perhaps past the end of the last.
        int needed = arena.position() + HEADER_BYTES + record.length() + Long.BYTES;
        if (needed > arena.capacity()) {
            arena = ByteBuffer.allocate(Math.max(needed, (int) Math.min(4L * needed, (long) capacity + Long.BYTES)))
                    .put(arena.flip());
        }
        if (count == starts.length) {
            starts = Arrays.copyOf(starts, 2 * count);
        }
        starts[count++] = arena.position();
        arena.putInt(record.keyLength()).putInt(record.length()).put(record.bytes(), 0, record.length());
    }

    /** Empties the buffer into a run. */
    void drain(SortedRun run) {
        long[] order = new long[count];
        Arrays.setAll(order, index -> index);
        sort(order, 0, count, 0);
        for (long entry : order) {
            int start = starts[(int) entry & INDEX_MASK];
            run.add(arena.array(), start + HEADER_BYTES, arena.getInt(start), arena.getInt(start + Integer.BYTES));
        }
        arena.clear();
        count = 0;
    }

    /** Sorts records whose keys agree before {@code depth} by their next bytes, and then each group that still agrees. */
    private void sort(long[] order, int from, int to, int depth) {
        int at = depth;
        while (true) {
            if (!loadWords(order, from, to, at)) {
                return;
            }
            sortWords(order, from, to);
            at += WORD_BYTES;
            if (order[from] >> INDEX_BITS != order[to - 1] >> INDEX_BITS) {
                break;
            }
        }
        for (int start = from, end = from + 1; start < to; start = end++) {
            while (end < to && order[end] >> INDEX_BITS == order[start] >> INDEX_BITS) {
                end++;
            }
            if (end - start > 1) {
                sort(order, start, end, at);
            }
        }
    }

    /** Splits a long range by its first byte that differs, which costs less than comparing does. */
    private void sortWords(long[] order, int from, int to) {
        long differing = 0;
        for (int i = from + 1; i < to; i++) {
            differing |= order[i] ^ order[from];
        }
        if (differing >>> INDEX_BITS == 0) {
            return;
        }
        if (to - from < RADIX_RECORDS) {
            Arrays.sort(order, from, to);
            return;
        }
        int shift = Long.SIZE - Byte.SIZE - Long.numberOfLeadingZeros(differing);
        int[] ends = new int[(1 << Byte.SIZE) + 1];
        for (int i = from; i < to; i++) {
            ends[digit(order[i], shift) + 1]++;
        }
        for (int digit = 1; digit < ends.length; digit++) {
            ends[digit] += ends[digit - 1];
        }
        for (long entry : Arrays.copyOfRange(order, from, to)) {
            order[from + ends[digit(entry, shift)]++] = entry;
        }
        for (int digit = 0, start = 0; start < to - from; start = ends[digit++]) {
            sortWords(order, from + start, from + ends[digit]);
        }
    }

    private static int digit(long entry, int shift) {
        return (int) ((entry ^ Long.MIN_VALUE) >>> shift) & 0xFF;
    }

    /** Puts the keys' bytes at this depth above the indexes. False if every key has ended. */
    private boolean loadWords(long[] order, int from, int to, int depth) {
        boolean any = false;
        for (int i = from; i < to; i++) {
            int index = (int) order[i] & INDEX_MASK;
            int left = Math.min(WORD_BYTES, arena.getInt(starts[index]) - depth);
            long word = left <= 0
                    ? 0
                    : arena.getLong(starts[index] + HEADER_BYTES + depth) & (-1L << (Long.SIZE - left * Byte.SIZE));
            order[i] = (word ^ Long.MIN_VALUE) | index;
            any |= left > 0;
        }
        return any;
    }
}
