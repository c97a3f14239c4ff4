package io.coldgate.core.concurrent;

import io.coldgate.core.error.StackTraces;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The periodic work of all shards. One thread keeps time, and a task has a thread only while it runs, so idle shards
 * cost none and one that hangs holds up no other.
 */
public final class PeriodicTasks {
    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, Threads.daemons("coldgate-timer"));
    private static final ExecutorService WORKERS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Threads.daemons("coldgate-background"));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
    }

    private PeriodicTasks() {}

    /** For tasks that never block. */
    public static ScheduledExecutorService timer() {
        return TIMER;
    }

    public static void run(Runnable task) {
        WORKERS.execute(task);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    public static void after(Duration delay, Runnable task) {
        TIMER.schedule(() -> run(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** A task that runs again and again, with a pause after each run. */
    public static final class Routine implements AutoCloseable {
        private final Duration pause;
        private final BooleanSupplier needed;
        private final Runnable task;
        private @Nullable Future<?> next;
        private boolean closed;

        public Routine(Duration pause, Runnable task) {
            this(pause, () -> true, task);
        }

        /** @param needed must not block; when it returns false, the run is skipped without waking a thread */
        public Routine(Duration pause, BooleanSupplier needed, Runnable task) {
            this.pause = pause;
            this.needed = needed;
            this.task = task;
        }

        /** The first run is at a random moment of the first pause, which keeps many shards' runs apart. */
        public void start() {
            schedule(ThreadLocalRandom.current().nextLong(pause.toNanos()));
        }

        private synchronized void schedule(long delayNanos) {
            if (!closed) {
                next = TIMER.schedule(this::begin, delayNanos, TimeUnit.NANOSECONDS);
            }
        }

        private synchronized void begin() {
            if (!closed && needed.getAsBoolean()) {
                next = WORKERS.submit(this::runOnce);
            } else {
                schedule(pause.toNanos());
            }
        }

        private void runOnce() {
            try {
                task.run();
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(PeriodicTasks.class)
                        .error("internal error in a periodic task", StackTraces.withoutMessages(e));
            } finally {
                schedule(pause.toNanos());
            }
        }

        public synchronized boolean isClosed() {
            return closed;
        }

        /** Interrupts a run that is under way. */
        @Override
        public synchronized void close() {
            closed = true;
            if (next != null) {
                next.cancel(true);
            }
        }
    }
}
