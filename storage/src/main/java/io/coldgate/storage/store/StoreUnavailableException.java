package io.coldgate.storage.store;

import io.coldgate.storage.ColdgateException;

/** The store did not answer, or said to try again, which may pass by itself. */
public final class StoreUnavailableException extends ColdgateException {
    private static final long serialVersionUID = 1L;

    StoreUnavailableException(String message, Throwable cause) {
        super(message, cause);
    }
}
