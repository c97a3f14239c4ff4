package io.coldgate.execution.table;

import io.coldgate.core.table.TableName;

/** The table's name or columns have changed since the gateway read them. Nothing has been sent to the client. */
public final class StaleCatalogException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public StaleCatalogException(TableName table) {
        super(table.toString(), null, false, false);
    }
}
