package io.coldgate.jobs.archive;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.keyindex.KeyIndexer;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.TableLayout;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.PurgeSettings;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.lifecycle.ArchiveRegistrar;
import io.coldgate.jobs.lifecycle.JobCloser;
import io.coldgate.jobs.lifecycle.TableHold;
import io.coldgate.jobs.rows.SourceTable;
import io.coldgate.jobs.validate.ImportedFiles;
import io.coldgate.jobs.validate.Validator;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes one table through copy, validation and purge. Every step is recorded in the catalog before the next begins, so
 * the job can be killed anywhere and run again.
 */
public final class ArchiveJob {
    /**
     * What a run did.
     *
     * @param validatedRows rows in validated files, whichever run copied them
     * @param keptRows copied rows that had changed or gone by the purge, and were left alone
     * @param unstorableRows matching rows that were not copied
     */
    public record Result(
            long copiedRows,
            long copiedBytes,
            long validatedRows,
            long purgedRows,
            long keptRows,
            long unstorableRows) {
        private Result after(Result earlier) {
            return new Result(
                    copiedRows + earlier.copiedRows,
                    copiedBytes + earlier.copiedBytes,
                    validatedRows + earlier.validatedRows,
                    purgedRows + earlier.purgedRows,
                    keptRows + earlier.keptRows,
                    unstorableRows);
        }
    }

    private final Shard shard;
    private final TableSettings settings;
    private final Progress progress;
    private final DbConnection db;
    private final ArchivedTable table;
    private final FileCatalog files;
    private final JobCatalog jobs;
    private long copiedRows;
    private long copiedBytes;
    private long unstorableRows;
    private boolean announced;

    private ArchiveJob(Shard shard, TableSettings settings, Progress progress, DbConnection db, ArchivedTable table) {
        this.shard = shard;
        this.settings = settings;
        this.progress = progress;
        this.db = db;
        this.table = table;
        this.files = new FileCatalog(db, table);
        this.jobs = new JobCatalog(db, table);
    }

    /**
     * Runs or resumes the table's job.
     *
     * @param layout from a {@link Preflight} that found no blocker
     * @param purge null stops after validation
     */
    public static Result run(
            Shard shard, TableSettings settings, TableLayout layout, @Nullable PurgeSettings purge, Progress progress) {
        try (DbConnection db = shard.server().connect()) {
            // The server releases the lock when this connection ends, and all catalog writes but the purge's go through
            // it.
            TableLock.take(db, layout.name());
            if (TableHold.exists(shard, layout.name())) {
                progress.note("the table was restored, and stays in MySQL until `coldgate release`");
                return new Result(0, 0, 0, 0, 0, 0);
            }
            ArchiveJob job = new ArchiveJob(
                    shard, settings, progress, db, ArchiveRegistrar.register(shard, db, layout, progress));
            boolean imported = job.jobs
                    .open()
                    .filter(open -> open.state() == JobRecord.State.IMPORTED)
                    .isPresent();
            Result result = job.run(purge);
            // What an import lacks is copied only once its own rows have left MySQL.
            return imported && purge != null
                    ? new ArchiveJob(shard, settings, progress, db, job.table)
                            .run(purge)
                            .after(result)
                    : result;
        }
    }

    private Result run(@Nullable PurgeSettings purge) {
        JobRecord job = openJob();
        if (job.state() == JobRecord.State.COPYING) {
            copy(job, purge != null);
        }
        boolean anyToPurge = files.all().stream()
                .anyMatch(file -> file.jobId() == job.id() && file.state() != ArchiveFile.State.ABANDONED);
        if (purge != null && anyToPurge) {
            announce();
        }
        if (job.state() == JobRecord.State.IMPORTED) {
            ImportedFiles.validate(shard, db, table, progress);
        } else if (job.state() != JobRecord.State.PURGING) {
            validate(job);
        } else if (purge == null) {
            progress.note(
                    "an earlier purge was interrupted; `archive --purge` finishes it, and the next run copies newer rows");
        }
        long validated = Stream.of(ArchiveFile.State.VALIDATED, ArchiveFile.State.PURGING)
                .flatMap(state -> files.inState(state).stream())
                .mapToLong(file -> file.rows() - file.purgeMark())
                .sum();
        PurgeBatch.Counts outcome = PurgeBatch.Counts.NOTHING;
        if (purge != null) {
            new KeyIndexer(db, table, shard.orders(), shard.store()).run();
            try (DbConnection purging = shard.server().connect()) {
                outcome = new Purger(shard, table, job, purge, progress, purging).run();
            }
        }
        return new Result(copiedRows, copiedBytes, validated, outcome.purged(), outcome.kept(), unstorableRows);
    }

