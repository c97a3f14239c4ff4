package io.coldgate.jobs.export;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.compare.StageCounts;
import io.coldgate.jobs.compare.StageResult;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.lifecycle.ArchiveRegistrar;
import io.coldgate.jobs.lifecycle.JobCloser;
import io.coldgate.jobs.lifecycle.TableHold;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.ConditionCompiler;
import io.coldgate.jobs.shuffle.Shuffle;
import io.coldgate.jobs.snapshot.ExportException;
import io.coldgate.jobs.snapshot.ExportFile;
import io.coldgate.jobs.snapshot.ExportSchema;
import io.coldgate.jobs.snapshot.ImportCatalog;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Imports one table's matching rows from a snapshot export into the archive. The export is sorted a round at a time,
 * and no file becomes visible until every round is written and no key has turned up twice. The job can be killed
 * anywhere and run again.
 */
public final class ExportImporter {
    /** How far to believe that an export is this shard's. */
    public enum Origin {
        /** There is no other. */
        ONLY_SHARD,
        CHECKED,
        TRUSTED
    }

    /**
     * What the operator asked for.
     *
     * @param alreadyDeleted whether MySQL no longer has the rows, so that they are served at once
     * @param again whether rows that were deleted since an earlier such import may come back
     * @param roundBytes how much of the export is sorted together
     */
    public record Request(
            SnapshotExport export,
            TableSettings settings,
            boolean alreadyDeleted,
            boolean again,
            Set<ExportSchema.Unverified> acknowledged,
            Origin origin,
            ConditionCompiler conditions,
            Shuffle engine,
            long roundBytes) {}

    /**
     * What a run did.
     *
     * @param partsKnown files of the export that an earlier run had read
     * @param files those that now await the purge, or are served
     * @param unfitRows left in MySQL, by this run or an earlier one
     */
    public record Result(
            int partsRead, int partsKnown, List<ArchiveFile> files, long unfitRows, Admission.RowCounts admitted) {}

    private final JobContext context;
    private final Shard shard;
    private final Request request;
    private final DbConnection db;
    private final ArchivedTable table;
    private final ImportRounds rounds;
    private final JobRecord.Cutoff cutoff;
    private final ExportStages stages;

    private ExportImporter(
            JobContext context,
            Request request,
            DbConnection db,
            ArchivedTable table,
            ImportRounds rounds,
            JobRecord.Cutoff cutoff,
            Filter condition) {
        this.context = context;
        this.shard = context.shard();
        this.request = request;
        this.db = db;
        this.table = table;
        this.rounds = rounds;
        this.cutoff = cutoff;
        this.stages = new ExportStages(
                request.engine(),
                new StageContext(shard, table, request.export().store(), condition, Filter.all()),
                request.export().location(),
                context.progress());
    }

