package io.coldgate.jobs.export;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.erase.LastErasure;
import io.coldgate.jobs.snapshot.ExportException;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Optional;

/** Refuses an export that is so old that it would bring back rows which were erased or deleted since its snapshot. */
final class ExportAge {
    private ExportAge() {}

    static void requireAfterErasure(Shard shard, TableName table, SnapshotExport export) {
        LastErasure.time(shard, table)
                .ifPresent(erased -> requireAfter(
                        export, erased, "the last erase of " + table, "it would put erased rows back in the store"));
    }

    static void requireAfterFirstPurge(DbConnection db, ArchivedTable table, SnapshotExport export) {
        firstPurge(db, table)
                .ifPresent(purged -> requireAfter(
                        export,
                        purged,
                        "the first purge of " + table.name(),
                        "it would bring back archived rows that were deleted since"));
    }

    /** When the first job that purged a row ended, or now if it has not. */
    static Optional<Instant> firstPurge(DbConnection db, ArchivedTable table) {
        return new JobCatalog(db, table)
                .all().stream()
                        .filter(job -> job.purgedRows() > 0)
                        .findFirst()
                        .map(job -> job.state().open()
                                ? Instant.ofEpochSecond(db.number("SELECT UNIX_TIMESTAMP()"))
                                : LocalDateTime.parse(job.updatedAt().replace(' ', 'T'))
                                        .toInstant(ZoneOffset.UTC));
    }

    private static void requireAfter(SnapshotExport export, Instant time, String event, String danger) {
        if (!export.snapshot().isAfter(time)) {
            throw new ExportException(export + " is of a snapshot at " + export.snapshot() + ", older than " + event
                    + " at " + time + ", so " + danger + "; export a newer snapshot");
        }
    }
}
