package io.coldgate.core.table;

import io.coldgate.core.mysql.DbConnection;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A table's size by the server's statistics, which are estimates and may lag. */
public record InnoDbSize(long rows, long bytes, BigDecimal nextAutoIncrement) {
    /** Of a table that does not exist. */
    public static final InnoDbSize NONE = new InnoDbSize(0, 0, BigDecimal.ONE);

    /** MySQL otherwise answers from a copy that may be a day old. MariaDB skips the comment. */
    public static void bypassCache(DbConnection db) {
        db.update("SET autocommit = 1 /*!80003 , information_schema_stats_expiry = 0 */");
    }

    public static InnoDbSize of(DbConnection db, TableName name) {
        return ofEach(db, name.schema(), List.of(name)).values().stream()
                .findFirst()
                .orElse(NONE);
    }

    /** Of those of a schema's tables that exist, by the server's spelling of their names. */
    public static Map<TableName, InnoDbSize> ofEach(DbConnection db, String schema, List<TableName> names) {
        bypassCache(db);
        Map<TableName, InnoDbSize> sizes = new HashMap<>();
        db.list(
                        "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS, DATA_LENGTH + INDEX_LENGTH, COALESCE(AUTO_INCREMENT, 1) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME "
                                // With an equality, the server opens that one table and does not list the schema.
                                + (names.size() == 1 ? "= ?" : "IN (?" + ", ?".repeat(names.size() - 1) + ")"),
                        row -> Map.entry(
                                new TableName(row.getString(1), row.getString(2)),
                                new InnoDbSize(row.getLong(3), row.getLong(4), row.getBigDecimal(5))),
                        Stream.concat(Stream.of(schema), names.stream().map(TableName::name))
                                .toArray())
                .forEach(table -> sizes.put(table.getKey(), table.getValue()));
        return sizes;
    }
}
