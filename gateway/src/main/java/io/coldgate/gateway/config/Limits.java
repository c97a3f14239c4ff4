package io.coldgate.gateway.config;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.sql.lexer.Tokens;
import java.time.Duration;

/**
 * What a gateway's clients may use. A reload changes all of it.
 *
 * @param memoryBytes what all sessions' packets and statements share
 * @param stageBytes the most that one statement may hand to MySQL
 * @param thawRows the most archived rows that one statement may bring back
 * @param slowQuery a statement that takes as long is logged
 * @param drainTime what statements and transactions get to finish when the gateway stops
 */
public record Limits(
        int connections,
        Duration loginTime,
        int packetBytes,
        long memoryBytes,
        MemoryReservation.Limits query,
        long stageBytes,
        int thawRows,
        Duration slowQuery,
        Duration drainTime) {
    private static final int HEAP_MB =
            (int) Math.min(1 << 20, Runtime.getRuntime().maxMemory() >> 20);

    /** The planner, the catalog and the libraries. */
    private static final int FIXED_MB = 32;

    static long cacheBytes(Setting root) {
        return megabytes(root.get("limits").get("cache_mb"), Math.min(128, HEAP_MB / 3), 0, 1 << 20);
    }

    static Limits read(Setting root) {
        Setting limits = root.get("limits");
        int freeMb = HEAP_MB - FIXED_MB - (int) (cacheBytes(root) >> 20);
        int memoryMb = limits.get("memory_mb").number(Math.max(16, freeMb * 3 / 4), 4, 1 << 20);
        Duration loginTime = limits.get("login_time").duration(Duration.ofSeconds(30));
        if (loginTime.isZero()) {
            throw limits.get("login_time").error("must be longer than 0");
        }
        return new Limits(
                limits.get("connections").number(Math.min(10_000, 5 * HEAP_MB), 1, 1_000_000),
                loginTime,
                (int) megabytes(limits.get("packet_mb"), Math.min(64, memoryMb / 4), 1, 1024),
                (long) memoryMb << 20,
                new MemoryReservation.Limits(
                        megabytes(limits.get("query_memory_mb"), memoryMb * 3 / 4, 1, 1 << 20),
                        limits.get("query_time").duration(Duration.ofHours(1)),
                        megabytes(limits.get("query_scan_mb"), 100 << 10, 0, Integer.MAX_VALUE),
                        limits.get("nesting").number(Tokens.MAX_DEPTH, 1, Tokens.MAX_DEPTH)),
                megabytes(limits.get("stage_mb"), 256, 1, 16_384),
                limits.get("thaw_rows").number(10_000, 1, 1_000_000),
                Duration.ofMillis(root.get("slow_query_ms").number(1000, 0, Integer.MAX_VALUE)),
                root.get("drain_time").duration(Duration.ofSeconds(25)));
    }

    private static long megabytes(Setting setting, int otherwise, int least, int most) {
        return (long) setting.number(otherwise, least, most) << 20;
    }

    /** Throws unless this process's heap holds the shared memory beside a cache of this size. */
    public void requireHeapBeside(long cacheBytes) {
        long neededMb = (cacheBytes + memoryBytes) >> 20;
        if (neededMb > HEAP_MB) {
            throw new ConfigurationException("limits.cache_mb and limits.memory_mb come to " + neededMb
                    + " MB, and the heap has " + HEAP_MB + "; lower them, or set JAVA_OPTS=-Xmx"
                    + (neededMb * 3 / 2 + FIXED_MB) + "m");
        }
    }
}
