package io.coldgate.core.error;

/** Failures as they may be logged. */
public final class StackTraces {
    private static final int MAX_CAUSES = 20;

    /** Stands for an exception of the class that its message names. */
    private static final class Bare extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Bare(Throwable failure, int causes) {
            super(
                    failure.getClass().getName(),
                    failure.getCause() == null || causes == 0 ? null : new Bare(failure.getCause(), causes - 1));
            setStackTrace(failure.getStackTrace());
        }
    }

    private StackTraces() {}

    /** The classes and stack traces alone. A library's message often quotes its input, which may be a row's value. */
    public static RuntimeException withoutMessages(Throwable failure) {
        return new Bare(failure, MAX_CAUSES);
    }
}
