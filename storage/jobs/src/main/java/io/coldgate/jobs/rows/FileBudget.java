package io.coldgate.jobs.rows;

import io.coldgate.core.value.Values;
import org.jspecify.annotations.Nullable;

/** A file is built in memory, so the heap that its rows take decides where it ends. */
public final class FileBudget {
    /** The heap at which a file is full. */
    public static final long HEAP_BYTES = 60 << 20;

    private static final int LARGE_VALUE_BYTES = 256;

    private FileBudget() {}

    /** What a row takes until its file is written. */
    public static long heapBytes(@Nullable Object[] row) {
        long size = Values.heapBytes(row);
        for (Object value : row) {
            // The file is built in memory, and a large value may not compress at all.
            size += value instanceof byte[] bytes && bytes.length > LARGE_VALUE_BYTES ? 2L * bytes.length : 0;
        }
        return size;
    }
}
