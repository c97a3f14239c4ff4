package io.coldgate.sql.scan;

import org.jspecify.annotations.Nullable;

/** What a statement leaves for the next one to read. {@code LAST_INSERT_ID()} is absent: no query of Coldgate's sets it. */
public enum DiagnosticItem {
    ROW_COUNT,
    FOUND_ROWS,
    /** The notes, warnings and errors, and their counts. */
    CONDITIONS;

    /** What the built-in function of this name reads, or null. */
    public static @Nullable DiagnosticItem ofFunction(String name) {
        return name.equalsIgnoreCase("ROW_COUNT") ? ROW_COUNT : name.equalsIgnoreCase("FOUND_ROWS") ? FOUND_ROWS : null;
    }

    /** What the system variable of this lower-case name reads, or null. */
    public static @Nullable DiagnosticItem ofVariable(String name) {
        return name.equals("warning_count") || name.equals("error_count") ? CONDITIONS : null;
    }
}
