package io.coldgate.core.concurrent;

import io.coldgate.core.error.ColdgateException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Threads and waiting. */
public final class Threads {
    private Threads() {}

    public static java.util.concurrent.ThreadFactory daemons(String name) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }

    public static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    public static ColdgateException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new ColdgateException("interrupted; run the command again to resume", cause);
    }

    /** Runs work on a thread of its own. */
    public static <T> CompletableFuture<T> start(String name, Supplier<T> work) {
        return CompletableFuture.supplyAsync(
                work, task -> daemons(name).newThread(task).start());
    }

    /** Waits for a result and throws the task's own exception, not a wrapper. */
    public static <T> T await(CompletableFuture<T> result) {
        try {
            return result.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
