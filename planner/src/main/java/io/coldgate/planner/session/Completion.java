package io.coldgate.planner.session;

/**
 * How a result ended.
 *
 * @param info the rest of an OK packet: its message and session changes
 */
public record Completion(long affectedRows, long insertId, int status, int warnings, byte[] info) {
    public static final int IN_TRANSACTION = 1;

    public static final int MORE_RESULTS = 8;
    public static final int NO_BACKSLASH_ESCAPES = 512;

    public Completion withStatus(int changed) {
        return new Completion(affectedRows, insertId, changed, warnings, info);
    }
}
