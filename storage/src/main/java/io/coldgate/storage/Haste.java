package io.coldgate.storage;

import java.util.function.BooleanSupplier;

/**
 * Lets an event loop try work that is usually quick. Whatever could wait for a server, the store or a disk, or compute for
 * long, calls {@link #requireTime} first, and the work is then done again on a worker.
 */
public final class Haste {
    private static final ThreadLocal<boolean[]> HURRIED = ThreadLocal.withInitial(() -> new boolean[1]);

    private static final class NoTime extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NoTime() {
            super(null, null, false, false);
        }
    }

    private Haste() {}

    /** False if the work returns false or needs time. It must have changed nothing by then. */
    public static boolean attempt(BooleanSupplier work) {
        boolean[] hurried = HURRIED.get();
        hurried[0] = true;
        try {
            return work.getAsBoolean();
        } catch (NoTime e) {
            return false;
        } finally {
            hurried[0] = false;
        }
    }

    public static boolean isHurried() {
        return HURRIED.get()[0];
    }

    public static void requireTime() {
        if (isHurried()) {
            throw new NoTime();
        }
    }
}
