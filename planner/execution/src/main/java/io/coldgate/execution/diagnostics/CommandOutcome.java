package io.coldgate.execution.diagnostics;

import io.coldgate.execution.session.Completion;

/**
 * How a command ended, as the last packet of the server's response tells.
 *
 * @param rowCount what {@code ROW_COUNT()} says afterwards: the affected rows, or -1 after a result set or an error
 * @param returnedRows whether any of its results was a result set
 */
public record CommandOutcome(boolean failed, long rowCount, int warnings, boolean returnedRows) {
    public static final CommandOutcome FAILED = new CommandOutcome(true, -1, 0, false);

    public static CommandOutcome of(Completion completion, boolean endsWithRows, boolean returnedRows) {
        return new CommandOutcome(
                false, endsWithRows ? -1 : completion.affectedRows(), completion.warnings(), returnedRows);
    }

    public boolean raisedConditions() {
        return failed || warnings > 0;
    }
}
