package io.coldgate.plan.constant;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** The value of a constant operand, with as much of its type as decides how MySQL compares it. */
public sealed interface Constant {
    /** SQL NULL, or a value that Coldgate cannot compare. */
    enum Special implements Constant {
        NULL,
        OPAQUE
    }

    /** An integer or decimal. */
    record Exact(BigDecimal value) implements Constant {}

    /**
     * A character string.
     *
     * @param collation null for a string that gives way to a column's collation, as a literal does */
    record Text(String value, String charset, @Nullable String collation) implements Constant {}

    /** A binary string. */
    record Bytes(byte[] value) implements Constant {}

    /** A DATE or DATETIME, packed by {@code Temporals}. */
    record Moment(long packed) implements Constant {}
}
