package io.coldgate.jobs.archive;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.jobs.coordination.GuardRequest;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * Makes a {@link GuardRequest} once a purge batch has kept losing its rows to clients. Their writes then wait for each batch,
 * so the request is withdrawn after a while, to see whether it is still needed.
 */
final class PurgeContention {
    /** The retries take about a third of a second, which outlasts a lock that is held just once for a moment. */
    private static final int LOSSES_BORNE = 8;

    private static final Duration REQUEST_FOR = Duration.ofMinutes(1);

    private final GuardRequest request;
    private int losses;
    private boolean requested;
    private long requestedNanos;

    PurgeContention(GuardRequest request) {
        this.request = request;
    }

    /** Runs a step of a batch that fails at once on a client's lock. */
    <T> T attempt(Supplier<T> step) {
        try {
            return step.get();
        } catch (DatabaseException e) {
            if (e.contended() && ++losses > LOSSES_BORNE) {
                request.make();
                requested = true;
                requestedNanos = System.nanoTime();
            }
            throw e;
        }
    }

    void batchDone() {
        losses = 0;
        if (requested && System.nanoTime() - requestedNanos > REQUEST_FOR.toNanos()) {
            request.withdraw();
            requested = false;
        }
    }
}
