package io.coldgate.execution.diagnostics;

/**
 * What a statement does to the values that the one before it left, as far as its text tells.
 *
 * @param keepsRowCount true of {@code GET DIAGNOSTICS} and of preparing a statement
 */
public record DiagnosticEffects(boolean keepsRowCount, OnFoundRows foundRows, OnConditions conditions) {
    /** For a command that is not a statement, such as a ping. */
    public static final DiagnosticEffects OF_COMMAND =
            new DiagnosticEffects(false, OnFoundRows.KEEPS, OnConditions.KEEPS_UNLESS_IT_RAISES);

    /** For a query that reads tables. */
    public static final DiagnosticEffects OF_QUERY =
            new DiagnosticEffects(false, OnFoundRows.SETS, OnConditions.CLEARS);

    /** What becomes of {@code FOUND_ROWS()}. */
    public enum OnFoundRows {
        KEEPS,
        /** Unless the statement fails. */
        SETS,
        /** As a procedure, a script or EXECUTE: it has if there was a result set, and otherwise may have. */
        SETS_WITH_ROWS,
        MAY_SET
    }

    /** What becomes of the notes, warnings and errors. */
    public enum OnConditions {
        /** As a statement that uses no table on MariaDB, or {@code SHOW WARNINGS} on either server. */
        KEEPS_UNLESS_IT_RAISES,
        /** As a CALL on MariaDB, which clears them only if the procedure comes to use a table. */
        MAY_CLEAR,
        CLEARS
    }
}
