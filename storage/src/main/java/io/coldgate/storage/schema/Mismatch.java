package io.coldgate.storage.schema;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.table.TableName;

/** A table and its archived rows do not go together. */
public final class Mismatch extends ColdgateException {
    private static final long serialVersionUID = 1L;

    private final String table;
    private final String problem;
    private final String remedy;

    public Mismatch(TableName table, String problem, String remedy) {
        super(table + " was changed directly on the server, and " + problem + "; " + remedy);
        this.table = table.toString();
        this.problem = problem;
        this.remedy = remedy;
    }

    public String table() {
        return table;
    }

    public String problem() {
        return problem;
    }

    public String remedy() {
        return remedy;
    }
}
