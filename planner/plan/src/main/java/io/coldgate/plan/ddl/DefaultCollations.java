package io.coldgate.plan.ddl;

import io.coldgate.core.value.Charsets;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The collations that the server gives to columns which name none. */
public final class DefaultCollations {
    private final CollationDictionary dictionary;
    private @Nullable String tableCharset;
    private @Nullable String tableCollation;

    public DefaultCollations(CollationDictionary dictionary) {
        this.dictionary = dictionary;
    }

    /** The statement sets the table's defaults, which count for all of its columns. */
    public void setTable(@Nullable String charset, @Nullable String collation) {
        tableCharset = charset != null ? charset : tableCharset;
        tableCollation = collation != null ? collation : tableCollation;
    }

    /**
     * The collation of a column that is declared with these attributes.
     *
     * @param binary whether the column has the BINARY attribute
     */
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
        String current = dictionary.tableCollation();
        if ("DEFAULT".equalsIgnoreCase(tableCharset) && tableCollation == null) {
            return dictionary.schemaCollation();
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
        return dictionary.defaultCollation(charset).orElse(charset + "_bin");
    }

    public int widestCharacter(String charset) {
        return Math.max(1, dictionary.maxCharacterBytes(charset));
    }
}
