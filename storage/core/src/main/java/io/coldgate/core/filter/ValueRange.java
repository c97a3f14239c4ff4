package io.coldgate.core.filter;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.json.Json;
import io.coldgate.core.value.ValueOrder;
import org.jspecify.annotations.Nullable;

/**
 * What a page, row group or file may hold in one column. The bounds are {@link ValueOrder} keys; both are null where they
 * are not known.
 */
public record ValueRange(
        @JsonProperty("min") @Nullable Object min,
        @JsonProperty("max") @Nullable Object max,
        @JsonProperty("hasNulls") boolean hasNulls,
        @JsonProperty("hasValues") boolean hasValues) {
    public static final ValueRange UNKNOWN = new ValueRange(null, null, true, true);
    public static final ValueRange EMPTY = new ValueRange(null, null, false, false);
    public static final ValueRange ONLY_NULLS = new ValueRange(null, null, true, false);

    public ValueRange {
        min = min == null ? null : Json.storedValue(min);
        max = max == null ? null : Json.storedValue(max);
    }

    public ValueRange union(ValueRange other, @Nullable ValueOrder order) {
        boolean nulls = hasNulls || other.hasNulls;
        if (!hasValues || !other.hasValues) {
            ValueRange filled = hasValues ? this : other;
            return new ValueRange(filled.min, filled.max, nulls, filled.hasValues);
        }
        if (order == null || min == null || max == null || other.min == null || other.max == null) {
            return new ValueRange(null, null, nulls, true);
        }
        return new ValueRange(
                order.compare(min, other.min) <= 0 ? min : other.min,
                order.compare(max, other.max) >= 0 ? max : other.max,
                nulls,
                true);
    }
}
