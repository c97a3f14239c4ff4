package io.coldgate.execution.table;

import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.JobRecord;
import java.time.ZoneOffset;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A table as it would be once its validated rows were purged, though MySQL still has them all.
 *
 * @param job the one that copied them
 * @param state has the validated files as if purged
 * @param moved holds for the rows that the job copied, in a session at the given offset, or null for a named zone
 */
public record SimulatedPurge(JobRecord job, ArchiveState state, Function<@Nullable ZoneOffset, String> moved) {}
