package io.coldgate.plan.summary;

/** What a statement leaves for the next one to read. {@code LAST_INSERT_ID()} is absent: no query of Coldgate's sets it. */
public enum DiagnosticItem {
    ROW_COUNT,
    FOUND_ROWS,
    /** The notes, warnings and errors, and their counts. */
    CONDITIONS
}