    /** Takes a layout from a {@link Preflight} that found no blocker. A refused export leaves no catalog behind. */
    public static Result run(JobContext context, TableLayout wanted, Request request) {
        Shard shard = context.shard();
        List<SnapshotExport.Part> parts = request.export().partsOf(wanted);
        if (request.alreadyDeleted()) {
            ExportSchema.requireAcknowledged(wanted, withZeroDates(shard, wanted), request.acknowledged());
        }
        try (DbConnection db = shard.server().connect();
                Admission admission = request.alreadyDeleted() ? Admission.open(context, wanted) : null) {
            ArchivedTable known = admission == null
                    ? lock(context, db, wanted)
                    : admission.catalogued().orElse(null);
            // The connection may be idle for as long as a round takes.
            db.update("SET wait_timeout = 2147483");
            Optional<String> obstacle = admission != null
                    ? admission.obstacle()
                    : Optional.of("it was restored, and stays in MySQL until `coldgate release`")
                            .filter(unused -> TableHold.exists(shard, wanted.name()));
            if (obstacle.isPresent()) {
                throw new ColdgateException("no export can be imported into " + wanted.name() + ": " + obstacle.get());
            }
            ImportRounds rounds = known == null ? null : new ImportRounds(context.shard(), db, known, request, parts);
            List<SnapshotExport.Part> fresh = rounds == null
                    ? parts
                    : parts.stream().filter(Predicate.not(rounds::hasRead)).toList();
            if (rounds != null && fresh.isEmpty() && rounds.waitingFiles().isEmpty()) {
                return new Result(0, parts.size(), List.of(), rounds.unfitRows(), Admission.RowCounts.NOTHING);
            }
            TableLayout layout = known == null ? wanted : known.layout();
            JobRecord.Cutoff cutoff =
                    Optional.ofNullable(rounds).flatMap(ImportRounds::cutoff).orElseGet(() -> JobRecord.Cutoff.now(db));
            Filter condition = request.conditions()
                    .filter(shard, layout, request.settings().archiveWhen(), cutoff);
            requireAcceptable(shard, db, known, layout, request, fresh.size() == parts.size() ? parts : List.of());
            ReimportCheck served = admission == null
                    ? null
                    : new ReimportCheck(
                            shard, db, wanted.name(), known, request, rounds == null ? Set.of() : rounds.numbers());
            ArchivedTable table = known != null
                    ? known
                    : admission != null
                            ? admission.table()
                            : ArchiveRegistrar.register(shard, db, wanted, context.progress());
            ExportImporter job = new ExportImporter(
                    context,
                    request,
                    db,
                    table,
                    rounds != null ? rounds : new ImportRounds(context.shard(), db, table, request, parts),
                    cutoff,
                    condition);
            job.write(fresh);
            Admission.RowCounts admitted = job.finish(admission, served);
            return new Result(
                    fresh.size(),
                    parts.size() - fresh.size(),
                    job.rounds.waitingFiles(),
                    job.rounds.unfitRows(),
                    admitted);
        }
    }

    /** The DATETIME columns that take NULL, and that have a zero date as their default or in a row in MySQL. */
    private static Set<Column> withZeroDates(Shard shard, TableLayout layout) {
        try (DbConnection db = shard.server().connect()) {
            Map<String, String> defaults =
                    LiveTable.read(db, layout.name()).orElseThrow().defaults();
            return layout.columns().stream()
                    .filter(column -> column.type().family() == TypeFamily.DATETIME && column.nullable())
                    .filter(column -> defaults.getOrDefault(column.name(), "").contains("0000-00-00")
                            || db.number("SELECT 1 FROM " + layout.name().sql() + " WHERE " + column.sql()
                                            + " < '0001-01-01' LIMIT 1")
                                    == 1)
                    .collect(Collectors.toSet());
        }
    }

    private static @Nullable ArchivedTable lock(JobContext context, DbConnection db, TableLayout layout) {
        TableLock.take(db, layout.name());
        return new TableCatalog(db, context.shard().name()).find(layout.name()).isEmpty()
                ? null
                : ArchiveRegistrar.register(context.shard(), db, layout, context.progress());
    }

    /** @param unseen the export's files, or none if this shard has taken some before */
    private static void requireAcceptable(
            Shard shard,
            DbConnection db,
            @Nullable ArchivedTable table,
            TableLayout layout,
            Request request,
            List<SnapshotExport.Part> unseen) {
        ExportAge.requireAfterErasure(shard, layout.name(), request.export());
        if (table != null
                && new JobCatalog(db, table)
                        .open()
                        .filter(job -> job.state() == JobRecord.State.PURGING)
                        .isPresent()) {
            throw new ColdgateException("a purge of " + table.name()
                    + " was interrupted; finish it with `coldgate archive --purge`, and run the command again");
        }
        if (table != null && request.alreadyDeleted()) {
            ExportAge.requireAfterFirstPurge(db, table, request.export());
        }
        if (request.origin() == Origin.CHECKED && !unseen.isEmpty()) {
            ExportOrigin.requireSampleInMysql(shard, layout, request.export(), unseen, !request.alreadyDeleted());
        }
        if (request.origin() != Origin.ONLY_SHARD) {
            ExportOrigin.claim(shard, request.export(), request.origin() == Origin.TRUSTED);
        }
    }

