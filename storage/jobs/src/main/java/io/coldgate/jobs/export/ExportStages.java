package io.coldgate.jobs.export;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.rowid.Bitmaps;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.compare.StageCounts;
import io.coldgate.jobs.compare.StageResult;
import io.coldgate.jobs.compare.WorkerMessages;
import io.coldgate.jobs.shuffle.Shuffle;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Runs the stages of one table and one export on an engine. */
public record ExportStages(Shuffle engine, StageContext place, StoreLocation export, Progress progress) {
    /** Writes the matching rows of some of the export's files. */
    public List<ArchiveFile> write(List<SnapshotExport.Part> parts, boolean onlyCopy, int fileRows, StageCounts total) {
        List<ArchiveFile> files = new ArrayList<>();
        StageCounts counts = run(new StageSettings(StageSettings.Kind.IMPORT, onlyCopy, fileRows, 0), parts, result -> {
            total.add(result.count(), result.amount());
            Optional.ofNullable(result.file()).ifPresent(files::add);
            progress.advance(result.count() == StageResult.Count.READ ? result.amount() : 0);
        });
        if (counts.of(StageResult.Count.WRITTEN) != counts.of(StageResult.Count.TAKEN)) {
            throw new ColdgateException("the import of " + place.table().name() + " read "
                    + counts.of(StageResult.Count.TAKEN) + " matching rows but wrote "
                    + counts.of(StageResult.Count.WRITTEN)
                    + ", and was not used; please report this");
        }
        return files;
    }

    /** A key that these files hold more than once, if there is any. */
    public Optional<String> repeatedKey(List<ArchiveFile> files) {
        List<String> keys = new ArrayList<>();
        run(
                new StageSettings(StageSettings.Kind.KEYS, false, 0, 0),
                files.stream().map(ExportStages::withoutRanges).toList(),
                result -> {
                    Optional.ofNullable(result.difference())
                            .map(Difference::key)
                            .ifPresent(keys::add);
                    progress.advance(result.count() == StageResult.Count.JOINED ? result.amount() : 0);
                });
        return keys.stream().findFirst();
    }

    /**
     * Compares the export's files with the archive's.
     *
     * @param dead the tombstones of each file, by its id
     */
    public StageCounts compare(
            List<SnapshotExport.Part> parts,
            List<ArchiveFile> files,
            long purgedTo,
            Map<Integer, RowIdSet> dead,
            long mostListed,
            Consumer<Difference> report) {
        Map<String, String> names =
                files.stream().collect(Collectors.toMap(file -> Integer.toString(file.id()), ArchiveFile::name));
        List<JoinStage.Input> inputs = new ArrayList<>();
        for (ArchiveFile file : files) {
            RowIdSet buried = dead.getOrDefault(file.id(), RowIdSet.EMPTY);
            inputs.add(new JoinStage.Input(
                    null,
                    withoutRanges(file),
                    file.rowsBelow(purgedTo),
                    buried.files().stream()
                            .collect(Collectors.toMap(
                                    first -> first, first -> Bitmaps.encode(buried.positionsIn(first))))));
        }
        parts.forEach(part -> inputs.add(new JoinStage.Input(part, null, 0, Map.of())));
        return run(new StageSettings(StageSettings.Kind.VALIDATE, false, 0, mostListed), inputs, result -> {
            Difference found = result.difference();
            if (found != null) {
                report.accept(new Difference(
                        found.problem(),
                        found.tenant(),
                        found.key(),
                        found.sourceHash(),
                        found.archiveHash(),
                        names.getOrDefault(found.file(), found.file())));
            }
            progress.advance(
                    switch (result.count()) {
                        case READ, STORED, JOINED -> result.amount();
                        default -> 0;
                    });
        });
    }

    /** They would be most of what is sent to the workers. */
    private static ArchiveFile withoutRanges(ArchiveFile file) {
        return file.storedAs(
                file.name(), file.rows(), file.bytes(), file.hashSum(), file.contentHash(), file.index(), Map.of());
    }

    private StageCounts run(StageSettings settings, List<?> inputs, Consumer<StageResult> findings) {
        StageCounts counts = new StageCounts();
        if (!inputs.isEmpty()) {
            engine.run(
                    settings.stage(place),
                    ExportStagePlan.of(place, export, settings),
                    inputs.stream().map(WorkerMessages::write).toList(),
                    json -> {
                        StageResult result = WorkerMessages.read(json, StageResult.class);
                        counts.add(result.count(), result.amount());
                        findings.accept(result);
                    });
        }
        return counts;
    }
}
