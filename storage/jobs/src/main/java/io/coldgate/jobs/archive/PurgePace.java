package io.coldgate.jobs.archive;

import java.time.Duration;

/**
 * Decides how many rows a purge batch takes, and how long the purge rests after it. Even without a lock in common, a batch
 * slows clients down: it takes a processor, and their commits wait for its log. So while clients are active, batches are short
 * and the purge works a third of the time. Otherwise it runs at full speed.
 */
final class PurgePace {
    /** With fewer rows, a batch would spend most of its time on its checks and its commit. */
    private static final int MIN_ROWS = 200;

    private static final Duration SHORT_BATCH = Duration.ofMillis(15);
    private static final int ROUND_TRIPS_PER_BATCH = 16;
    private static final int RESTS_PER_BATCH = 2;

    private final long targetNanos;
    private long shortBatchRows = MIN_ROWS;

    /** @param roundTrip to the server, which has nothing to do meanwhile */
    PurgePace(Duration roundTrip) {
        this.targetNanos = SHORT_BATCH.toNanos() + ROUND_TRIPS_PER_BATCH * roundTrip.toNanos();
    }

    int rows(int maxRows, boolean clientsActive) {
        return clientsActive ? (int) Math.min(maxRows, shortBatchRows) : maxRows;
    }

    /** Takes note of a batch, and returns the rest that must follow it. */
    Duration after(int rows, Duration took, boolean clientsActive) {
        long fitting = rows * targetNanos / Math.max(1, took.toNanos());
        shortBatchRows = Math.max(MIN_ROWS, Math.min(fitting, 2L * Math.max(rows, shortBatchRows)));
        return clientsActive ? took.multipliedBy(RESTS_PER_BATCH) : Duration.ZERO;
    }
}
