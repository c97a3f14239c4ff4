package io.coldgate.core.error;

import org.jspecify.annotations.Nullable;

/** A failure that a user can act on. The message is one line: the cause, then the fix. */
public class ColdgateException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ColdgateException(String message) {
        super(message);
    }

    public ColdgateException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /** The first line of the innermost message, which is where drivers keep the real reason. */
    public static String reason(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        String message = root.getMessage();
        return message == null || message.isBlank()
                ? root.getClass().getSimpleName()
                : message.strip().lines().findFirst().orElseThrow();
    }
}
