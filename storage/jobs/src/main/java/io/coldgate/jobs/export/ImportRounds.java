package io.coldgate.jobs.export;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.JobCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableFolder;
import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.snapshot.ExportException;
import io.coldgate.jobs.snapshot.ImportCatalog;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The rounds in which a table has imported one export under one condition. Rounds that are no longer valid are
 * forgotten.
 */
final class ImportRounds {
    private final Shard shard;
    private final ArchivedTable table;
    private final ImportCatalog catalog;
    private final String export;
    private final NavigableMap<Integer, ImportCatalog.Header> headers = new TreeMap<>();

    /** The files that are not visible yet, by round. */
    private final NavigableMap<Integer, List<ArchiveFile>> waiting = new TreeMap<>();

    private final Set<SnapshotExport.Part> read = new HashSet<>();

    ImportRounds(
            Shard shard,
            DbConnection db,
            ArchivedTable table,
            ExportImporter.Request request,
            List<SnapshotExport.Part> parts) {
        this.shard = shard;
        this.table = table;
        this.catalog = new ImportCatalog(db, table);
        Set<Integer> abandoned = new JobCatalog(db, table)
                .all().stream()
                        .filter(job -> job.state() == JobRecord.State.ABANDONED)
                        .map(JobRecord::id)
                        .collect(Collectors.toSet());
        Map<String, Long> listed =
                parts.stream().collect(Collectors.toMap(SnapshotExport.Part::name, SnapshotExport.Part::bytes));
        Map<String, Long> stored = TableFolder.list(shard.store(), table).sizes();
        this.export = request.export().id();
        catalog.rounds().forEach((round, header) -> {
            if (!header.export().equals(request.export().id())
                    || header.alreadyDeleted() != request.alreadyDeleted()
                    || !header.archiveWhen().equals(request.settings().archiveWhen())) {
                return;
            }
            List<SnapshotExport.Part> inputs = catalog.parts(round);
            List<ArchiveFile> files = catalog.files(round);
            boolean stale = !files.isEmpty()
                    && (header.layoutVersion() != table.layoutVersion()
                            || inputs.stream().anyMatch(part -> listed.getOrDefault(part.name(), -1L) != part.bytes())
                            || files.stream().anyMatch(file -> stored.getOrDefault(file.name(), -1L) != file.bytes()));
            if (stale || abandoned.contains(header.jobId())) {
                catalog.forget(round);
                return;
            }
            inputs.stream()
                    .filter(part -> listed.getOrDefault(part.name(), part.bytes()) != part.bytes())
                    .findFirst()
                    .ifPresent(part -> {
                        throw new ExportException(request.export().store().locate(part.name())
                                + " has changed since it was imported; put it back, or export a new snapshot");
                    });
            remember(round, header, inputs, files);
        });
    }

    private void remember(
            int round, ImportCatalog.Header header, List<SnapshotExport.Part> parts, List<ArchiveFile> files) {
        headers.put(round, header);
        read.addAll(parts);
        if (!files.isEmpty()) {
            waiting.put(round, files);
        }
    }

    void add(ImportCatalog.Header header, List<SnapshotExport.Part> parts, List<ArchiveFile> files) {
        remember(catalog.add(header, parts, files), header, parts, files);
    }

    /** The first run's, which every later one keeps to. */
    Optional<JobRecord.Cutoff> cutoff() {
        return headers.values().stream().findFirst().map(ImportCatalog.Header::cutoff);
    }

    boolean hasRead(SnapshotExport.Part part) {
        return read.contains(part);
    }

    Set<Integer> numbers() {
        return headers.keySet();
    }

    boolean feeds(JobRecord job) {
        return headers.values().stream().anyMatch(header -> header.jobId() == job.id());
    }

    long unfitRows() {
        return headers.values().stream()
                .mapToLong(ImportCatalog.Header::unfitRows)
                .sum();
    }

    List<ArchiveFile> waitingFiles() {
        return waiting.values().stream().flatMap(List::stream).toList();
    }

    /** Part of the transaction that gives the waiting files to the job. */
    void handOver(JobRecord job) {
        waiting.keySet().forEach(round -> catalog.handOver(round, requireNonNull(headers.get(round)), job.id()));
    }

    /** A listener that takes each file off its round as it is admitted. */
    Admission.Listener admissionListener(long epochSecond) {
        Map<String, Integer> roundOf = new HashMap<>();
        waiting.forEach((round, files) -> files.forEach(file -> roundOf.put(file.name(), round)));
        return (db, file, outcome) -> new ImportCatalog(db, table)
                .admitted(requireNonNull(roundOf.get(file.name())), export, file, epochSecond);
    }

    /** Forgets the round of a file that turned out damaged, so that the next run writes it again. */
    void forgetDamaged(DamagedFileException damage) {
        waiting.forEach((round, files) -> {
            if (files.stream()
                    .anyMatch(file -> String.valueOf(damage.getMessage())
                            .contains(shard.store().locate(table.key(file.name()))))) {
                catalog.forget(round);
                throw new ColdgateException(
                        "a file that the import of " + table.name()
                                + " wrote is damaged or missing; run the command again to write it anew",
                        damage);
            }
        });
    }
}
