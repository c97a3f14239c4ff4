package io.coldgate.execution.session;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.Temporals;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scan.Placeholders;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Variable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The arguments of SQL's {@code EXECUTE ... USING}. The server types a parameter differently from a literal, so each query
 * that has a placeholder is also run by PREPARE and EXECUTE, with the client's own arguments.
 */
public final class UsingArguments {
    private static final String STATEMENT = "_coldgate_statement";
    private static final String TEXT = "@_coldgate_statement";

    private final List<RawSql> expressions;
    private final List<@Nullable Parameter> values = new ArrayList<>();
    private boolean prepared;

    /** Asks the session for the arguments' values. */
    public UsingArguments(SessionProbe session, Statement execute, List<Expression> arguments) {
        this.expressions = arguments.stream().map(execute::text).toList();
        List<Constant> constants = new ConstantEvaluator(session, execute).of(arguments);
        for (int i = 0; i < arguments.size(); i++) {
            boolean mayBeDouble = constants.get(i) == Constant.Special.OPAQUE && arguments.get(i) instanceof Variable;
            values.add(
                    mayBeDouble
                            ? doubleIn(expressions.get(i), session)
                            : parameterOf(constants.get(i), execute.dialect()));
        }
    }

    private static @Nullable Parameter doubleIn(RawSql variable, SessionProbe session) {
        List<Parameter> found = new ArrayList<>();
        session.evaluate(RawSql.format("SELECT %1$s, CAST(%1$s AS BINARY) LIMIT 1", variable), (columns, row) -> {
            if (columns.get(0).type() == FieldType.DOUBLE && row[1] != null) {
                double value = Double.parseDouble(new String(row[1], US_ASCII));
                found.add(new Parameter(
                        FieldType.DOUBLE,
                        false,
                        littleEndian(8).putDouble(value).array()));
            }
        });
        return found.isEmpty() ? null : found.get(0);
    }

    /** The value as a client would bind it, for planning. Null if only the server knows it. */
    @Nullable
    Parameter value(int index) {
        return index < values.size() ? values.get(index) : null;
    }

    /** Prepares SQL with numbered parameters, and gives the statement that runs it. */
    RawSql prepare(RawSql sql, Dialect dialect, Backend backend, SessionOverrides overrides) {
        List<RawSql> used = new ArrayList<>();
        RawSql plain = Placeholders.unnumbered(sql, dialect, number -> used.add(expressions.get(number)));
        if (used.isEmpty()) {
            return sql;
        }
        overrides.set(TEXT, "x'" + HexFormat.of().formatHex(plain.bytes()) + "'", "NULL");
        // A PREPARE that fails still drops the earlier statement of its name.
        prepared = false;
        backend.query(RawSql.format("PREPARE %s FROM %s", STATEMENT, TEXT)).close();
        prepared = true;
        return RawSql.format("EXECUTE %s USING %s", STATEMENT, RawSql.join(", ", used));
    }

    void deallocate(Backend backend) {
        if (!prepared) {
            return;
        }
        prepared = false;
        try {
            backend.query(RawSql.format("DEALLOCATE PREPARE %s", STATEMENT)).close();
        } catch (SqlError e) {
            // The statement does no harm, and the next PREPARE replaces it.
            LoggerFactory.getLogger(UsingArguments.class).debug("could not deallocate: error {}", e.code());
        }
    }

    private static @Nullable Parameter parameterOf(Constant constant, Dialect dialect) {
        if (constant instanceof Constant.Exact number) {
            return parameterOf(number.value());
        } else if (constant instanceof Constant.Text text) {
            byte[] bytes = Charsets.fromUtf8(
                    text.value().getBytes(UTF_8), Charsets.heldAsUtf8(dialect.charset()) ? dialect.charset() : "ascii");
            return text.value().equals(Charsets.decode(bytes, dialect.charset()))
                    ? new Parameter(FieldType.VAR_STRING, false, bytes)
                    : null;
        } else if (constant instanceof Constant.Bytes bytes) {
            return new Parameter(FieldType.BLOB, false, bytes.value());
        } else if (constant instanceof Constant.Moment moment) {
            return new Parameter(FieldType.DATETIME, false, dateTime(moment.packed()));
        }
        return constant == Constant.Special.NULL ? new Parameter(FieldType.NULL, false, null) : null;
    }

    private static Parameter parameterOf(BigDecimal number) {
        boolean positive = number.signum() > 0;
        int bits = number.unscaledValue().bitLength();
        return number.scale() == 0 && bits <= (positive ? 64 : 63)
                ? new Parameter(
                        FieldType.LONGLONG,
                        bits == 64,
                        littleEndian(8).putLong(number.longValue()).array())
                : new Parameter(
                        FieldType.NEWDECIMAL, false, number.toPlainString().getBytes(US_ASCII));
    }

    private static byte[] dateTime(long packed) {
        long micros = Math.floorMod(packed, Temporals.DAY);
        return littleEndian(11)
                .putShort((short) Temporals.year(packed))
                .put((byte) Temporals.month(packed))
                .put((byte) Temporals.day(packed))
                .put((byte) (micros / Temporals.HOUR))
                .put((byte) (micros % Temporals.HOUR / Temporals.MINUTE))
                .put((byte) (micros % Temporals.MINUTE / Temporals.SECOND))
                .putInt((int) (micros % Temporals.SECOND))
                .array();
    }

    private static ByteBuffer littleEndian(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }
}
