package io.coldgate.plan.ddl;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What follows a column's name in ADD, MODIFY or CHANGE. */
public final class ColumnDefinition {
    /** Where the rows that a table has already get a new column's value from. */
    public enum Filling {
        NONE,
        NULL,
        LITERAL,
        CLOCK,
        EXPRESSION
    }

    private static final Set<String> CLOCKS = Keywords.of("CURRENT_TIMESTAMP NOW LOCALTIME LOCALTIMESTAMP");
    private static final Set<String> CONSTANTS = Keywords.of("TRUE FALSE");
    private static final int FLOAT_BITS = 24;

    public @Nullable Boolean nullable;

    public Filling filling = Filling.NONE;
    public boolean generated;
    public boolean autoIncrement;
    public boolean unique;
    public boolean primary;
    public boolean references;
    public boolean moved;
    public boolean versioned;
    public final List<Span> checks = new ArrayList<>();

    private final Statement sql;
    private String word;
    private Span arguments = Span.EMPTY;
    private @Nullable String charset;
    private @Nullable String collation;
    private boolean binary;
    private boolean unsigned;
    private boolean zerofill;

    ColumnDefinition(Statement sql, DdlCursor at) {
        this.sql = sql;
        if (at.take("NATIONAL") || at.peek().is("NCHAR") || at.peek().is("NVARCHAR")) {
            charset = "utf8mb3";
        }
        word = at.name().toLowerCase(Locale.ROOT);
        if (word.equals("long")) {
            word = at.take("VARBINARY") ? "mediumblob" : "mediumtext";
        } else if (at.takeAny("VARYING", "VARCHAR")) {
            word = "varchar";
        }
        at.take("PRECISION");
        if (at.peek().is("(")) {
            arguments = at.group();
        }
        if (word.equals("serial")) {
            autoIncrement = true;
            unique = true;
            unsigned = true;
            nullable = false;
        }
        while (!at.atEnd()) {
            attribute(at);
        }
    }

    private void attribute(DdlCursor at) {
        if (at.take("NOT", "NULL")) {
            nullable = false;
        } else if (at.take("CHARACTER", "SET") || at.take("CHAR", "SET") || at.take("CHARSET")) {
            charset = at.name();
        } else if (at.take("DEFAULT")) {
            filling = filling(at);
        } else if (at.take("ON", "DELETE") || at.take("ON", "UPDATE")) {
            if (!at.take("SET", "NULL") && !at.take("SET", "DEFAULT")) {
                at.skip();
            }
        } else if (at.take("CHECK")) {
            Span check = at.group();
            if (!at.take("NOT", "ENFORCED")) {
                checks.add(check);
            }
        } else if (at.take("UNIQUE")) {
            unique = true;
            at.take("KEY");
        } else {
            String keyword = at.peek().keyword();
            at.skip();
            keyword(keyword, at);
        }
    }

    private void keyword(String keyword, DdlCursor at) {
        switch (keyword) {
            case "NULL" -> nullable = true;
            case "UNSIGNED" -> unsigned = true;
            case "ZEROFILL" -> zerofill = true;
            case "BINARY" -> binary = true;
            case "ASCII" -> charset = "latin1";
            case "UNICODE" -> charset = "ucs2";
            case "BYTE" -> charset = "binary";
            case "COLLATE" -> collation = at.name();
            case "AUTO_INCREMENT", "SERIAL" -> autoIncrement = true;
            case "AS" -> generated = true;
            case "KEY" -> primary = true;
            case "VERSIONING" -> versioned = true;
            case "FIRST" -> moved = true;
            case "AFTER" -> {
                moved = true;
                at.skip();
            }
            case "REFERENCES" -> {
                references = true;
                at.table(null);
            }
            case "CONSTRAINT" -> {
                if (!at.peek().is("CHECK") && !at.peek().is("REFERENCES")) {
                    at.skip();
                }
            }
            default -> {}
        }
    }

