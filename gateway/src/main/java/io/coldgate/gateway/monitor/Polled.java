package io.coldgate.gateway.monitor;

import io.coldgate.gateway.cli.Figures;
import io.coldgate.storage.Background;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Traces;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The latest result of a reading that may be slow or fail. One runs at a time, and nobody need wait for it. */
final class Polled<T> {
    /**
     * @param value of the last reading that worked, which began {@code at}
     * @param problem why a later one did not
     */
    record Latest<T>(
            @Nullable T value, Instant at, @Nullable String problem) {}

    private static final Duration OVERDUE = Duration.ofSeconds(15);

    private final Supplier<T> reading;
    private Latest<T> latest = new Latest<>(null, Instant.EPOCH, null);
    private @Nullable CompletableFuture<Void> running;
    private long startNanos;

    Polled(Supplier<T> reading) {
        this.reading = reading;
    }

    /** Completes, never with a failure, when a reading that is recent enough has ended. */
    synchronized CompletableFuture<Void> refresh(Duration maxAge) {
        if (running == null || (running.isDone() && System.nanoTime() - startNanos >= maxAge.toNanos())) {
            startNanos = System.nanoTime();
            running = CompletableFuture.runAsync(this::read, Background::run);
        }
        return running;
    }

    private void read() {
        Instant start = Instant.now();
        try {
            T value = reading.get();
            synchronized (this) {
                latest = new Latest<>(value, start, null);
            }
        } catch (ColdgateException e) {
            fail(String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(Polled.class)
                    .error("internal error while reading the status", Traces.withoutMessages(e));
            fail("internal error; the gateway's log has its trace");
        }
    }

    private synchronized void fail(String problem) {
        latest = new Latest<>(latest.value(), latest.at(), problem);
    }

    synchronized Latest<T> latest() {
        boolean overdue = running != null && !running.isDone() && System.nanoTime() - startNanos > OVERDUE.toNanos();
        return overdue && latest.problem() == null
                ? new Latest<>(latest.value(), latest.at(), "no answer for over " + Figures.time(OVERDUE))
                : latest;
    }
}
