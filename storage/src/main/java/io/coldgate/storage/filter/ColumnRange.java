package io.coldgate.storage.filter;

import io.coldgate.storage.value.Order;
import org.jspecify.annotations.Nullable;

/** A range together with the name of the order that its bounds are keys of. */
public record ColumnRange(String order, ValueRange range) {
    /** The range as a reader with this order may use it. */
    public ValueRange under(@Nullable Order reader) {
        return reader != null && reader.name().equals(order)
                ? range
                : new ValueRange(null, null, range.hasNulls(), range.hasValues());
    }
}