    private Filling filling(DdlCursor at) {
        if (at.peek().is("(")) {
            // MySQL keeps anything in parentheses as an expression, whose value it will not tell.
            DdlCursor inner = new DdlCursor(sql, at.group());
            Filling within = filling(inner);
            return sql.dialect().version().mariaDb() && inner.atEnd() && within != Filling.CLOCK
                    ? within
                    : Filling.EXPRESSION;
        }
        if (at.peek().in(CLOCKS)) {
            at.skip();
            if (at.peek().is("(")) {
                at.skip();
            }
            return Filling.CLOCK;
        }
        if (at.take("NULL")) {
            return Filling.NULL;
        }
        at.takeAny("-", "+");
        // An introducer, or the x of x'00'.
        if (at.peek().kind() == Token.Kind.WORD && at.peek().keyword().startsWith("_")) {
            at.skip();
        }
        if (at.peek().kind() == Token.Kind.WORD && at.peek(1).kind() == Token.Kind.STRING) {
            at.skip();
        }
        Token value = at.peek();
        at.skip();
        return value.in(CONSTANTS) || value.kind() == Token.Kind.STRING || value.kind() == Token.Kind.NUMBER
                ? Filling.LITERAL
                : Filling.EXPRESSION;
    }

    public boolean fillsWithNull() {
        return filling == Filling.NONE || filling == Filling.NULL;
    }

    /** MariaDB's JSON is text with a CHECK. */
    public boolean checksJson() {
        return word.equals("json") && sql.dialect().version().mariaDb();
    }

    /** The type as information_schema will show it, but for display widths. Empty if it cannot be archived. */
    public Optional<ColumnType> type(DefaultCollations defaults, boolean realIsFloat) {
        if (checksJson()) {
            return ColumnType.parse("longtext", "utf8mb4_bin");
        }
        String size = arguments.isEmpty() ? "" : "(" + sql.text(arguments).replace(" ", "") + ")";
        String sign = zerofill ? " unsigned zerofill" : unsigned ? " unsigned" : "";
        String declared = switch (word) {
            case "bool", "boolean", "int1", "tinyint" -> "tinyint" + sign;
            case "int2", "smallint" -> "smallint" + sign;
            case "int3", "middleint", "mediumint" -> "mediumint" + sign;
            case "int4", "integer", "int" -> "int" + sign;
            case "int8", "serial", "bigint" -> "bigint" + sign;
            case "dec", "numeric", "fixed", "decimal" -> "decimal" + (size.isEmpty() ? "(10,0)" : size) + sign;
            case "float4", "float" ->
                (arguments.size() != 1 ? "float" + size : length() > FLOAT_BITS ? "double" : "float") + sign;
            case "float8", "double" -> "double" + size + sign;
            case "real" -> (realIsFloat ? "float" : "double") + size + sign;
            case "character", "nchar", "char" -> "char" + (size.isEmpty() ? "(1)" : size);
            case "nvarchar", "varcharacter" -> "varchar" + size;
            case "binary", "bit" -> word + (size.isEmpty() ? "(1)" : size);
            case "enum", "set" -> sql.list(arguments).stream().map(this::member).collect(joining(",", word + "(", ")"));
            case "text", "blob" ->
                length() == 0
                        ? word
                        : sized(
                                word,
                                length()
                                        * (word.equals("blob")
                                                ? 1
                                                : defaults.widestCharacter(Charsets.ofCollation(
                                                        defaults.collation(charset, collation, binary)))));
            default -> word + size;
        };
        Optional<ColumnType> plain = ColumnType.parse(declared, "utf8mb4_bin");
        if (plain.isEmpty() || !plain.get().family().hasCollation()) {
            return plain;
        }
        String name = defaults.collation(charset, collation, binary);
        return ColumnType.parse(
                name.equals("binary") && plain.get().family() == TypeFamily.TEXT
                        ? declared.replace("char", "binary").replace("text", "blob")
                        : declared,
                name);
    }

    private long length() {
        Token first = arguments.isEmpty() ? Token.NOTHING : sql.get(arguments.from());
        return first.isInteger() && first.text().length() < 12 ? Long.parseLong(first.text()) : 0;
    }

    /** The smallest TEXT or BLOB type of this many bytes. */
    public static String sized(String kind, long bytes) {
        return (bytes < 1 << 8 ? "tiny" : bytes < 1 << 16 ? "" : bytes < 1 << 24 ? "medium" : "long") + kind;
    }

    private String member(Span label) {
        return "'"
                + sql.name(label.from())
                        .replaceFirst(" +$", "")
                        .replace("\\", "\\\\")
                        .replace("'", "''") + "'";
    }
}
