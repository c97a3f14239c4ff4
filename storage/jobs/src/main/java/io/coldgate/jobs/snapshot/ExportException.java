package io.coldgate.jobs.snapshot;

import io.coldgate.core.error.ColdgateException;

/** Something about an export that reading it again cannot change. */
public final class ExportException extends ColdgateException {
    private static final long serialVersionUID = 1L;

    public ExportException(String message) {
        super(message);
    }
}
