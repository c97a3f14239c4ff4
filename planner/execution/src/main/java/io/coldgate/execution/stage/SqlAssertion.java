package io.coldgate.execution.stage;

import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;

/**
 * Conditions that a statement checks as it runs. SQL has no assertion, so each is an addition that overflows if the
 * condition holds. The first operand, which the server's error quotes, tells which one failed.
 */
public enum SqlAssertion {
    /** What was staged or thawed no longer fits the hot rows that the statement sees. */
    STALE(7),
    REPEATED_HOUR(8),
    /** A hot row holds a date that MySQL would silently change on its way into a derived table. */
    ZERO_DATE(9),
    /** The first rows of a table were too few for a block's limit. */
    SHORT(10);

    private static final int OUT_OF_RANGE = 1690;

    private final int step;

    SqlAssertion(int step) {
        this.step = step;
    }

    /** An expression that is true, or fails if the condition holds. */
    public RawSql failIf(RawSql condition) {
        return RawSql.format("(%s + %s * (%s) > 0)", Long.toUnsignedString(-step), step, condition);
    }

    public boolean caused(SqlError error) {
        return error.code() == OUT_OF_RANGE
                && String.valueOf(error.getMessage()).contains(Long.toUnsignedString(-step));
    }
}
