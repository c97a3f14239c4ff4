package io.coldgate.core.concurrent;

import java.util.function.BooleanSupplier;

/**
 * Lets an event loop try work that is usually quick. Whatever could wait for a server, the store or a disk, or compute for
 * long, calls {@link #requireTime} first, and the work is then done again on a worker.
 */
public final class EventLoopBudget {
    /** What the event loop's other connections may have to wait. */
    public static final long BUDGET_NANOS = 2_000_000;

    private static final ThreadLocal<EventLoopBudget> CURRENT = ThreadLocal.withInitial(EventLoopBudget::new);

    private boolean hurried;
    private long startNanos;

    private static final class NoTime extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NoTime() {
            super(null, null, false, false);
        }
    }

    private EventLoopBudget() {}

    /** False if the work returns false or needs time. It must have changed nothing by then. */
    public static boolean attempt(BooleanSupplier work) {
        EventLoopBudget haste = CURRENT.get();
        haste.hurried = true;
        haste.startNanos = System.nanoTime();
        try {
            return work.getAsBoolean();
        } catch (NoTime e) {
            return false;
        } finally {
            haste.hurried = false;
        }
    }

    public static boolean isHurried() {
        return CURRENT.get().hurried;
    }

    public static void requireTime() {
        if (isHurried()) {
            throw new NoTime();
        }
    }

    /** Comes before a short step, of which there may be many. */
    public static void requireLittleTime() {
        EventLoopBudget haste = CURRENT.get();
        if (haste.hurried && System.nanoTime() - haste.startNanos > BUDGET_NANOS) {
            throw new NoTime();
        }
    }
}
