package io.coldgate.plan.ddl;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.tree.ColumnDefinition;
import io.coldgate.sql.tree.ColumnDefinition.ColumnAttribute;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression.Literal;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The type that the server makes of a column's definition, once it has resolved synonyms, sizes and collations. */
public final class PredictedType {
    private static final int FLOAT_BITS = 24;

    private final ColumnDefinition column;
    private final DataType written;
    private final Dialect dialect;
    private final DefaultCollations defaults;
    private final boolean realIsFloat;

    PredictedType(ColumnDefinition column, Dialect dialect, DefaultCollations defaults, boolean realIsFloat) {
        this.column = column;
        this.written = column.type();
        this.dialect = dialect;
        this.defaults = defaults;
        this.realIsFloat = realIsFloat;
    }

    /** The smallest TEXT or BLOB type of this many bytes. */
    public static String sized(String kind, long bytes) {
        return (bytes < 1 << 8 ? "tiny" : bytes < 1 << 16 ? "" : bytes < 1 << 24 ? "medium" : "long") + kind;
    }

    /** Empty if it cannot be archived. */
    Optional<ColumnType> type() {
        String declared = declared();
        Optional<ColumnType> plain = ColumnType.parse(declared, "utf8mb4_bin");
        if (plain.isEmpty() || !plain.get().family().hasCollation()) {
            return plain;
        }
        String collation = collation();
        return ColumnType.parse(
                collation.equals("binary") && plain.get().family() == TypeFamily.TEXT
                        ? declared.replace("char", "binary").replace("text", "blob")
                        : declared,
                collation);
    }

    private String declared() {
        List<Literal> arguments = written.arguments();
        String word = word();
        String size = arguments.isEmpty()
                ? ""
                : arguments.stream().map(Literal::value).collect(joining(",", "(", ")"));
        String sign =
                has("ZEROFILL") ? " unsigned zerofill" : has("UNSIGNED") || word.equals("serial") ? " unsigned" : "";
        return switch (word) {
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
            case "binary", "bit" -> word + (size.isEmpty() ? "(1)" : size);
            case "enum", "set" -> arguments.stream().map(this::member).collect(joining(",", word + "(", ")"));
            case "blob" -> length() == 0 ? word : sized(word, length());
            case "text" ->
                length() == 0
                        ? word
                        : sized(word, length() * defaults.widestCharacter(Charsets.ofCollation(collation())));
            default -> word + size;
        };
    }

    /** One word for a name of several, such as NATIONAL CHAR VARYING. */
    private String word() {
        List<String> words = List.of(written.name().toLowerCase(Locale.ROOT).split(" ", -1));
        String last = words.get(words.size() - 1);
        if (words.get(0).equals("long")) {
            return last.equals("varbinary") ? "mediumblob" : "mediumtext";
        }
        return switch (last) {
            case "varying", "nvarchar", "varcharacter" -> "varchar";
            case "precision" -> words.get(0);
            default -> last;
        };
    }

    private String collation() {
        ColumnAttribute collate = column.attribute("COLLATE");
        return defaults.collation(charset(), collate != null ? collate.name() : written.collation(), has("BINARY"));
    }

    private @Nullable String charset() {
        ColumnAttribute attribute = column.attribute("CHARSET");
        String named = attribute != null ? attribute.name() : written.charset();
        if (named != null) {
            return named;
        }
        boolean national = List.of("NATIONAL", "NCHAR", "NVARCHAR").contains(written.keyword());
        return has("ASCII") ? "latin1" : has("UNICODE") ? "ucs2" : has("BYTE") ? "binary" : national ? "utf8mb3" : null;
    }

    /** MariaDB's COMPRESSED can stand between a type and its attributes, which then follow among the column's. */
    private boolean has(String attribute) {
        return written.attributes().contains(attribute) || column.is(attribute);
    }

    private long length() {
        Literal first =
                written.arguments().isEmpty() ? null : written.arguments().get(0);
        return first != null
                        && first.kind() == Literal.Kind.INTEGER
                        && first.value().length() < 12
                ? Long.parseLong(first.value())
                : 0;
    }

    private String member(Literal label) {
        RawSql content = label.kind() == Literal.Kind.HEX && label.value().matches("(\\p{XDigit}{2})*")
                ? RawSql.fromBytes(HexFormat.of().parseHex(label.value()))
                : label.content();
        return "'"
                + dialect.decode(content)
                        .replaceFirst(" +$", "")
                        .replace("\\", "\\\\")
                        .replace("'", "''") + "'";
    }
}
