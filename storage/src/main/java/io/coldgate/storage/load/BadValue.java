package io.coldgate.storage.load;

import io.coldgate.storage.value.ColumnType;

/** A field that its column cannot hold. The message is the cause, then the fix. */
final class BadValue extends RuntimeException {
    private static final long serialVersionUID = 1L;

    BadValue(String reason) {
        super(reason, null, false, false);
    }

    static BadValue outOfRange(ColumnType type) {
        return new BadValue("it is out of the range of " + type.declared());
    }

    static BadValue tooPrecise(ColumnType type) {
        return new BadValue(
                type.declared() + " would lose some of its digits; give --round to store it as MySQL would");
    }
}
