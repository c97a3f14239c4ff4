package io.coldgate.planner.read;

import io.coldgate.storage.table.TableName;

/** The table's name or columns have changed since the gateway read them. Nothing has been sent to the client. */
public final class Outdated extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Outdated(TableName table) {
        super(table.toString(), null, false, false);
    }
}
