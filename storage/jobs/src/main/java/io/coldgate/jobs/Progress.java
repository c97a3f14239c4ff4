package io.coldgate.jobs;

import java.time.Duration;

/** Where long work reports. */
public interface Progress {
    Progress SILENT = new Progress() {};

    /** Begins a phase, which ends the one before. {@code expectedRows} is an estimate. */
    default void phase(String name, long expectedRows) {}

    default void advance(long rows) {}

    /** Ends the current phase. */
    default void end() {}

    /** Hears, again and again, that the job is waiting and for how long it has been. May throw to end it. */
    default void paused(String reason, Duration time) {}

    /** A line for the operator. */
    default void note(String message) {}
}
