package io.coldgate.jobs.load.input;

import io.coldgate.core.value.ColumnType;

/** A field that its column cannot hold. The message is the cause, then the fix. */
public final class BadValueException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BadValueException(String reason) {
        super(reason, null, false, false);
    }

    public static BadValueException outOfRange(ColumnType type) {
        return new BadValueException("it is out of the range of " + type.declared());
    }

    public static BadValueException tooPrecise(ColumnType type) {
        return new BadValueException(
                type.declared() + " would lose some of its digits; give --round to store it as MySQL would");
    }
}
