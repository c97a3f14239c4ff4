package io.coldgate.jobs.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.compare.StageCounts;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.ConditionCompiler;
import io.coldgate.jobs.shuffle.Shuffle;
import io.coldgate.jobs.snapshot.ImportCatalog;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares one table's archive, as it is at one moment, with an export. MySQL is asked for the catalog, and for no row. */
public final class ExportValidator {
    /**
     * A table that was found clean by a run that has not ended yet.
     *
     * @param subject a digest of what was compared
     * @param at seconds since 1970
     */
    public record Checkpoint(
            @JsonProperty("subject") long subject,
            @JsonProperty("at") long at,
            @JsonProperty("storedRows") long storedRows) {}

    private record Snapshot(
            List<ArchiveFile> files,
            GuardRow guard,
            Map<Integer, RowIdSet> dead,
            JobRecord.Cutoff cutoff,
            boolean purgedBefore) {}

    private final Shard shard;
    private final ArchivedTable table;
    private final String archiveWhen;
    private final SnapshotExport export;
    private final List<SnapshotExport.Part> parts;
    private final Snapshot archive;
    private final Filter condition;

    /** @param configured the table's {@code archive_when}. The catalog's copy is never run. */
    public ExportValidator(
            Shard shard,
            ArchivedTable catalogued,
            @Nullable String configured,
            SnapshotExport export,
            ConditionCompiler conditions) {
        if (configured == null) {
            throw new ConfigurationException(
                    catalogued.name() + " has no archive_when to choose the export's rows by; put it under `tables`");
        }
        Ownership.requireInStore(shard, catalogued);
        this.shard = shard;
        this.archiveWhen = configured;
        this.export = export;
        try (DbConnection db = shard.server().connect()) {
            this.table = new TableChanges(shard, db, () -> {}).asItStands(catalogued);
            this.archive = db.transaction(() -> snapshot(db));
        }
        this.parts = export.partsOf(table.layout());
        this.condition = conditions.filter(shard, table.layout(), configured, archive.cutoff());
    }

    private Snapshot snapshot(DbConnection db) {
        GuardCatalog guard = new GuardCatalog(db, table);
        FileCatalog files = new FileCatalog(db, table);
        Map<Integer, RowIdSet.Builder> dead = new HashMap<>();
        files.forEachAmong(
                guard.tombstones(),
                (fileId, rowId) -> dead.computeIfAbsent(fileId, unused -> new RowIdSet.Builder())
                        .add(rowId));
        return new Snapshot(
                files.all().stream()
                        .filter(file -> file.inUse() && file.state() != ArchiveFile.State.ADMITTING)
                        .toList(),
                guard.read(),
                dead.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey, rows -> rows.getValue().build())),
                cutoff(db),
                ExportAge.firstPurge(db, table)
                        .filter(export.snapshot()::isAfter)
                        .isPresent());
    }

    /** That of this export's last import, or else of the last copy. */
    private JobRecord.Cutoff cutoff(DbConnection db) {
        return Stream.concat(
                        new JobCatalog(db, table)
                                .all().stream()
                                        .filter(job -> job.state() != JobRecord.State.ABANDONED
                                                && job.archiveWhen().equals(archiveWhen))
                                        .map(JobRecord::cutoff),
                        new ImportCatalog(db, table)
                                .rounds().values().stream()
                                        .filter(round -> round.export().equals(export.id())
                                                && round.archiveWhen().equals(archiveWhen))
                                        .map(ImportCatalog.Header::cutoff))
                .reduce((earlier, later) -> later)
                .orElseGet(() -> JobRecord.Cutoff.now(db));
    }

    /**
     * Reports the differences within the scope.
     *
     * @param mostListed Enters the files in the catalog as a copy that awaits its purge.
     */
    public StageCounts compare(
            Shuffle engine, Filter scope, long mostListed, Progress progress, Consumer<Difference> report) {
        if (archive.purgedBefore()) {
            progress.note(
                    "rows that were purged before the snapshot are in no export of it, and are reported as extra");
        }
        List<ArchiveFile> files =
                archive.files().stream().filter(scope::mayMatch).toList();
        // Each row is read on both sides, and then joined.
        progress.phase(
                "validate", 3 * files.stream().mapToLong(ArchiveFile::rows).sum());
        StageCounts counts = new ExportStages(
                        engine,
                        new StageContext(shard, table, export.store(), condition, scope),
                        export.location(),
                        progress)
                .compare(parts, files, archive.guard().purgedTo(), archive.dead(), mostListed, report);
        progress.end();
        return counts;
    }

    /** What an interrupted run left, if neither the export nor the archive has changed since. */
    public Optional<Checkpoint> checkpoint() {
        String key = checkpointKey();
        return Optional.ofNullable(shard.store().get(key))
                .filter(json -> json.length > 0)
                .map(json -> Json.read(
                        json, new TypeReference<Checkpoint>() {}, shard.store().locate(key)))
                .filter(checkpoint -> checkpoint.subject() == subject());
    }

    public void saveCheckpoint(long storedRows) {
        shard.store()
                .put(
                        checkpointKey(),
                        Json.bytes(new Checkpoint(subject(), Instant.now().getEpochSecond(), storedRows)));
    }

    /** A checkpoint is dropped by emptying this object, which needs no right to delete. */
    public String checkpointKey() {
        return shard.folder(table.name().schema()) + "against-"
                + Long.toHexString(RowHasher.hashBytes(table.name().name().getBytes(UTF_8))) + ".json";
    }

    private long subject() {
        Map<String, Long> stored = TableFolder.list(shard.store(), table).sizes();
        return RowHasher.hashBytes(Json.bytes(List.of(
                export.id(),
                export.location().toString(),
                parts,
                archiveWhen,
                archive.cutoff().epochMicros(),
                archive.guard().epoch(),
                archive.files().stream()
                        .map(file -> file.name() + " " + stored.get(file.name()))
                        .toList())));
    }
}
