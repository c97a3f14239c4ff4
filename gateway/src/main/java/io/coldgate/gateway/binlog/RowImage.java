package io.coldgate.gateway.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.shyiko.mysql.binlog.event.deserialization.json.JsonBinary;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.view.PlainLiterals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A row as an event has it. A session with another {@code binlog_row_image} leaves columns out. */
public final class RowImage {
    private final @Nullable Object[] values;
    private final BitSet present;

    RowImage(@Nullable Object[] values, BitSet present) {
        this.values = values;
        this.present = present;
    }

    public int width() {
        return values.length;
    }

    boolean has(int column) {
        return present.get(column);
    }

    @Nullable
    Object value(int column) {
        if (!has(column)) {
            throw new ColdgateException("a row image lacks columns");
        }
        return values[column];
    }

    public long number(int column) {
        return ((Number) requireNonNull(value(column))).longValue();
    }

    public String text(int column) {
        return new String((byte[]) requireNonNull(value(column)), UTF_8);
    }

    /**
     * An SQL literal that stores the value in a column of its type, in a session at UTC. Throws if the value is not of
     * that type.
     */
    public String literal(int column, ColumnType type) {
        Object value = value(column);
        if (value == null) {
            return PlainLiterals.NULL;
        }
        return switch (type.family()) {
            case INTEGER ->
                type.unsigned()
                        ? Long.toUnsignedString(number(column) & (-1L >>> (Long.SIZE - type.precision())))
                        : Long.toString(number(column));
            case YEAR, ENUM, SET -> Long.toUnsignedString(number(column));
            case BIT ->
                Long.toUnsignedString(
                        Arrays.stream(((BitSet) value).toLongArray()).sum());
            case DECIMAL -> ((BigDecimal) value).toPlainString();
            case FLOAT, DOUBLE -> Double.toString(((Number) value).doubleValue());
            case DATE, DATETIME, TIMESTAMP, TIME -> PlainLiterals.quoted((String) value);
            case TEXT, BINARY, GEOMETRY -> Sql.string(type.charset(), (byte[]) value);
            case JSON -> json((byte[]) value);
        };
    }

    private static String json(byte[] stored) {
        try {
            return PlainLiterals.quoted(stored.length == 0 ? "null" : JsonBinary.parseAsString(stored));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
