package io.coldgate.archive.schema;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.table.TableName;

/** A table no longer matches its archived rows, because of DDL that bypassed the gateway. */
public final class SchemaMismatchException extends ColdgateException {
    private static final long serialVersionUID = 1L;

    private final String table;
    private final String problem;
    private final String remedy;

    public SchemaMismatchException(TableName table, String problem, String remedy) {
        super(table + " was changed directly on the server, and " + problem + "; " + remedy);
        this.table = table.toString();
        this.problem = problem;
        this.remedy = remedy;
    }

    /**
     * Another table has taken the name.
     *
     * @param rowsIn the table that has its rows now, or its own name if none has
     */
    public static SchemaMismatchException replaced(TableName table, TableName rowsIn) {
        String adopt = "run `coldgate adopt " + table;
        String otherwise = ", or the same with --same-table if its archived rows belong to the table as it is now";
        if (!rowsIn.schema().equalsIgnoreCase(table.schema())) {
            return new SchemaMismatchException(
                    table,
                    "it seems to have been moved to " + rowsIn + ", where its archived rows cannot follow",
                    "rename it back there, or " + adopt + " --discard-archive` to give them up" + otherwise);
        }
        return rowsIn.equals(table)
                ? new SchemaMismatchException(
                        table,
                        "it was truncated or replaced, or else only rebuilt",
                        adopt + " --discard-archive` if its rows are gone" + otherwise)
                : new SchemaMismatchException(
                        table,
                        "it seems to have been renamed to " + rowsIn.name() + " and replaced",
                        "rename it back there, or " + adopt + " --moved-to " + rowsIn.name() + "`" + otherwise);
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
