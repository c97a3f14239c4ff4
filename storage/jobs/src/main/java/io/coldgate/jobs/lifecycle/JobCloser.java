package io.coldgate.jobs.lifecycle;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.PurgeSettings;
import io.coldgate.jobs.coordination.Backoff;
import java.util.List;
import java.util.stream.IntStream;

/** Ends an archive job in the catalog, because its purge is done or because it is given up. */
public final class JobCloser {
    private final Shard shard;
    private final ArchivedTable table;
    private final JobRecord job;
    private final DbConnection db;
    private final Backoff backoff;
    private final FileCatalog files;
    private final JobCatalog jobs;

    public JobCloser(Shard shard, ArchivedTable table, JobRecord job, DbConnection db, Backoff backoff) {
        this.shard = shard;
        this.table = table;
        this.job = job;
        this.db = db;
        this.backoff = backoff;
        this.files = new FileCatalog(db, table);
        this.jobs = new JobCatalog(db, table);
    }

    /** Gives up the table's unfinished job, if it has one. */
    public static void abandonOpenJob(Shard shard, DbConnection db, ArchivedTable table, Progress progress) {
        new JobCatalog(db, table).open().ifPresent(job -> {
            progress.note(
                    "giving up the archive job of " + job.startedAt() + " UTC; what it has not purged stays in MySQL");
            abandon(shard, table, job, progress);
        });
    }

    /** Gives up the job. Rows that it has not purged stay in MySQL. */
    public static void abandon(Shard shard, ArchivedTable table, JobRecord job, Progress progress) {
        try (DbConnection db = shard.server().connect()) {
            JobCatalog jobs = new JobCatalog(db, table);
            Backoff backoff = new Backoff(db, table.name(), "purge", progress, reason -> jobs.setPaused(job, reason));
            new JobCloser(shard, table, job, db, backoff).abandon();
        }
    }

    /** A file that is partly purged must stay visible, so each of its remaining rows gets a tombstone. */
    private void abandon() {
        for (ArchiveFile file : files.inState(ArchiveFile.State.PURGING)) {
            for (int mark = file.purgeMark(); mark > 0 && mark < file.rows(); ) {
                mark = backoff.untilDone(() -> db.transaction(() -> {
                    int start = files.lockForPurge(file);
                    int end = Math.min(file.rows(), start + PurgeSettings.DEFAULT.batchRows());
                    files.advance(
                            file,
                            start,
                            end,
                            IntStream.range(start, end).boxed().toList());
                    return end;
                }));
            }
        }
        finish(JobRecord.State.ABANDONED);
    }

    /** Records the final state, and abandons the files that were not purged. */
    public void finish(JobRecord.State state) {
        backoff.untilDone(() -> db.transaction(() -> {
            files.setPurging(false);
            for (ArchiveFile.State unpurged :
                    List.of(ArchiveFile.State.COPIED, ArchiveFile.State.VALIDATED, ArchiveFile.State.PURGING)) {
                files.moveAll(unpurged, ArchiveFile.State.ABANDONED);
            }
            jobs.setState(job, state);
            if (files.purgedTo() == 0) {
                new TableCatalog(db, shard.name()).announce(table, false);
            }
            return true;
        }));
    }
}
