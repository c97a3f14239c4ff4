package io.coldgate.plan.constant;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.Temporals;
import io.coldgate.plan.constant.Constant.Special;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Operator;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the values of constant expressions. Plain literals and parameters are read here; the server evaluates the rest. */
public final class ConstantEvaluator {
    private static final int MAX_ASKED = 500;
    private static final int CELLS = 4;
    private static final int IMPLICIT_COERCIBILITY = 2;
    private static final Pattern DECIMAL = Pattern.compile("-?(\\d{1,35}(\\.\\d{0,30})?|\\.\\d{1,30})");
    private static final Pattern MOMENT = Pattern.compile(
            "\\d{4}-(0[1-9]|1[0-2])-([0-2]\\d|3[01])([ T]([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?)?");

    private final SessionProbe session;
    private final Statement sql;
    private boolean raisedWarnings;

    public ConstantEvaluator(SessionProbe session, Statement sql) {
        this.session = session;
        this.sql = sql;
    }

    public List<Constant> of(List<Expression> expressions) {
        List<Constant> values = new ArrayList<>(expressions.size());
        List<Integer> asked = new ArrayList<>();
        for (Expression expression : expressions) {
            Constant literal = literal(expression);
            if (literal == null) {
                asked.add(values.size());
            }
            values.add(literal == null ? Special.OPAQUE : literal);
        }
        List<List<Constant>> rows = asked.isEmpty() || asked.size() > MAX_ASKED
                ? null
                : query(asked.stream().map(expressions::get).map(sql::text).toList(), RawSql.of("LIMIT 1"));
        for (int i = 0; rows != null && i < asked.size(); i++) {
            // A quotient has more digits than the server prints.
            Constant value = rows.get(0).get(i);
            boolean rounded = value instanceof Constant.Exact number
                    && number.value().scale() > 0
                    && expressions
                            .get(asked.get(i))
                            .anyMatch(node -> node instanceof Binary binary && binary.operator() == Operator.DIVIDE);
            values.set(asked.get(i), rounded ? Special.OPAQUE : value);
        }
        return values;
    }

    /** Whether the server has warned of an expression that it was asked for. */
    public boolean raisedWarnings() {
        return raisedWarnings;
    }

    /** The distinct rows of {@code SELECT expressions rest}; null if the server rejects it. */
    public @Nullable List<List<Constant>> query(List<RawSql> expressions, RawSql rest) {
        RawSql select = expressions.stream()
                .map(value -> RawSql.format(
                        "%1$s, CAST(%1$s AS BINARY), CAST(COLLATION(%1$s) AS BINARY), CAST(COERCIBILITY(%1$s) AS BINARY)",
                        RawSql.format("(%s)", value)))
                .collect(RawSql.joining(", ", "SELECT DISTINCT ", RawSql.format(" %s", rest)));
        try {
            List<List<Constant>> rows = new ArrayList<>();
            int warnings = session.evaluate(select, (columns, row) -> {
                List<Constant> values = new ArrayList<>();
                for (int i = 0; i < row.length; i += CELLS) {
                    values.add(fromServer(columns.get(i), row[i + 1], ascii(row[i + 2]), ascii(row[i + 3])));
                }
                rows.add(values);
            });
            raisedWarnings |= warnings > 0;
            // A value that came with a warning may have been cut, or be a NULL that the comparison would not make.
            boolean warned =
                    warnings > 0 && rows.stream().flatMap(List::stream).anyMatch(value -> value == Special.NULL);
            return warned ? null : rows;
        } catch (SqlError e) {
            if (e.fatal()) {
                throw e;
            }
            return null;
        }
    }

    private static Constant fromServer(
            ResultColumn column, byte @Nullable [] value, String collation, String coercibility) {
        if (value == null) {
            return Special.NULL;
        }
        return switch (column.family()) {
            case INTEGER, DECIMAL -> exact(ascii(value));
            case DATE, DATETIME, TIMESTAMP -> moment(ascii(value));
            case TEXT ->
                !coercibility.matches("[2-9]") || column.has(ResultColumn.ENUM) || column.has(ResultColumn.SET)
                        ? Special.OPAQUE
                        : string(value, collation, Integer.parseInt(coercibility) == IMPLICIT_COERCIBILITY);
            default -> Special.OPAQUE;
        };
    }

    /** @param implicit whether its collation counts for as much as a column's */
    private static Constant string(byte[] value, String collation, boolean implicit) {
        if (collation.equals("binary")) {
            return new Constant.Bytes(value);
        }
        Constant coercible = ClientStrings.of(value, Charsets.ofCollation(collation));
        if (!implicit) {
            return coercible;
        }
        return coercible instanceof Constant.Text text && Charsets.heldAsUtf8(text.charset())
                ? new Constant.Text(text.value(), text.charset(), collation)
                : Special.OPAQUE;
    }

