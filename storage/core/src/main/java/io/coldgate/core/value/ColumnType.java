package io.coldgate.core.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column's type.
 *
 * @param declared as the server prints it, such as {@code decimal(10,2) unsigned}
 * @param precision bits of an integer or BIT, digits of a decimal, declared length of a string; otherwise 0
 * @param scale digits after the point of a decimal or a time
 * @param members the labels of an ENUM or SET
 */
public record ColumnType(
        String declared,
        TypeFamily family,
        int precision,
        int scale,
        boolean unsigned,
        @Nullable String collation,
        List<String> members) {
    public static final int LONG_DECIMAL_DIGITS = 18;

    private static final Pattern DECLARATION =
            Pattern.compile("([a-z0-9]+)(?:\\((\\d+)(?:,(\\d+))?\\))?((?: signed| unsigned| zerofill)*)");
    private static final Pattern MEMBERS =
            Pattern.compile("(enum|set)\\(((?:,?'(?:[^'\\\\]|''|\\\\.)*+')*+)\\)", Pattern.DOTALL);
    private static final Pattern COLLATION = Pattern.compile("\\w+");
    private static final Pattern MEMBER = Pattern.compile("'((?:[^']|'')*+)'");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(.)|''", Pattern.DOTALL);

    /**
     * Reads information_schema's COLUMN_TYPE. Empty for a type that cannot be stored exactly. Both texts may come from a
     * catalog that others can write, and go into SQL, so nothing else may pass.
     */
    public static Optional<ColumnType> parse(String declared, @Nullable String collation) {
        if (collation != null && !COLLATION.matcher(collation).matches()) {
            return Optional.empty();
        }
        Matcher list = MEMBERS.matcher(declared);
        if (list.matches()) {
            List<String> members = MEMBER.matcher(list.group(2))
                    .results()
                    .map(m -> unescape(m.group(1)))
                    .toList();
            TypeFamily family = list.group(1).equals("enum") ? TypeFamily.ENUM : TypeFamily.SET;
            // With an empty member, two different SET values print alike.
            boolean exact = collation != null
                    && !collation.equals("binary")
                    && !(family == TypeFamily.SET && members.contains(""));
            return exact
                    ? Optional.of(new ColumnType(declared, family, 0, 0, false, collation, members))
                    : Optional.empty();
        }
        String plain = declared.replaceAll(" */\\*.*\\*/", "");
        Matcher parts = DECLARATION.matcher(plain);
        if (!parts.matches() || plain.equals("year(2)")) {
            return Optional.empty();
        }
        String name = parts.group(1);
        int first = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
        int second = parts.group(3) == null ? 0 : Integer.parseInt(parts.group(3));
        return Optional.ofNullable(familyOf(name))
                .map(family -> new ColumnType(
                        plain,
                        family,
                        family == TypeFamily.INTEGER
                                ? integerBits(name)
                                : family.hasDate() || family == TypeFamily.TIME ? 0 : first,
                        family.hasDate() || family == TypeFamily.TIME ? first : second,
                        family == TypeFamily.BIT || parts.group(4).contains("unsigned"),
                        family.hasCollation() ? collation : null,
                        List.of()));
    }

    public static ColumnType of(String declared) {
        return parse(declared, null).orElseThrow();
    }

    private static @Nullable TypeFamily familyOf(String name) {
        return switch (name) {
            case "tinyint", "smallint", "mediumint", "int", "bigint" -> TypeFamily.INTEGER;
            case "decimal", "float", "double", "bit", "year", "date", "datetime", "timestamp", "time", "json" ->
                TypeFamily.valueOf(name.toUpperCase(Locale.ROOT));
            case "char", "varchar", "tinytext", "text", "mediumtext", "longtext" -> TypeFamily.TEXT;
            case "binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob" -> TypeFamily.BINARY;
            case "geometry",
                    "point",
                    "linestring",
                    "polygon",
                    "multipoint",
                    "multilinestring",
                    "multipolygon",
                    "geometrycollection",
                    "geomcollection" -> TypeFamily.GEOMETRY;
            default -> null;
        };
    }

    private static int integerBits(String name) {
        return switch (name) {
            case "tinyint" -> 8;
            case "smallint" -> 16;
            case "mediumint" -> 24;
            case "int" -> 32;
            default -> 64;
        };
    }

    private static String unescape(String member) {
        return ESCAPE.matcher(member)
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? "'"
                                : switch (escape.group(1)) {
                                    case "0" -> "\0";
                                    case "n" -> "\n";
                                    case "r" -> "\r";
                                    default -> escape.group(1);
                                }));
    }

    public boolean heldAsBytes() {
        return switch (family) {
            case TEXT, ENUM, SET, JSON, BINARY, GEOMETRY -> true;
            case DECIMAL -> precision > LONG_DECIMAL_DIGITS;
            default -> false;
        };
    }

    /** The character set's name, or {@code binary}. */
    public String charset() {
        return collation == null ? "binary" : Charsets.ofCollation(collation);
    }

    public boolean heldAsUtf8() {
        return family == TypeFamily.JSON || Charsets.heldAsUtf8(charset());
    }

    public boolean zerofill() {
        return members.isEmpty() && declared.endsWith("zerofill");
    }

    /** Whether the labels are certain: information_schema prints {@code ?} for what utf8mb3 cannot hold. */
    public boolean membersKnown() {
        return heldAsUtf8() && members.stream().noneMatch(member -> member.isEmpty() || member.contains("?"));
    }

    /** The length of a wide decimal in bytes, sign included. */
    public int decimalBytes() {
        return (int) (precision * Math.log(10) / Math.log(2) + 1) / 8 + 1;
    }

    /** The collation's name in a spelling that is the same on every server version, or empty if there is none. */
    public String collationName() {
        return collation == null ? "" : collation.startsWith("utf8_") ? "utf8mb3" + collation.substring(4) : collation;
    }

    public boolean isExactNumber() {
        return family == TypeFamily.INTEGER || family == TypeFamily.DECIMAL;
    }

    /** The lowest value of an integer or decimal. */
    public BigDecimal least() {
        if (unsigned) {
            return BigDecimal.ZERO;
        }
        return family == TypeFamily.INTEGER
                ? greatest().negate().subtract(BigDecimal.ONE)
                : greatest().negate();
    }

    /** The highest value of an integer or decimal. */
    public BigDecimal greatest() {
        BigInteger count = family == TypeFamily.INTEGER
                ? BigInteger.ONE.shiftLeft(unsigned ? precision : precision - 1)
                : BigInteger.TEN.pow(precision);
        return new BigDecimal(count.subtract(BigInteger.ONE), scale);
    }

    /** The length of the longest string: in characters for CHAR and VARCHAR, and otherwise in bytes. */
    public long maxLength() {
        return switch (declared) {
            case "tinytext", "tinyblob" -> (1L << 8) - 1;
            case "text", "blob" -> (1L << 16) - 1;
            case "mediumtext", "mediumblob" -> (1L << 24) - 1;
            case "longtext", "longblob" -> (1L << 32) - 1;
            default -> precision;
        };
    }
}
