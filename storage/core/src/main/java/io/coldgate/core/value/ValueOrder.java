package io.coldgate.core.value;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;

/**
 * How MySQL compares the values of a column. Each value has a key, a {@code Long} or {@code byte[]}; two values are
 * equal in MySQL exactly when their keys have the same content.
 */
public interface ValueOrder extends Comparator<Object> {
    /** Stored beside ranges and bloom filters, which are used only by an order of the same name. */
    String name();

    default Object key(Object value) {
        return value;
    }

    /** The keys of a page, or the page itself where values are their own keys. */
    default ColumnVector keys(ColumnVector values) {
        return values;
    }

    /** Whether the string in this part of an array has this key. */
    default boolean isKeyOf(byte[] array, int from, int to, Object key) {
        return compare(key(Arrays.copyOfRange(array, from, to)), key) == 0;
    }

    /** Compares two keys. */
    @Override
    int compare(Object left, Object right);

    /** The orders that need nothing from the server. */
    enum Natural implements ValueOrder {
        SIGNED,
        UNSIGNED,
        BYTES,
        WIDE_DECIMAL;

        @Override
        public boolean isKeyOf(byte[] array, int from, int to, Object key) {
            return this == BYTES
                    ? Arrays.equals(array, from, to, (byte[]) key, 0, ((byte[]) key).length)
                    : ValueOrder.super.isKeyOf(array, from, to, key);
        }

        @Override
        public int compare(Object left, Object right) {
            return switch (this) {
                case SIGNED -> Long.compare((Long) left, (Long) right);
                case UNSIGNED -> Long.compareUnsigned((Long) left, (Long) right);
                case BYTES -> Arrays.compareUnsigned((byte[]) left, (byte[]) right);
                case WIDE_DECIMAL -> new BigInteger((byte[]) left).compareTo(new BigInteger((byte[]) right));
            };
        }
    }
}