    private void write(List<SnapshotExport.Part> parts) {
        if (parts.isEmpty()) {
            return;
        }
        long bytes = parts.stream().mapToLong(SnapshotExport.Part::bytes).sum();
        SnapshotExport.Part first = parts.get(0);
        context.progress().phase("import", (long)
                ((double) new ExportFile(request.export().store(), first, table.layout()).rows()
                        * bytes
                        / first.bytes()));
        // Rounds of equal size, so that the last is not left with small files.
        long each = bytes / ((bytes - 1) / request.roundBytes() + 1);
        List<SnapshotExport.Part> round = new ArrayList<>();
        long taken = 0;
        for (int i = 0; i < parts.size(); i++) {
            round.add(parts.get(i));
            taken += parts.get(i).bytes();
            if (taken >= each || i == parts.size() - 1) {
                StageCounts counts = new StageCounts();
                List<ArchiveFile> files = stages.write(
                        round, request.alreadyDeleted(), request.settings().fileRows(), counts);
                rounds.add(
                        new ImportCatalog.Header(
                                request.export().id(),
                                request.settings().archiveWhen(),
                                request.alreadyDeleted(),
                                cutoff.epochMicros(),
                                cutoff.zone().getTotalSeconds(),
                                table.layoutVersion(),
                                counts.of(StageResult.Count.UNFIT),
                                0),
                        round,
                        files);
                round.clear();
                taken = 0;
            }
        }
        context.progress().end();
    }

    private Admission.RowCounts finish(@Nullable Admission admission, @Nullable ReimportCheck served) {
        List<ArchiveFile> files = rounds.waitingFiles();
        if (files.isEmpty()) {
            return Admission.RowCounts.NOTHING;
        }
        JobRecord open = new JobCatalog(db, table).open().filter(rounds::feeds).orElse(null);
        try {
            requireUniqueKeys(Stream.concat(
                            files.stream(),
                            new FileCatalog(db, table)
                                    .all().stream()
                                            .filter(file -> open != null && file.jobId() == open.id() && file.inUse()))
                    .toList());
            if (admission != null) {
                return requireNonNull(served).admit(admission, files, rounds::admissionListener);
            }
        } catch (DamagedFileException e) {
            rounds.forgetDamaged(e);
            throw e;
        }
        if (open == null) {
            JobCloser.abandonOpenJob(context.shard(), db, table, context.progress());
        }
        db.inTransaction(() -> enter(files));
        Manifest.checkpoint(shard.store(), db, table, shard.owner());
        return Admission.RowCounts.NOTHING;
    }

    private void requireUniqueKeys(List<ArchiveFile> files) {
        context.progress()
                .phase("check keys", files.stream().mapToLong(ArchiveFile::rows).sum());
        stages.repeatedKey(files).ifPresent(key -> {
            throw new ExportException(request.export() + " has key " + key + " of " + table.name()
                    + " more than once; remove the files that are not its own, and run the command again");
        });
        context.progress().end();
    }

    /** Makes the files a copy that awaits its purge. */
    private void enter(List<ArchiveFile> files) {
        Ownership.requireSameLayout(table, new GuardCatalog(db, table).read());
        JobCatalog jobs = new JobCatalog(db, table);
        if (jobs.open().isEmpty()) {
            jobs.start(request.settings().archiveWhen(), cutoff);
        }
        JobRecord job = jobs.open().orElseThrow();
        jobs.setState(job, JobRecord.State.IMPORTED);
        FileCatalog catalog = new FileCatalog(db, table);
        int id = catalog.nextId();
        for (ArchiveFile file : files) {
            catalog.add(file.numbered(id++, job.id(), ArchiveFile.State.COPIED));
        }
        rounds.handOver(job);
    }
}
