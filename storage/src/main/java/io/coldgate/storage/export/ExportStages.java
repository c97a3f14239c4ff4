package io.coldgate.storage.export;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.Bitmaps;
import io.coldgate.storage.catalog.RowIds;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.job.Difference;
import io.coldgate.storage.job.Progress;
import io.coldgate.storage.shuffle.Shuffle;
import io.coldgate.storage.store.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Runs the stages of one table and one export on an engine. */
public record ExportStages(Shuffle engine, Workplace place, Location export, Progress progress) {
    /** Writes the matching rows of some of the export's files. */
    public List<ArchiveFile> write(List<Export.Part> parts, boolean onlyCopy, int fileRows, Counts total) {
        List<ArchiveFile> files = new ArrayList<>();
        Counts counts = run(new StageSettings(StageSettings.Kind.IMPORT, onlyCopy, fileRows, 0), parts, finding -> {
            total.add(finding.count(), finding.amount());
            Optional.ofNullable(finding.file()).ifPresent(files::add);
            progress.advance(finding.count() == Finding.Count.READ ? finding.amount() : 0);
        });
        if (counts.of(Finding.Count.WRITTEN) != counts.of(Finding.Count.TAKEN)) {
            throw new ColdgateException("the import of " + place.table().name() + " read "
                    + counts.of(Finding.Count.TAKEN) + " matching rows but wrote " + counts.of(Finding.Count.WRITTEN)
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
                finding -> {
                    Optional.ofNullable(finding.difference())
                            .map(Difference::key)
                            .ifPresent(keys::add);
                    progress.advance(finding.count() == Finding.Count.JOINED ? finding.amount() : 0);
                });
        return keys.stream().findFirst();
    }

    /**
     * Compares the export's files with the archive's.
     *
     * @param dead the tombstones of each file, by its id
     */
    public Counts compare(
            List<Export.Part> parts,
            List<ArchiveFile> files,
            long purgedTo,
            Map<Integer, RowSet> dead,
            long mostListed,
            Consumer<Difference> report) {
        Map<String, String> names =
                files.stream().collect(Collectors.toMap(file -> Integer.toString(file.id()), ArchiveFile::name));
        List<JoinStage.Input> inputs = new ArrayList<>();
        for (ArchiveFile file : files) {
            RowSet buried = dead.getOrDefault(file.id(), RowSet.EMPTY);
            inputs.add(new JoinStage.Input(
                    null,
                    withoutRanges(file),
                    RowIds.rowsBelow(purgedTo, file),
                    buried.files().stream()
                            .collect(Collectors.toMap(
                                    first -> first, first -> Bitmaps.encode(buried.positionsIn(first))))));
        }
        parts.forEach(part -> inputs.add(new JoinStage.Input(part, null, 0, Map.of())));
        return run(new StageSettings(StageSettings.Kind.VALIDATE, false, 0, mostListed), inputs, finding -> {
            Difference found = finding.difference();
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
                    switch (finding.count()) {
                        case READ, STORED, JOINED -> finding.amount();
                        default -> 0;
                    });
        });
    }

    /** They would be most of what is sent to the workers. */
    private static ArchiveFile withoutRanges(ArchiveFile file) {
        return file.storedAs(
                file.name(), file.rows(), file.bytes(), file.hashSum(), file.contentHash(), file.index(), Map.of());
    }

    private Counts run(StageSettings settings, List<?> inputs, Consumer<Finding> findings) {
        Counts counts = new Counts();
        if (!inputs.isEmpty()) {
            engine.run(
                    settings.stage(place),
                    ExportPlan.of(place, export, settings),
                    inputs.stream().map(Messages::write).toList(),
                    json -> {
                        Finding finding = Messages.read(json, Finding.class);
                        counts.add(finding.count(), finding.amount());
                        findings.accept(finding);
                    });
        }
        return counts;
    }
}
