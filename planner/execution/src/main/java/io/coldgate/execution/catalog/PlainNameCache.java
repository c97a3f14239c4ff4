package io.coldgate.execution.catalog;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.core.table.TableName;
import java.time.Duration;

/**
 * The names on one server that statements have used, and that have been checked not to be unknown views or routines.
 */
public final class PlainNameCache {
    private static final Duration CONFIRMED_FOR = Duration.ofMillis(500);

    private record NameInGeneration(Object generation, TableName name) {}

    /** One budget for all shards. */
    private static final Cache<NameInGeneration, Boolean> NAMES =
            Caffeine.newBuilder().maximumSize(400_000).build();

    private volatile Object generation = new Object();
    private volatile long confirmedNanos = System.nanoTime() - CONFIRMED_FOR.toNanos();
    private long programsDefined = -1;

    public boolean contains(TableName name) {
        return NAMES.getIfPresent(new NameInGeneration(generation, name)) != null;
    }

    public void add(TableName name) {
        NAMES.put(new NameInGeneration(generation, name), true);
    }

    /**
     * Used in place of a poll while the gateway cannot make one. Empties the cache if the server has counted DDL on
     * views or routines.
     */
    synchronized void confirm(long programsDefinedNow) {
        if (programsDefinedNow != programsDefined) {
            programsDefined = programsDefinedNow;
            generation = new Object();
        }
        confirmedNanos = System.nanoTime();
    }

    boolean isConfirmed() {
        return System.nanoTime() - confirmedNanos < CONFIRMED_FOR.toNanos();
    }
}
