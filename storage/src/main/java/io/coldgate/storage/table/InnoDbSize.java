package io.coldgate.storage.table;

import io.coldgate.storage.mysql.Database;
import java.math.BigDecimal;

/** A table's size by the server's statistics, which are estimates and may lag. */
public record InnoDbSize(long rows, long bytes, BigDecimal nextAutoIncrement) {
    /** MySQL otherwise answers from a copy that may be a day old. MariaDB skips the comment. */
    public static void bypassCache(Database db) {
        db.update("SET autocommit = 1 /*!80003 , information_schema_stats_expiry = 0 */");
    }

    public static InnoDbSize of(Database db, TableName name) {
        bypassCache(db);
        return db
                .list(
                        "SELECT TABLE_ROWS, DATA_LENGTH + INDEX_LENGTH, COALESCE(AUTO_INCREMENT, 1) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                        row -> new InnoDbSize(row.getLong(1), row.getLong(2), row.getBigDecimal(3)),
                        name.schema(),
                        name.name())
                .stream()
                .findFirst()
                .orElse(new InnoDbSize(0, 0, BigDecimal.ONE));
    }
}
