package io.coldgate.bench.report;

import java.util.Locale;

/** Progress, on standard error. */
public final class Log {
    private static final long START_NANOS = System.nanoTime();

    private Log() {}

    public static void progress(String message) {
        System.err.printf(Locale.ROOT, "[%4.0f s] %s%n", (System.nanoTime() - START_NANOS) / 1e9, message);
    }
}
