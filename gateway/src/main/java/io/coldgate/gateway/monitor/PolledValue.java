package io.coldgate.gateway.monitor;

import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.gateway.text.HumanNumbers;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The latest result of a reading that may be slow or fail. One runs at a time, and nobody need wait for it. */
final class PolledValue<T> {
    /**
     * @param value of the last reading that worked, which began {@code at}
     * @param problem why a later one did not
     */
    record Latest<T>(
            @Nullable T value, Instant at, @Nullable String problem) {}

    private static final Duration RECENT = Duration.ofMinutes(10);

    /**
     * A reading is not repeated for this many times as long as it took, so that an open page does not keep a large
     * store busy.
     */
    private static final int TIME_SHARE = 4;

    private final Supplier<T> reading;
    private final Duration overdue;
    private Latest<T> latest = new Latest<>(null, Instant.EPOCH, null);
    private @Nullable CompletableFuture<Void> running;
    private long startNanos;
    private long restNanos;

    /** For a reading of a few requests, which has failed if it takes long. */
    PolledValue(Supplier<T> reading) {
        this(reading, Duration.ofSeconds(15));
    }

    /** @param overdue how long a reading may take before that is a problem */
    PolledValue(Supplier<T> reading, Duration overdue) {
        this.overdue = overdue;
        this.reading = reading;
    }

    /** Completes, never with a failure, when a reading that is recent enough has ended. */
    synchronized CompletableFuture<Void> refresh(Duration maxAge) {
        if (running == null
                || (running.isDone() && System.nanoTime() - startNanos >= Math.max(maxAge.toNanos(), restNanos))) {
            startNanos = System.nanoTime();
            running = CompletableFuture.runAsync(this::read, PeriodicTasks::run);
        }
        return running;
    }

    private void read() {
        Instant start = Instant.now();
        try {
            T value = reading.get();
            synchronized (this) {
                latest = new Latest<>(value, start, null);
                restNanos = (System.nanoTime() - startNanos) * TIME_SHARE;
            }
        } catch (ColdgateException e) {
            fail(String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(PolledValue.class)
                    .error("internal error while reading the status", StackTraces.withoutMessages(e));
            fail("internal error; the gateway's log has its trace");
        }
    }

    private synchronized void fail(String problem) {
        latest = new Latest<>(latest.value(), latest.at(), problem);
        restNanos = 0;
    }

    synchronized T valueOr(T absent) {
        return Objects.requireNonNullElse(latest.value(), absent);
    }

    /** Whether the last reading worked, and is recent enough to be shown as current. */
    boolean isRecent() {
        Latest<T> last = latest();
        return last.problem() == null && last.at().plus(RECENT).isAfter(Instant.now());
    }

    synchronized Latest<T> latest() {
        boolean late = running != null && !running.isDone() && System.nanoTime() - startNanos > overdue.toNanos();
        return late && latest.problem() == null
                ? new Latest<>(latest.value(), latest.at(), "no answer for over " + HumanNumbers.time(overdue))
                : latest;
    }
}
