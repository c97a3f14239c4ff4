package io.coldgate.execution.merge;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.ZoneOffset;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes one column's values as MySQL would send them to this session. */
public interface CellEncoder {
    byte[] encode(Object value);

    /**
     * The encoder for a term of the select list. Null if only the server can format its values, or if the server
     * describes the result column with another type than the gateway expects.
     */
    static @Nullable CellEncoder of(TablePlan.Term term, ResultColumn described, StatementContext context) {
        if (term.operation() == TablePlan.Operation.SUM || term.operation() == TablePlan.Operation.AVG) {
            boolean fits = described.family() == TypeFamily.DECIMAL
                    && described.decimals() >= term.source().type().scale()
                    && described.decimals() <= 30;
            return fits
                    ? value -> ((BigDecimal) value)
                            .setScale(described.decimals())
                            .toPlainString()
                            .getBytes(US_ASCII)
                    : null;
        }
        ColumnType type = term.operation() == TablePlan.Operation.COUNT
                ? ColumnType.of("bigint")
                : term.source().type();
        if (type.heldAsBytes() && type.family() != TypeFamily.DECIMAL) {
            return ofString(type, context.state().resultsCharset());
        }
        if (described.family() != type.family()
                || (type.family() == TypeFamily.TIMESTAMP && context.state().zone() == null)) {
            return null;
        }
        if (type.family() == TypeFamily.BIT) {
            return value -> Arrays.copyOfRange(
                    ByteBuffer.allocate(8).putLong((Long) value).array(), 8 - (type.precision() + 7) / 8, 8);
        }
        ZoneOffset zone = context.state().zoneOrUtc();
        if (context.binary() && type.family() != TypeFamily.DECIMAL) {
            return value -> binary(
                    type.family() == TypeFamily.TIMESTAMP ? Temporals.localTime((Long) value, zone) : (Long) value,
                    described);
        }
        if (type.family() == TypeFamily.FLOAT || type.family() == TypeFamily.DOUBLE) {
            return type.precision() > 0 || type.zerofill()
                    ? null
                    : value -> FloatText.of(Double.longBitsToDouble((Long) value), type.family() == TypeFamily.FLOAT)
                            .getBytes(US_ASCII);
        }
        if (type.family() == TypeFamily.YEAR) {
            return value -> (value.equals(0L) ? "0000" : value.toString()).getBytes(US_ASCII);
        }
        return value -> described.zeroFilled(Values.text(type, value, zone).getBytes(US_ASCII));
    }

    private static @Nullable CellEncoder ofString(ColumnType type, @Nullable String resultsCharset) {
        if (type.members().contains("")
                || (type.family() == TypeFamily.JSON && resultsCharset != null && !resultsCharset.equals("utf8mb4"))) {
            return null;
        }
        if (type.collation() == null || resultsCharset == null || resultsCharset.equals(type.charset())) {
            return value -> Values.columnBytes(type, (byte[]) value);
        }
        return type.heldAsUtf8() ? value -> Charsets.fromUtf8((byte[]) value, resultsCharset) : null;
    }

    private static byte[] binary(long value, ResultColumn described) {
        ByteBuffer cell = ByteBuffer.allocate(12).order(ByteOrder.LITTLE_ENDIAN);
        int length = FieldType.binaryWidth(described.type());
        if (described.family() == TypeFamily.FLOAT) {
            cell.putFloat((float) Double.longBitsToDouble(value));
        } else if (described.family() == TypeFamily.TIME) {
            long size = Math.abs(value);
            putClock(cell.put((byte) (value < 0 ? 1 : 0)).putInt((int) (size / Temporals.DAY)), size % Temporals.DAY);
            length = size % Temporals.SECOND != 0 ? 12 : size != 0 ? 8 : 0;
        } else if (described.family().hasDate()) {
            putClock(
                    cell.putShort((short) Temporals.year(value))
                            .put((byte) Temporals.month(value))
                            .put((byte) Temporals.day(value)),
                    value % Temporals.DAY);
            length = value % Temporals.SECOND != 0 ? 11 : value % Temporals.DAY != 0 ? 7 : value != 0 ? 4 : 0;
        } else {
            cell.putLong(value);
        }
        return Arrays.copyOf(cell.array(), length);
    }

    private static void putClock(ByteBuffer cell, long micros) {
        cell.put((byte) (micros / Temporals.HOUR))
                .put((byte) (micros / Temporals.MINUTE % 60))
                .put((byte) (micros / Temporals.SECOND % 60))
                .putInt((int) (micros % Temporals.SECOND));
    }
}
