package io.coldgate.execution.hot;

import java.util.concurrent.atomic.AtomicInteger;

/** How a template's last runs went in all sessions, which tells whether relaying the next one on trial is likely to pay. */
public final class RecentRuns {
    /** A wasted round trip costs about as much as this many probes of the key index. */
    private static final int MOSTLY_HOT = 32;

    private static final int TRIALS_SKIPPED = 100;

    private final AtomicInteger hotInARow = new AtomicInteger();
    private final AtomicInteger skipsLeft = new AtomicInteger();

    public void wasHot() {
        if (hotInARow.get() < MOSTLY_HOT) {
            hotInARow.incrementAndGet();
        }
    }

    public void mayBeArchived() {
        if (hotInARow.get() > 0) {
            hotInARow.set(0);
        }
    }

    public boolean lastWasHot() {
        return hotInARow.get() > 0;
    }

    public boolean areMostlyHot() {
        return hotInARow.get() >= MOSTLY_HOT;
    }

    /** A response could not be held back, for a reason that is likely to come again, such as its size. */
    public void couldNotBeHeld() {
        skipsLeft.set(TRIALS_SKIPPED);
    }

    /** Counts a run, and returns whether it comes too soon after {@link #couldNotBeHeld}. */
    public boolean skipsTrial() {
        return skipsLeft.get() > 0 && skipsLeft.getAndDecrement() > 0;
    }
}
