package io.coldgate.storage.catalog;

import static io.coldgate.storage.catalog.CatalogTables.HOLDS;
import static java.util.stream.Collectors.joining;

import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.Sql;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.Values;
import java.util.List;

/**
 * Restored rows and tenants, which {@code archive} must leave in MySQL. A hold is the digest of a key or of a tenant's
 * value, so nothing that the catalog holds ever runs as SQL.
 */
public final class Holds {
    /** In place of a column's id, for a hold on one row. */
    private static final int KEY = 0;

    private static final int DELETE_ROWS = 10_000;

    /** How many rows are held, and which tenants, as they were typed. */
    public record Summary(long rows, List<String> tenants) {
        public boolean isEmpty() {
            return rows == 0 && tenants.isEmpty();
        }
    }

    private final Database db;
    private final ArchivedTable table;
    private final String ofTable;

    public Holds(Database db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.ofTable = table.catalog(HOLDS) + " WHERE table_id = " + table.id();
    }

    /** Holds the rows in MySQL that match a condition. */
    public void addRows(String condition) {
        add(KEY, table.layout().key(), "NULL", condition);
    }

    /** Holds the tenant of those rows, in each spelling that they have. */
    public void addTenant(Column tenant, String label, String condition) {
        add(tenant.id(), List.of(tenant), Sql.string(label), condition);
    }

    private void add(int columnId, List<Column> columns, String label, String condition) {
        db.update("INSERT IGNORE INTO " + table.catalog(HOLDS) + " SELECT DISTINCT " + table.id() + ", " + columnId
                + ", " + digest(columns) + ", " + label + " FROM "
                + table.name().sql() + " WHERE " + condition);
    }

    private String digest(List<Column> columns) {
        return columns.stream()
                .map(column -> "HEX(CAST("
                        + Values.readExpression(column.type(), table.name().sql() + "." + column.sql())
                        + " AS BINARY))")
                .collect(joining(", ", "UNHEX(LEFT(SHA2(CONCAT_WS(',', ", "), 256), 32))"));
    }

    /** What to add to a condition on the table to leave held rows out. Empty if nothing is held. */
    public String andNotHeld() {
        StringBuilder sql = new StringBuilder();
        for (int id : db.list("SELECT DISTINCT column_id FROM " + ofTable, row -> row.getInt(1))) {
            List<Column> columns = id == KEY
                    ? table.layout().key()
                    : table.layout().columns().stream()
                            .filter(column -> column.id() == id)
                            .toList();
            if (!columns.isEmpty()) {
                // As NOT EXISTS, the server might read every hold for each window of the copy.
                sql.append(" AND (SELECT 1 FROM ")
                        .append(ofTable)
                        .append(" AND column_id = ")
                        .append(id)
                        .append(" AND digest = ")
                        .append(digest(columns))
                        .append(") IS NULL");
            }
        }
        return sql.toString();
    }

    public Summary summary() {
        return new Summary(
                db.number("SELECT COUNT(*) FROM " + ofTable + " AND column_id = " + KEY),
                db.strings("SELECT DISTINCT label FROM " + ofTable + " AND column_id > " + KEY
                        + " AND label IS NOT NULL ORDER BY 1"));
    }

    /** Returns whether there was any. */
    public boolean releaseAll() {
        return release("");
    }

    public boolean releaseTenant(String label) {
        return release(" AND column_id > " + KEY + " AND label = " + Sql.string(label));
    }

    private boolean release(String condition) {
        boolean any = false;
        while (db.update("DELETE FROM " + ofTable + condition + " LIMIT " + DELETE_ROWS) > 0) {
            any = true;
        }
        return any;
    }
}
