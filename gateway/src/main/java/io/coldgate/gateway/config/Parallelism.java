package io.coldgate.gateway.config;

import java.time.Duration;

/**
 * How work on many shards shares one process.
 *
 * @param shards the most that a command, the schedule or a statement works on at once
 * @param longestPause after this long, a paused job gives its slot to a shard that is waiting
 */
public record Parallelism(int shards, Duration longestPause) {
    /** What a job needs for the widest rows: those of the file that it is reading, and of the one that it is writing. */
    public static final long JOB_HEAP_BYTES = 352L << 20;

    /** How many of the wanted jobs fit in the heap beside what is reserved, but at least one. */
    public static int fitting(int wanted, long bytesEach, long reservedBytes) {
        long room = Runtime.getRuntime().maxMemory() - reservedBytes;
        return (int) Math.max(1, Math.min(wanted, room / Math.max(1, bytesEach)));
    }

    /** How many jobs or validations a gateway runs at once. */
    public int jobsBeside(long cacheBytes) {
        return fitting(shards, JOB_HEAP_BYTES, cacheBytes);
    }
}
