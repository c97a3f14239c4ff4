package io.coldgate.storage.job;

/** Where long work reports. */
public interface Progress {
    Progress SILENT = new Progress() {};

    /** Begins a phase, which ends the one before. {@code expectedRows} is an estimate. */
    default void phase(String name, long expectedRows) {}

    default void advance(long rows) {}

    /** Ends the current phase. */
    default void end() {}

    /** A line for the operator. */
    default void note(String message) {}
}
