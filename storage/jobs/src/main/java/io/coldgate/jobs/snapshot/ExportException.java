package io.coldgate.jobs.snapshot;

import io.coldgate.core.error.ColdgateException;

/** A fault in an export that retrying cannot fix. */
public final class ExportException extends ColdgateException {
    private static final long serialVersionUID = 1L;

    public ExportException(String message) {
        super(message);
    }
}
