package io.coldgate.archive.catalog;

import static io.coldgate.archive.catalog.CatalogTables.HOLDS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Values;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * Restored rows and tenants, which {@code archive} must leave in MySQL. A hold is the digest of a key or of a tenant's
 * value, so nothing that the catalog holds ever runs as SQL.
 */
public final class HoldCatalog {
    /** Stored in place of a column id when a hold is on one row, by its key. */
    private static final int KEY = 0;

    private static final int DELETE_ROWS = 10_000;

    /** How many rows are held, and which tenants, as they were typed. */
    public record Summary(long rows, List<String> tenants) {
        public boolean isEmpty() {
            return rows == 0 && tenants.isEmpty();
        }
    }

    private final DbConnection db;
    private final ArchivedTable table;
    private final String ofTable;

    public HoldCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.ofTable = table.catalog(HOLDS) + " WHERE table_id = " + table.id();
    }

    /** Holds the rows in MySQL that match a condition. */
    public void addRows(String condition) {
        add(KEY, table.layout().key(), "NULL", condition);
    }

    /** Holds the tenant of the rows that match a condition, in each spelling that those rows have. */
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
                .map(column -> "HEX(CAST(" + plainText(column) + " AS BINARY))")
                .collect(joining(", ", "UNHEX(LEFT(SHA2(CONCAT_WS(',', ", "), 256), 32))"));
    }

    /** A value's text without the zeros that its type pads it with, so that a hold outlasts a change of type. */
    private String plainText(Column column) {
        ColumnType type = column.type();
        String text = Values.readExpression(type, table.name().sql() + "." + column.sql());
        String unpadded = type.isExactNumber() ? text + " + 0" : text;
        return switch (type.family()) {
            case DATE -> "CONCAT(" + text + ", ' 00:00:00')";
            case INTEGER, DECIMAL, DATETIME, TIMESTAMP, TIME ->
                type.scale() == 0 ? unpadded : "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM " + unpadded + "))";
            default -> text;
        };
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
                // With NOT EXISTS in place of this scalar subquery, the server might read every hold for each window of
                // the copy.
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

    /** Lifts every hold on the table, and returns whether there was any. */
    public boolean releaseAll() {
        return release("");
    }

    /** Lifts the holds whose label names the same tenant, however either was typed. */
    public boolean releaseTenant(String label) {
        boolean any = release(" AND column_id > " + KEY + " AND label = " + Sql.string(label));
        for (Column column : table.layout().columns()) {
            String ofColumn = " AND column_id = " + column.id() + " AND label ";
            for (String held : db.strings("SELECT DISTINCT label FROM " + ofTable + ofColumn + "IS NOT NULL")) {
                if (sameTenant(column.type(), held, label)) {
                    any |= release(ofColumn + "= " + Sql.string(held));
                }
            }
        }
        return any;
    }

    private boolean sameTenant(ColumnType type, String one, String other) {
        if (type.collation() != null) {
            String collated = " USING " + Sql.name(type.charset()) + ") COLLATE " + Sql.name(type.collation());
            return db.number("SELECT CONVERT(" + Sql.string(one) + collated + " = CONVERT(" + Sql.string(other)
                            + collated)
                    == 1;
        }
        if (type.isExactNumber()) {
            return Stream.of(one, other).allMatch(label -> label.matches("-?\\d+(\\.\\d+)?"))
                    && new BigDecimal(one).compareTo(new BigDecimal(other)) == 0;
        }
        return hex(one).equalsIgnoreCase(hex(other));
    }

    private static String hex(String label) {
        return label.matches("0x(\\p{XDigit}{2})+")
                ? label.substring(2)
                : HexFormat.of().formatHex(label.getBytes(UTF_8));
    }

    private boolean release(String condition) {
        boolean any = false;
        while (db.update("DELETE FROM " + ofTable + condition + " LIMIT " + DELETE_ROWS) > 0) {
            any = true;
        }
        return any;
    }
}
