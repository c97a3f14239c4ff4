package io.coldgate.archive.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import java.util.regex.Pattern;

/**
 * What the server shows of DDL that leaves both a table's ids and its columns as they were. Times are seconds since 1970.
 *
 * @param altered the table's CREATE_TIME, which MariaDB renews with every ALTER
 * @param catalogCreated the catalog's CREATE_TIME, which changes too when MariaDB's files are copied
 * @param text a hash of SHOW CREATE TABLE, without its AUTO_INCREMENT value and its partitions
 */
public record DdlFingerprint(
        @JsonProperty("altered") long altered,
        @JsonProperty("catalogCreated") long catalogCreated,
        @JsonProperty("text") long text,
        @JsonProperty("counters") StatementCounts counters) {
    private static final Pattern INCIDENTAL =
            Pattern.compile("(?s) AUTO_INCREMENT=\\d+|\\n(?:/\\*!\\d+)? PARTITION BY .*");

    public static DdlFingerprint read(DbConnection db, TableName table) {
        StatementCounts counters = StatementCounts.read(db);
        String created =
                "(SELECT UNIX_TIMESTAMP(CREATE_TIME) FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?)";
        String text = TableDefinition.showCreate(db, table);
        return db.list(
                        "SELECT " + created + ", " + created,
                        row -> new DdlFingerprint(
                                row.getLong(1),
                                row.getLong(2),
                                RowHasher.hashBytes(
                                        INCIDENTAL.matcher(text).replaceAll("").getBytes(UTF_8)),
                                counters),
                        table.schema(),
                        table.name(),
                        table.schema(),
                        CatalogTables.GUARD)
                .get(0);
    }

    /** On MariaDB, whether the table has had an ALTER. */
    public boolean alteredSince(DdlFingerprint before) {
        return altered != before.altered && catalogCreated == before.catalogCreated;
    }
}
