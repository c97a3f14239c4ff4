package io.coldgate.core.error;

/** Makes exceptions safe to log. */
public final class StackTraces {
    private static final int MAX_CAUSES = 20;

    /** Stands for an exception of the class that its message names. */
    private static final class MessageFree extends RuntimeException {
        private static final long serialVersionUID = 1L;

        MessageFree(Throwable failure, int causes) {
            super(
                    failure.getClass().getName(),
                    failure.getCause() == null || causes == 0 ? null : new MessageFree(failure.getCause(), causes - 1));
            setStackTrace(failure.getStackTrace());
        }
    }

    private StackTraces() {}

    /** The classes and stack traces alone. A library's message often quotes its input, which may be a row's value. */
    public static RuntimeException withoutMessages(Throwable failure) {
        return new MessageFree(failure, MAX_CAUSES);
    }
}
