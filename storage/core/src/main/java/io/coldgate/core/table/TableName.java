package io.coldgate.core.table;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.mysql.Sql;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The name of a table, view or routine. */
public record TableName(
        @JsonProperty("schema") String schema,
        @JsonProperty("name") String name) {
    private static final Pattern QUALIFIED = Pattern.compile("(`(?:[^`]|``)++`|[^.`]+)\\.(`(?:[^`]|``)++`|[^.`]+)");

    /** Reads {@code schema.table}; either part may be in backticks. */
    public static Optional<TableName> parse(String text) {
        Matcher parts = QUALIFIED.matcher(text.strip());
        return parts.matches()
                ? Optional.of(new TableName(unquote(parts.group(1)), unquote(parts.group(2))))
                : Optional.empty();
    }

    private static String unquote(String part) {
        return part.startsWith("`") ? part.substring(1, part.length() - 1).replace("``", "`") : part;
    }

    public String sql() {
        return Sql.name(schema) + "." + Sql.name(name);
    }

    public TableName lowerCase() {
        return new TableName(schema.toLowerCase(Locale.ROOT), name.toLowerCase(Locale.ROOT));
    }

    @Override
    public String toString() {
        return schema + "." + name;
    }
}
