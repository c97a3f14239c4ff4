package io.coldgate.gateway.cli;

import io.coldgate.core.concurrent.Threads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Limits how many shards are worked on at once. The others wait for a slot, in order and without a thread. */
final class ShardSlots implements AutoCloseable {
    private static final ThreadLocal<@Nullable Slot> CURRENT = new ThreadLocal<>();

    private final ThreadPoolExecutor threads;
    private final Duration longestPause;

    /** The slot in which one shard is being worked on. */
    record Slot(String shard, ShardSlots among) {
        /** Whether no other shard can be printing meanwhile. */
        boolean alone() {
            return among.threads.getCorePoolSize() == 1;
        }

        boolean keepsOthersWaiting(Duration paused) {
            return paused.compareTo(among.longestPause) > 0
                    && !among.threads.getQueue().isEmpty();
        }
    }

    ShardSlots(int count, Duration longestPause) {
        this.threads = new ThreadPoolExecutor(
                count, count, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), Threads.daemons("coldgate-shard"));
        this.longestPause = longestPause;
        threads.allowCoreThreadTimeOut(true);
    }

    /** The calling thread's slot, if it has one. */
    static @Nullable Slot current() {
        return CURRENT.get();
    }

    CompletableFuture<Void> submit(String shard, Runnable work) {
        return CompletableFuture.runAsync(
                () -> {
                    CURRENT.set(new Slot(shard, this));
                    try {
                        work.run();
                    } finally {
                        CURRENT.remove();
                    }
                },
                threads);
    }

    boolean isClosed() {
        return threads.isShutdown();
    }

    /** Interrupts the work that is under way. */
    @Override
    public void close() {
        threads.shutdownNow();
    }
}
