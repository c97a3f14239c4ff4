package io.coldgate.execution.ddl;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.ddl.CollationDictionary;
import java.util.Optional;

/** Reads collations from information_schema. */
record ServerCollations(DbConnection db, TableName table) implements CollationDictionary {
    @Override
    public String tableCollation() {
        return db.strings(
                        "SELECT TABLE_COLLATION FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                        table.schema(),
                        table.name())
                .get(0);
    }

    @Override
    public String schemaCollation() {
        return db.strings(
                        "SELECT DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?",
                        table.schema())
                .get(0);
    }

    @Override
    public Optional<String> defaultCollation(String charset) {
        return db
                .strings(
                        "SELECT DEFAULT_COLLATE_NAME FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = ?",
                        charset)
                .stream()
                .findFirst();
    }

    @Override
    public int maxCharacterBytes(String charset) {
        return (int)
                db.number("SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = ?", charset);
    }
}
