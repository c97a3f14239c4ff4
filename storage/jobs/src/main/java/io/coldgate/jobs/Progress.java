package io.coldgate.jobs;

import java.time.Duration;

/** Receives the progress of a long job. */
public interface Progress {
    Progress SILENT = new Progress() {};

    /** Begins a phase, which ends the one before. {@code expectedRows} is an estimate. */
    default void phase(String name, long expectedRows) {}

    default void advance(long rows) {}

    /** Ends the current phase. */
    default void end() {}

    /** Is called repeatedly while the job waits, with how long it has waited. May throw to end the job. */
    default void paused(String reason, Duration time) {}

    /** A line for the operator. */
    default void note(String message) {}
}
