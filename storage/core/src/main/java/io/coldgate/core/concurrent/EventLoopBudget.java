package io.coldgate.core.concurrent;

import java.util.function.BooleanSupplier;

/**
 * Limits the work that an event loop does itself. Code that could block on a server, the store or a disk, or compute
 * for long, calls {@link #requireTime} first. On an event loop that aborts the attempt, and a worker then does the work
 * again.
 */
public final class EventLoopBudget {
    /** The longest that the event loop's other connections may have to wait. */
    public static final long BUDGET_NANOS = 2_000_000;

    private static final ThreadLocal<EventLoopBudget> CURRENT = ThreadLocal.withInitial(EventLoopBudget::new);

    private boolean hurried;
    private long startNanos;

    private static final class BudgetExceeded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        BudgetExceeded() {
            super(null, null, false, false);
        }
    }

    private EventLoopBudget() {}

    /**
     * Runs work within the budget. Returns false if the work returns false or is aborted; it must have changed nothing
     * by then.
     */
    public static boolean attempt(BooleanSupplier work) {
        EventLoopBudget budget = CURRENT.get();
        budget.hurried = true;
        budget.startNanos = System.nanoTime();
        try {
            return work.getAsBoolean();
        } catch (BudgetExceeded e) {
            return false;
        } finally {
            budget.hurried = false;
        }
    }

    public static boolean isHurried() {
        return CURRENT.get().hurried;
    }

    public static void requireTime() {
        if (isHurried()) {
            throw new BudgetExceeded();
        }
    }

    /** Call this before each short step of a loop. It aborts the attempt once the budget is spent. */
    public static void requireLittleTime() {
        EventLoopBudget budget = CURRENT.get();
        if (budget.hurried && System.nanoTime() - budget.startNanos > BUDGET_NANOS) {
            throw new BudgetExceeded();
        }
    }
}
