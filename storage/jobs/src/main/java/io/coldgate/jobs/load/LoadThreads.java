package io.coldgate.jobs.load;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.jobs.load.convert.ServerConverter;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/** The threads of a load, each with a connection of its own. */
final class LoadThreads implements AutoCloseable {
    private final LoadPlan plan;
    private final ExecutorService pool;
    private final Semaphore idle;
    private final Queue<ServerConverter> free = new java.util.concurrent.ConcurrentLinkedQueue<>();
    private final int count;

    LoadThreads(LoadPlan plan, int count) {
        this.plan = plan;
        this.count = count;
        this.pool = Executors.newFixedThreadPool(count, Threads.daemons("coldgate-load"));
        this.idle = new Semaphore(count);
    }

    /** Waits for a thread to be free, so that work begins in the order of the calls and none piles up. */
    <T> CompletableFuture<T> start(Function<ServerConverter, T> work) {
        idle.acquireUninterruptibly();
        ServerConverter bench;
        try {
            bench = Objects.requireNonNullElseGet(free.poll(), () -> new ServerConverter(plan.target()));
        } catch (RuntimeException e) {
            idle.release();
            throw e;
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return work.apply(bench);
                    } finally {
                        free.add(bench);
                        idle.release();
                    }
                },
                pool);
    }

    /** Nothing may reach the store or the table once the job has let go of its lock. */
    @Override
    public void close() {
        idle.acquireUninterruptibly(count);
        pool.shutdown();
        free.forEach(ServerConverter::close);
    }
}