    /** Null if only the server can tell. */
    public @Nullable Constant literal(Expression expression) {
        return literal(session, sql.dialect(), expression);
    }

    /** As {@link #literal(Expression)}, for a caller that has not lexed the statement. */
    public static @Nullable Constant literal(SessionProbe session, Dialect dialect, Expression expression) {
        Expression bare = expression.unwrapped();
        if (bare instanceof Placeholder placeholder) {
            return bound(session.parameter(placeholder.index()), dialect, session.state());
        }
        if (bare instanceof Unary sign
                && sign.operator() == Operator.MINUS
                && sign.operand() instanceof Literal number
                && number.isNumber()) {
            return exact("-" + number.value());
        }
        if (bare instanceof Unary cast && cast.operator() == Operator.BINARY) {
            return ClientStrings.binary(literal(session, dialect, cast.operand()));
        }
        if (bare instanceof Call call && call.is("CONCAT") && !call.quoted()) {
            List<@Nullable Constant> strings = new ArrayList<>();
            call.arguments().forEach(argument -> strings.add(literal(session, dialect, argument)));
            return ClientStrings.concatenated(strings);
        }
        return bare instanceof Literal literal
                ? written(literal, dialect.charset(), session.state().connectionCharset())
                : null;
    }

    private static @Nullable Constant written(Literal literal, String client, String connection) {
        if (literal.charset() != null) {
            return literal.kind() == Literal.Kind.STRING || literal.kind() == Literal.Kind.HEX
                    ? ClientStrings.introduced(literal, literal.charset(), !client.equals(connection))
                    : null;
        }
        return switch (literal.kind()) {
            case NULL -> Special.NULL;
            case TRUE, FALSE -> exact(literal.kind() == Literal.Kind.TRUE ? "1" : "0");
            case INTEGER, DECIMAL, DOUBLE -> exact(literal.value());
            case STRING -> ClientStrings.sent(literal.value().getBytes(ISO_8859_1), client, connection);
            case DATE, TIMESTAMP -> moment(literal.value());
            case BITS -> Special.OPAQUE;
            case HEX -> {
                byte[] bytes = ClientStrings.hex(literal);
                yield bytes == null ? null : new Constant.Bytes(bytes);
            }
            case TIME -> null;
        };
    }

    private static Constant bound(@Nullable Parameter parameter, Dialect dialect, SessionState state) {
        if (parameter == null) {
            return Special.OPAQUE;
        }
        byte[] bytes = parameter.value();
        if (bytes == null) {
            return Special.NULL;
        }
        ByteBuffer value = ByteBuffer.wrap(Arrays.copyOf(bytes, 12)).order(ByteOrder.LITTLE_ENDIAN);
        return switch (FieldType.family(parameter.type())) {
            case INTEGER -> {
                byte[] bigEndian = new byte[bytes.length];
                for (int i = 0; i < bytes.length; i++) {
                    bigEndian[i] = bytes[bytes.length - 1 - i];
                }
                yield new Constant.Exact(new BigDecimal(
                        parameter.unsigned() ? new BigInteger(1, bigEndian) : new BigInteger(bigEndian)));
            }
            case DECIMAL -> exact(ascii(bytes));
            case DATE, DATETIME, TIMESTAMP ->
                bytes.length > 11 || (parameter.type() == FieldType.DATE && bytes.length > 4)
                        ? Special.OPAQUE
                        : moment(String.format(
                                Locale.ROOT,
                                "%04d-%02d-%02d %02d:%02d:%02d.%06d",
                                value.getShort(),
                                value.get(),
                                value.get(),
                                value.get(),
                                value.get(),
                                value.get(),
                                value.getInt()));
            case TEXT ->
                parameter.type() == FieldType.VAR_STRING
                                || parameter.type() == FieldType.STRING
                                || parameter.type() == FieldType.VARCHAR
                        ? Objects.requireNonNullElse(
                                ClientStrings.sent(bytes, dialect.charset(), state.connectionCharset()), Special.OPAQUE)
                        : new Constant.Bytes(bytes);
            default -> Special.OPAQUE;
        };
    }

    public static Constant exact(String text) {
        return DECIMAL.matcher(text).matches() ? new Constant.Exact(new BigDecimal(text)) : Special.OPAQUE;
    }

    /** Only the standard spelling of a real date: the servers differ on the rest. */
    public static Constant moment(String text) {
        if (!MOMENT.matcher(text).matches()) {
            return Special.OPAQUE;
        }
        long packed = Temporals.parseDateTime(text.getBytes(US_ASCII));
        return Temporals.onCalendar(packed) ? new Constant.Moment(packed) : Special.OPAQUE;
    }

    private static String ascii(byte @Nullable [] bytes) {
        return bytes == null ? "" : new String(bytes, ISO_8859_1);
    }
}
