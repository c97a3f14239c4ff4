package io.coldgate.core.value;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.Sql;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How values leave MySQL and return to it without loss. {@link TypeFamily} says how each is held. */
public final class Values {
    /**
     * Stands for ENUM index 0 where the empty string is also a member. The server strips trailing spaces from labels,
     * so no label equals it.
     */
    public static final String INVALID_MEMBER = " ";

    private Values() {}

    /**
     * An expression whose text {@link #parse} reads exactly, whatever the session's time zone and result character
     * set. A plain FLOAT would arrive with six digits, and a plain TIMESTAMP is ambiguous when clocks go back.
     */
    public static String readExpression(ColumnType type, String sql) {
        return switch (type.family()) {
            case FLOAT, DOUBLE -> "CAST(" + sql + " AS DOUBLE)";
            case BIT, YEAR -> "CAST(" + sql + " AS UNSIGNED)";
            case TIMESTAMP -> "UNIX_TIMESTAMP(" + sql + ")";
            case TEXT, ENUM, SET, JSON, DATE, DATETIME, TIME, GEOMETRY -> {
                String value = type.members().contains("")
                        ? "IF(" + sql + " + 0 = 0, '" + INVALID_MEMBER + "', " + sql + ")"
                        : sql;
                yield "CAST(" + (type.charset().equals("latin1") ? "CONVERT(" + value + " USING utf8mb4)" : value)
                        + " AS BINARY)";
            }
            case INTEGER, DECIMAL, BINARY -> sql;
        };
    }

    public static @Nullable Object parse(ColumnType type, byte @Nullable [] text) {
        if (text == null) {
            return null;
        }
        return switch (type.family()) {
            case INTEGER, BIT, YEAR -> parseUnscaled(text, 0);
            case DECIMAL ->
                type.heldAsBytes()
                        ? fromUnscaled(
                                type,
                                new BigDecimal(new String(text, US_ASCII))
                                        .setScale(type.scale())
                                        .unscaledValue())
                        : (Object) parseUnscaled(text, type.scale());
            case FLOAT, DOUBLE -> Double.doubleToRawLongBits(Double.parseDouble(new String(text, US_ASCII)));
            case DATE, DATETIME -> Temporals.parseDateTime(text);
            case TIMESTAMP -> parseUnscaled(text, 6);
            case TIME -> Temporals.parseTime(text);
            case TEXT, ENUM, SET, JSON, BINARY, GEOMETRY -> text;
        };
    }

    /** Overflow wraps, which leaves the right 64 bits for an unsigned value and for the least signed one. */
    private static long parseUnscaled(byte[] text, int scale) {
        long value = 0;
        int missing = scale;
        boolean fraction = false;
        for (int i = text[0] == '-' ? 1 : 0; i < text.length; i++) {
            if (text[i] == '.') {
                fraction = true;
                continue;
            }
            missing -= fraction ? 1 : 0;
            if (text[i] < '0' || text[i] > '9' || missing < 0) {
                throw new ColdgateException(
                        "the server sent a number that does not fit its column's type; run `coldgate check`");
            }
            value = value * 10 + text[i] - '0';
        }
        for (; missing > 0; missing--) {
            value *= 10;
        }
        return text[0] == '-' ? -value : value;
    }

    /** The exact value of an integer, decimal, BIT or YEAR. */
    public static BigDecimal toDecimal(ColumnType type, Object value) {
        if (value instanceof byte[] wide) {
            return new BigDecimal(new BigInteger(wide), type.scale());
        }
        long number = (Long) value;
        return number < 0 && type.unsigned()
                ? new BigDecimal(Long.toUnsignedString(number))
                : BigDecimal.valueOf(number, type.scale());
    }

    /** The number as an integer or decimal type holds it, or null if that cannot hold it exactly. */
    public static @Nullable Object ofDecimal(ColumnType type, BigDecimal number) {
        boolean fits = number.compareTo(type.least()) >= 0
                && number.compareTo(type.greatest()) <= 0
                && number.stripTrailingZeros().scale() <= type.scale();
        return fits ? fromUnscaled(type, number.setScale(type.scale()).unscaledValue()) : null;
    }

    /** The reverse of {@link #toDecimal}, for a number that is within the type's range. */
    public static Object fromUnscaled(ColumnType type, BigInteger unscaled) {
        if (!type.heldAsBytes()) {
            return unscaled.longValue();
        }
        byte[] minimal = unscaled.toByteArray();
        byte[] fixed = new byte[type.decimalBytes()];
        Arrays.fill(fixed, (byte) (unscaled.signum() < 0 ? -1 : 0));
        System.arraycopy(minimal, 0, fixed, fixed.length - minimal.length, minimal.length);
        return fixed;
    }

    /** The text of a value that is not a string, with every digit. {@code zone} is where a TIMESTAMP is shown. */
    public static String text(ColumnType type, Object value, ZoneOffset zone) {
        return switch (type.family()) {
            case INTEGER, BIT, YEAR ->
                type.unsigned() ? Long.toUnsignedString((Long) value) : Long.toString((Long) value);
            case DECIMAL -> toDecimal(type, value).toPlainString();
            case FLOAT, DOUBLE -> Double.toString(Double.longBitsToDouble((Long) value));
            case DATE -> Temporals.formatDate((Long) value);
            case DATETIME -> Temporals.formatDateTime((Long) value, type.scale());
            case TIMESTAMP -> Temporals.formatDateTime(Temporals.localTime((Long) value, zone), type.scale());
            case TIME -> Temporals.formatTime((Long) value, type.scale());
            case TEXT, ENUM, SET, JSON, BINARY, GEOMETRY -> throw new IllegalArgumentException(type.declared());
        };
    }

    /** An ASCII literal that equals the value when compared with its column, in any SQL mode. */
    public static String literal(ColumnType type, Object value, ZoneOffset zone) {
        return switch (type.family()) {
            case INTEGER, BIT, YEAR, DECIMAL, FLOAT, DOUBLE -> text(type, value, zone);
            case DATE, DATETIME, TIMESTAMP, TIME -> "'" + text(type, value, zone) + "'";
            case TEXT, ENUM, SET, JSON, BINARY, GEOMETRY ->
                Sql.string(type.charset(), columnBytes(type, (byte[]) value));
        };
    }

    /** As {@link #literal}, to compare a column with. It never names utf8mb3, of which MySQL warns each time. */
    public static String comparedLiteral(ColumnType type, Object value, ZoneOffset zone) {
        return value instanceof byte[] bytes && Set.of("utf8", "utf8mb3").contains(type.charset())
                ? Sql.string("utf8mb4", bytes)
                : literal(type, value, zone);
    }

    /** A string as its column's character set encodes it. */
    public static byte[] columnBytes(ColumnType type, byte[] held) {
        return type.charset().equals("latin1") ? Charsets.fromUtf8(held, "latin1") : held;
    }

    /** A value for people to read. */
    public static String display(ColumnType type, @Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        if (value instanceof byte[] bytes && type.family() != TypeFamily.DECIMAL) {
            return type.heldAsUtf8()
                    ? new String(bytes, UTF_8)
                    : "0x" + HexFormat.of().formatHex(bytes);
        }
        return text(type, value, ZoneOffset.UTC);
    }

    /** Roughly the heap that a row takes. */
    public static long heapBytes(@Nullable Object[] row) {
        long size = 24;
        for (Object value : row) {
            size += 28 + (value instanceof byte[] bytes ? bytes.length : 0);
        }
        return size;
    }
}
