package io.coldgate.archive.store;

import io.coldgate.core.error.ColdgateException;

/** The store did not answer, or said to try again, which may pass by itself. */
public final class StoreUnavailableException extends ColdgateException {
    private static final long serialVersionUID = 1L;

    StoreUnavailableException(String message, Throwable cause) {
        super(message, cause);
    }
}
