package io.coldgate.plan.view;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.value.ColumnType;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Values as plain literals, which the gateway reads without asking the server. The session must allow backslash escapes. */
public final class PlainLiterals {
    public static final String NULL = "NULL";

    private static final Pattern LITERAL =
            Pattern.compile("-?\\d+(\\.\\d+)?(E[-+]?\\d+)?|x'\\p{XDigit}*+'|'(?:[^'\\\\]|''|\\\\[\\\\0])*+'");

    private PlainLiterals() {}

    /** For a value as the server prints it on a UTF-8 connection. */
    public static String of(ColumnType type, byte @Nullable [] printed) {
        if (printed == null) {
            return NULL;
        }
        return switch (type.family()) {
            case INTEGER, DECIMAL, FLOAT, DOUBLE, BIT, YEAR -> new BigDecimal(new String(printed, US_ASCII)).toString();
            case BINARY, GEOMETRY -> "x'" + HexFormat.of().formatHex(printed) + "'";
            case DATE, DATETIME, TIMESTAMP, TIME, TEXT, ENUM, SET, JSON -> quoted(new String(printed, UTF_8));
        };
    }

    public static String quoted(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\0") + "'";
    }

    /** Whether the text is one value as {@link #of} writes it, and nothing more. */
    public static boolean isOne(String text) {
        return LITERAL.matcher(text).matches();
    }
}
