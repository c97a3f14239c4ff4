package io.coldgate.execution.read;

import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.catalog.DataDictionary;

/** Reads the server's data dictionary with Coldgate's own account. */
public record ServerDictionary(Server server) implements DataDictionary {
    /** MySQL tells a view's algorithm only to SHOW. */
    @Override
    public boolean isMaterialized(TableName view) {
        return server.call(db -> db.list("SHOW CREATE VIEW " + view.sql(), row -> row.getString(2)))
                .get(0)
                .startsWith("CREATE ALGORITHM=TEMPTABLE");
    }

    @Override
    public boolean defaultDependsOnRow(TableName table, Column column) {
        return server.call(db -> db.number(
                        "SELECT COUNT(*) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND COLUMN_NAME = ? AND COLUMN_DEFAULT NOT LIKE '''%' AND COLUMN_DEFAULT REGEXP '`|rand|uuid|guid|nextval|sysdate'",
                        table.schema(), table.name(), column.name()))
                > 0;
    }

    @Override
    public boolean hasJsonCheck(TableName table, Column column) {
        return server.call(db -> db.number(
                        "SELECT COUNT(*) FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = ? AND TABLE_NAME = ? AND LEVEL = 'Column' AND CHECK_CLAUSE = ?",
                        table.schema(),
                        table.name(),
                        "json_valid(" + column.sql() + ")"))
                > 0;
    }
}
