package io.coldgate.core.value;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Values that are compared by content, for use as the key of a map. */
public record Tuple(@Nullable Object[] values) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Tuple tuple && Arrays.deepEquals(values, tuple.values);
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(values);
    }
}
