package io.coldgate.core.filter;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * A range together with the name of the order that its bounds are keys of.
 *
 * @param scale that of the type which the column was stored in
 */
public record ColumnRange(
        @JsonProperty("order") String order,
        @JsonProperty("scale") int scale,
        @JsonProperty("range") ValueRange range) {
    /** The range in a file that was written before the column was added. */
    public static ValueRange ofAbsent(Column column, @Nullable ValueOrder order) {
        Object value = column.initialValue();
        if (value == null) {
            return ValueRange.ONLY_NULLS;
        }
        Object key = order == null ? null : order.key(value);
        return new ValueRange(key, key, false, true);
    }

    /** The range for a reader that has the column's current type and this order. */
    public ValueRange under(ColumnType type, @Nullable ValueOrder reader) {
        boolean sameOrder = reader != null && reader.name().equals(order);
        if (sameOrder && (!type.isExactNumber() || type.scale() == scale)) {
            return range;
        }
        Object min = reader == null ? null : number(range.min(), type);
        Object max = reader == null ? null : number(range.max(), type);
        boolean known = min != null && max != null;
        return new ValueRange(known ? min : null, known ? max : null, range.hasNulls(), range.hasValues());
    }

    private @Nullable Object number(@Nullable Object bound, ColumnType type) {
        if (bound == null || !type.isExactNumber()) {
            return null;
        }
        BigInteger unscaled = switch (order) {
            case "SIGNED" -> BigInteger.valueOf((Long) bound);
            case "UNSIGNED" -> new BigInteger(Long.toUnsignedString((Long) bound));
            case "WIDE_DECIMAL" -> new BigInteger((byte[]) bound);
            default -> null;
        };
        return unscaled == null ? null : Values.ofDecimal(type, new BigDecimal(unscaled, scale));
    }
}
