package io.coldgate.plan.view;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.value.ColumnType;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import java.math.BigDecimal;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Values as plain literals, which the gateway reads without asking the server. The session must allow backslash escapes. */
public final class PlainLiterals {
    public static final String NULL = "NULL";

    /** Every server reads these literals alike. */
    private static final Dialect DIALECT = Dialect.standard(new ServerVersion(false, 0));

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
        Node value;
        try {
            value = Statement.ofExpression(DIALECT.encode(text), DIALECT).root();
        } catch (SqlError e) {
            return false;
        }
        if (value instanceof Unary sign && sign.operand() instanceof Literal number && number.isNumber()) {
            return text.equals("-" + number.value());
        }
        // Writing the value again rules out comments, and anything else that the parser passes over.
        return value instanceof Literal literal
                && switch (literal.kind()) {
                    case INTEGER, DECIMAL, DOUBLE -> text.equals(literal.value());
                    case HEX ->
                        text.equals("x'" + literal.value() + "'")
                                && literal.value().chars().allMatch(HexFormat::isHexDigit);
                    case STRING -> text.equals(quoted(DIALECT.decode(literal.content())));
                    default -> false;
                };
    }
}
