package io.coldgate.plan.ddl;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.Charsets;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The collations that the server gives to columns which name none. */
public final class DefaultCollations {
    private final DbConnection db;
    private final TableName table;
    private @Nullable String tableCharset;
    private @Nullable String tableCollation;

    public DefaultCollations(DbConnection db, TableName table) {
        this.db = db;
        this.table = table;
    }

    /** The statement sets the table's defaults, which count for all of its columns. */
    public void setTable(@Nullable String charset, @Nullable String collation) {
        tableCharset = charset != null ? charset : tableCharset;
        tableCollation = collation != null ? collation : tableCollation;
    }

    /** @param binary whether the column has the BINARY attribute */
    public String collation(@Nullable String charset, @Nullable String collation, boolean binary) {
        String set = charset != null
                ? Charsets.canonical(charset.toLowerCase(Locale.ROOT))
                : Charsets.ofCollation(ofTable());
        if (collation != null && !collation.equalsIgnoreCase("DEFAULT")) {
            return qualified(set, collation);
        }
        return binary ? set + "_bin" : charset != null ? ofCharset(set) : ofTable();
    }

    private String ofTable() {
        String current = db.strings(
                        "SELECT TABLE_COLLATION FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                        table.schema(),
                        table.name())
                .get(0);
        if ("DEFAULT".equalsIgnoreCase(tableCharset) && tableCollation == null) {
            return db.strings(
                            "SELECT DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?",
                            table.schema())
                    .get(0);
        }
        String set = tableCharset == null
                ? Charsets.ofCollation(current)
                : Charsets.canonical(tableCharset.toLowerCase(Locale.ROOT));
        return tableCollation != null
                ? qualified(set, tableCollation)
                : tableCharset != null ? ofCharset(set) : current;
    }

    /** MariaDB's newer collations may be named without their character set. */
    private static String qualified(String charset, String collation) {
        String name = collation.toLowerCase(Locale.ROOT);
        return name.startsWith("uca") ? charset + "_" + name : name;
    }

    private String ofCharset(String charset) {
        return db
                .strings(
                        "SELECT DEFAULT_COLLATE_NAME FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = ?",
                        charset)
                .stream()
                .findFirst()
                .orElse(charset + "_bin");
    }

    public int widestCharacter(String charset) {
        return (int) Math.max(
                1,
                db.number(
                        "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = ?", charset));
    }
}