    /**
     * Starts or resumes the job. An interrupted job keeps its cutoff. A finished copy that awaits its purge gets a new
     * cutoff of now.
     */
    private JobRecord openJob() {
        JobRecord job = jobs.open().orElse(null);
        boolean changed = job != null && !job.archiveWhen().equals(settings.archiveWhen());
        if (job != null && (changed || (job.state() == JobRecord.State.PURGING && nextFileIsDamaged()))) {
            progress.note((changed ? "archive_when has changed" : "a file that awaits the purge is damaged or missing")
                    + "; giving up that job, and copying its rows again");
            JobCloser.abandon(shard, table, job, progress);
            job = null;
        }
        if (job == null) {
            jobs.start(settings.archiveWhen(), JobRecord.Cutoff.now(db));
        } else if (job.state() == JobRecord.State.VALIDATED) {
            JobRecord finished = job;
            db.inTransaction(() -> {
                files.moveAll(ArchiveFile.State.VALIDATED, ArchiveFile.State.COPIED);
                jobs.extend(finished, JobRecord.Cutoff.now(db));
            });
        } else if (job.state() != JobRecord.State.IMPORTED) {
            progress.note("resuming the job of " + job.startedAt() + " UTC");
        }
        return jobs.open().orElseThrow();
    }

    private boolean nextFileIsDamaged() {
        try {
            files.inState(ArchiveFile.State.PURGING).stream()
                    .findFirst()
                    .ifPresent(file -> StoredFile.verify(shard.store(), table, file));
            return false;
        } catch (DamagedFileException e) {
            return true;
        }
    }

    /** Tells gateways of the table early, during the copy, so that its first purge need not wait for them. */
    private void announce() {
        if (!announced) {
            new TableCatalog(db, shard.name()).announce(table, true);
            announced = true;
        }
    }

    private void copy(JobRecord job, boolean toPurge) {
        long copiedBefore = files.inState(ArchiveFile.State.COPIED).stream()
                .mapToLong(ArchiveFile::rows)
                .sum();
        progress.phase("copy", Math.max(0, InnoDbSize.of(db, table.name()).rows() - copiedBefore));
        try (DbConnection reading = shard.server().connect()) {
            Copier copier = new Copier(
                    shard,
                    table,
                    settings,
                    job,
                    new SourceTable(reading, table.layout(), job.cutoff()),
                    files.nextId());
            copier.copy(job.coveredKey(), job.checkpointKey(), List.of(), new Copier.Checkpoints() {
                @Override
                public void written(ArchiveFile file) {
                    db.inTransaction(() -> {
                        files.add(file);
                        jobs.checkpoint(job, file.lastKey(), file.lastKey());
                    });
                    count(file);
                }

                @Override
                public void idle(List<Object> covered, List<Object> read) {
                    jobs.checkpoint(job, covered, read);
                }

                @Override
                public void found() {
                    if (toPurge) {
                        announce();
                    }
                }

                @Override
                public void scanned(int rows) {
                    progress.advance(rows);
                }
            });
            unstorableRows = copier.unstorableRows();
        }
        jobs.setState(job, JobRecord.State.VALIDATING);
        progress.end();
    }

    private void count(ArchiveFile file) {
        copiedRows += file.rows();
        copiedBytes += file.bytes();
    }

    private void validate(JobRecord job) {
        List<ArchiveFile> unproven = files.inState(ArchiveFile.State.COPIED);
        progress.phase(
                "validate", unproven.stream().mapToLong(ArchiveFile::rows).sum());
        try (DbConnection reading = shard.server().connect()) {
            SourceTable source = new SourceTable(reading, table.layout(), job.cutoff());
            Validator validator = new Validator(shard, table, source, settings.archiveWhen(), Filter.all());
            for (ArchiveFile file : unproven) {
                String problem;
                try {
                    problem = validator.digestsAgree(file) ? null : "no longer matches MySQL";
                } catch (DamagedFileException e) {
                    problem = "is damaged or missing";
                }
                if (problem == null) {
                    files.setState(file, ArchiveFile.State.VALIDATED);
                } else {
                    progress.note(file.name() + " " + problem + "; copying its rows again");
                    replace(job, file, source);
                }
                progress.advance(file.rows());
            }
        }
        progress.end();
        Manifest.checkpoint(shard.store(), db, table, shard.owner());
        jobs.setState(job, JobRecord.State.VALIDATED);
    }

    /**
     * The new files are read back and checked against the rows just read, not against MySQL once more: a busy table
     * might never hold still, and the purge compares each row anyway.
     */
    private void replace(JobRecord job, ArchiveFile old, SourceTable source) {
        List<ArchiveFile> fresh = new ArrayList<>();
        new Copier(shard, table, settings, job, source, files.nextId())
                .copy(old.afterKey(), old.afterKey(), old.lastKey(), fresh::add);
        fresh.forEach(file -> StoredFile.verify(shard.store(), table, file));
        List<Object> end =
                fresh.isEmpty() ? old.afterKey() : fresh.get(fresh.size() - 1).lastKey();
        db.inTransaction(() -> {
            files.setState(old, ArchiveFile.State.ABANDONED);
            files.relink(old, end);
            jobs.relink(job, old, end);
            for (ArchiveFile file : fresh) {
                files.add(file);
                files.setState(file, ArchiveFile.State.VALIDATED);
            }
        });
        fresh.forEach(this::count);
    }
}
