package io.coldgate.execution.session;

/**
 * How a result ended.
 *
 * @param info the rest of an OK packet: its message and session changes
 */
public record Completion(long affectedRows, long insertId, int status, int warnings, byte[] info) {
    public static final int IN_TRANSACTION = 1;

    public static final int AUTOCOMMIT = 2;
    public static final int MORE_RESULTS = 8;
    public static final int NO_BACKSLASH_ESCAPES = 512;
    private static final int TRANSACTION_FLAGS = IN_TRANSACTION | AUTOCOMMIT | 0x2000;

    public Completion withStatus(int changed) {
        return new Completion(affectedRows, insertId, changed, warnings, info);
    }

    /** With what another status says of the transaction. */
    public Completion inTransactionOf(int other) {
        return withStatus((status & ~TRANSACTION_FLAGS) | (other & TRANSACTION_FLAGS));
    }
}
