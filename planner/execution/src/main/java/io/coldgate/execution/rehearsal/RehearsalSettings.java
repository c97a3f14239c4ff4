package io.coldgate.execution.rehearsal;

import java.time.Duration;

/**
 * How live reads are rehearsed before a table's first purge.
 *
 * @param percent the share of reads that are sampled, after the first of each shape
 * @param maxTime after which a rehearsal is given up
 */
public record RehearsalSettings(int percent, Duration maxTime) {}
