package io.coldgate.gateway.monitor;

import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.jobs.stats.SizeHistory;
import io.coldgate.jobs.stats.TableStatsStore;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one table on one shard.
 *
 * @param working whether some job holds the table's lock
 * @param refused whether its reads or writes fail
 * @param notes null until the store has been read
 * @param current false if the shard has stopped answering since
 */
record TableReport(
        String shard,
        TableTotals totals,
        boolean working,
        boolean refused,
        @Nullable Notes notes,
        Instant at,
        boolean current) {
    /** @param reclaimedRows the purged rows whose space {@code reclaim} has given back */
    record Notes(SizeHistory sizes, TableStatsStore.@Nullable Validation validation, long reclaimedRows) {}

    long reclaimedRows() {
        return notes == null ? 0 : notes.reclaimedRows();
    }

    boolean awaitsReclaim() {
        return totals.purgedRows() > reclaimedRows();
    }

    SizeHistory sizes() {
        return notes == null ? SizeHistory.EMPTY : notes.sizes();
    }

    TableStatsStore.@Nullable Validation validation() {
        return notes == null ? null : notes.validation();
    }

    /** Null if it is not known. */
    @Nullable
    Double monthlySavingDollars() {
        return notes == null ? null : notes.sizes().monthlySavingDollars(totals);
    }

    @Nullable
    JobRecord job() {
        return totals.lastJob() == null ? null : totals.lastJob().job();
    }

    /** A job that is killed while it waits leaves its reason behind. */
    @Nullable
    String paused() {
        JobRecord job = job();
        return job != null && working ? job.paused() : null;
    }

    /** Whether the job stopped halfway. One that awaits its purge has not. */
    boolean interrupted() {
        JobRecord job = job();
        return job != null
                && !working
                && Set.of(JobRecord.State.COPYING, JobRecord.State.VALIDATING, JobRecord.State.PURGING)
                        .contains(job.state());
    }
}
