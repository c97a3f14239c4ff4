package io.coldgate.jobs.archive;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.RowInserts;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.PurgeSettings;
import io.coldgate.jobs.archive.PurgeBatch.Counts;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.Fence;
import io.coldgate.jobs.coordination.GuardRequest;
import io.coldgate.jobs.coordination.Throttle;
import io.coldgate.jobs.lifecycle.JobCloser;
import io.coldgate.jobs.rows.NoWaitRows;
import io.coldgate.jobs.rows.PurgeSafetyCheck;
import io.coldgate.jobs.rows.SourceTable;
import io.coldgate.jobs.validate.ImportedFiles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Deletes a job's validated rows from MySQL, in short transactions, pausing whenever the servers need it. */
final class Purger {

    private static final Duration CHECKPOINT_EVERY = Duration.ofMinutes(1);
    private static final int BATCH_FILE_BYTES = 4 << 20;

    private final Shard shard;
    private final ArchivedTable table;
    private final JobRecord job;
    private final PurgeSettings settings;
    private final Progress progress;
    private final DbConnection db;
    private final FileCatalog files;
    private final JobCatalog jobs;
    private final Backoff backoff;
    private final PurgePace pace;
    private final PurgeContention contention;
    private long restUntilNanos = System.nanoTime();

    /** @param db a connection that is used for nothing else, as its session settings change */
    Purger(
            Shard shard,
            ArchivedTable table,
            JobRecord job,
            PurgeSettings settings,
            Progress progress,
            DbConnection db) {
        this.shard = shard;
        this.table = table;
        this.job = job;
        this.settings = settings;
        this.progress = progress;
        this.db = db;
        this.files = new FileCatalog(db, table);
        this.jobs = new JobCatalog(db, table);
        this.backoff = new Backoff(db, table.name(), "purge", progress, reason -> jobs.setPaused(job, reason));
        this.pace = new PurgePace(roundTrip(db));
        this.contention = new PurgeContention(new GuardRequest(db, table));
    }

    private static Duration roundTrip(DbConnection db) {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 3; i++) {
            long start = System.nanoTime();
            db.update("DO 0");
            least = Math.min(least, System.nanoTime() - start);
        }
        return Duration.ofNanos(least);
    }

    Counts run() {
        NoWaitRows source = new NoWaitRows(
                db, shard.server().version(), table.layout(), new SourceTable(db, table.layout(), job.cutoff()));
        // The catalog's timestamps need the real time, not the job's cutoff.
        db.update("SET timestamp = DEFAULT");
        if (Stream.of(ArchiveFile.State.VALIDATED, ArchiveFile.State.PURGING)
                .anyMatch(state -> !files.inState(state).isEmpty())) {
            Fence.pass(shard, db, table, files.purgedTo() == 0 ? Fence.Change.NAME : Fence.Change.FILES, backoff);
        }
        // A foreign key that appears between two searches for one must not make a delete cascade.
        db.update("SET foreign_key_checks = 0, " + RowInserts.MOVING + " = 1");
        backoff.untilDone(() -> db.transaction(() -> {
            files.setPurging(true);
            files.moveAll(ArchiveFile.State.ADMITTING, ArchiveFile.State.ABANDONED);
            files.moveAll(ArchiveFile.State.VALIDATED, ArchiveFile.State.PURGING);
            jobs.setState(job, JobRecord.State.PURGING);
            return true;
        }));
        List<ArchiveFile> pending = files.inState(ArchiveFile.State.PURGING);
        if (!pending.isEmpty()) {
            // A catalog that is rebuilt from the manifest must have every file whose rows have left MySQL.
            Manifest.checkpoint(shard.store(), db, table, shard.owner());
        }
        progress.phase(
                "purge",
                pending.stream()
                        .mapToLong(file -> file.rows() - file.purgeMark())
                        .sum());
        Counts total = Counts.NOTHING;
        long checkpointed = System.nanoTime();
        try (Throttle throttle = new Throttle(shard, settings);
                ReinsertedKeys repeated = new ReinsertedKeys(shard, db, table, job)) {
            for (ArchiveFile file : pending) {
                total = total.plus(purge(file, source, throttle, repeated));
                if (System.nanoTime() - checkpointed > CHECKPOINT_EVERY.toNanos()) {
                    Manifest.checkpoint(shard.store(), db, table, shard.owner());
                    checkpointed = System.nanoTime();
                }
            }
        }
        progress.end();
        Manifest.checkpoint(shard.store(), db, table, shard.owner());
        new JobCloser(shard, table, job, db, backoff).finish(JobRecord.State.DONE);
        return total;
    }

    private Counts purge(ArchiveFile file, NoWaitRows source, Throttle throttle, ReinsertedKeys repeated) {
        StoredFile stored = StoredFile.verify(shard.store(), table, file);
        List<List<Object>> keys = new ArrayList<>();
        stored.forEachRow(
                Filter.all(),
                table.layout().key(),
                (row, rowId) -> keys.add(
                        Stream.of(row).<Object>map(Objects::requireNonNull).toList()));
        int maxRows =
                (int) Math.max(1, Math.min(settings.batchRows(), (long) file.rows() * BATCH_FILE_BYTES / file.bytes()));
        BitSet spared = repeated.among(file, keys);
        if (!spared.isEmpty()) {
            progress.note(spared.cardinality()
                    + " of the rows repeat an archived key, and stay in MySQL; `coldgate validate` lists them");
        }
        if (file.lastKey().isEmpty()) {
            spared.or(ImportedFiles.held(db, table, keys, job.cutoff().zone()));
        }
        PurgeSafetyCheck hazards = new PurgeSafetyCheck(db, table.layout());
        Counts total = Counts.NOTHING;
        int start = file.purgeMark();
        while (start < file.rows()) {
            int end = Math.min(file.rows(), start + pace.rows(maxRows, throttle.clientsActive()));
            PurgeBatch batch = new PurgeBatch(
                    file,
                    start,
                    keys.subList(start, end),
                    IntStream.range(start, end).mapToLong(stored::hashAt).toArray(),
                    spared.get(start, end));
            total = total.plus(apply(batch, source, throttle, hazards));
            progress.advance((long) end - start);
            start = end;
        }
        return total;
    }

    private Counts apply(PurgeBatch batch, NoWaitRows source, Throttle throttle, PurgeSafetyCheck hazards) {
        Threads.sleep(Duration.ofNanos(Math.max(0, restUntilNanos - System.nanoTime())));
        return backoff.throttledWithoutWaiting(throttle, () -> {
            long start = System.nanoTime();
            Counts counts = batch.apply(db, files, source, contention, hazards::requireNone);
            contention.batchDone();
            long end = System.nanoTime();
            restUntilNanos = end
                    + pace.after(batch.keys().size(), Duration.ofNanos(end - start), throttle.clientsActive())
                            .toNanos();
            return counts;
        });
    }
}
