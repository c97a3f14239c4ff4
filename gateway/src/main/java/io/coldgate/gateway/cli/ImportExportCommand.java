package io.coldgate.gateway.cli;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.condition.ExportConditionCompiler;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.admission.Admission;
import io.coldgate.jobs.export.ExportImporter;
import io.coldgate.jobs.shuffle.Shuffle;
import io.coldgate.jobs.snapshot.ExportSchema;
import io.coldgate.jobs.snapshot.SnapshotExport;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate import-export}. */
@CommandLine.Command(
        name = "import-export",
        description =
                "Copy the rows that match archive_when from an RDS snapshot export, without reading them from MySQL.",
        footer = {"%nExample:", "  coldgate import-export s3://exports/monday app.action_log"})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ImportExportCommand extends ShardsCommand {
    @CommandLine.Parameters(
            index = "0",
            paramLabel = "URI",
            description =
                    "A folder, s3://bucket/prefix, or a name under `exports`. {shard} in it stands for each shard's name.")
    String address;

    @CommandLine.Parameters(index = "1..*", paramLabel = "TABLE", description = "As schema.table (default: all).")
    List<String> names = new ArrayList<>();

    @CommandLine.Option(
            names = "--already-deleted",
            description = "The rows were removed from MySQL on purpose: serve them at once.")
    boolean alreadyDeleted;

    @CommandLine.Option(
            names = "--again",
            description = "With --already-deleted, let rows that were deleted since an earlier import come back.")
    boolean again;

    @CommandLine.Option(
            names = "--acknowledge",
            paramLabel = "TYPE",
            split = ",",
            description = "With --already-deleted, accept types whose export is unverified: ${COMPLETION-CANDIDATES}.")
    List<ExportSchema.Unverified> acknowledged = new ArrayList<>();

    @CommandLine.Option(names = "--trust-shard", description = "Import even if the export seems to be another shard's.")
    boolean trustShard;

    @CommandLine.Option(
            names = "--round-mb",
            paramLabel = "MB",
            description = "Sort this much of the export at a time (default: 1024; on Flink 65536).")
    @Nullable
    Integer roundMegabytes;

    @CommandLine.Mixin
    EngineOptions engine = new EngineOptions();

    @Override
    List<String> names() {
        return names;
    }

    @Override
    long heapBytesPerShard() {
        return alreadyDeleted ? super.heapBytesPerShard() : engine.heapBytesPerShard();
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        if (roundMegabytes != null && roundMegabytes < 1) {
            throw new ConfigurationException("--round-mb is " + roundMegabytes + "; give 1 or more");
        }
        if (again && !alreadyDeleted) {
            throw new ConfigurationException("--again goes with --already-deleted; add that, or leave it out");
        }
        List<TableSettings> tables = configured(configuration);
        Shuffle shuffle = engine.open();
        ExportImporter.Origin origin = !severalShards()
                ? ExportImporter.Origin.ONLY_SHARD
                : trustShard ? ExportImporter.Origin.TRUSTED : ExportImporter.Origin.CHECKED;
        try (SnapshotExport export = EngineOptions.exports(
                        configuration, address, chosenShards(configuration).size())
                .open(shard.name())) {
            return each(tables, table -> {
                TableLayout layout = unlessBlocked(shard, table, alreadyDeleted);
                if (layout == null) {
                    return Main.FAILED;
                }
                ExportImporter.Request request = new ExportImporter.Request(
                        export,
                        table,
                        alreadyDeleted,
                        again,
                        Set.copyOf(acknowledged),
                        origin,
                        new ExportConditionCompiler(),
                        shuffle,
                        roundMegabytes == null ? shuffle.roundBytes() : (long) roundMegabytes << 20);
                return report(
                        shard,
                        table.name(),
                        job(
                                configuration,
                                shard,
                                table.name(),
                                context -> ExportImporter.run(context, layout, request)));
            });
        }
    }

    private int report(Shard shard, TableName table, ExportImporter.Result result) {
        String label = label(shard, table);
        Admission.RowCounts outcome = result.admitted();
        long rows = alreadyDeleted
                ? outcome.admitted()
                : result.files().stream().mapToLong(ArchiveFile::rows).sum();
        long bytes = result.files().stream().mapToLong(ArchiveFile::bytes).sum();
        result(shard, table)
                .put("parts_read", result.partsRead())
                .put("parts_read_before", result.partsKnown())
                .put("imported_rows", rows)
                .put("files", result.files().size())
                .put("bytes", bytes)
                .put("unstorable_rows", result.unfitRows())
                .put("kept_rows", outcome.kept())
                .put("conflicting_rows", outcome.conflicting())
                .put("orphaned_rows", outcome.orphaned());
        out().println(label + ": read " + HumanNumbers.count(result.partsRead(), "file")
                + (result.partsKnown() == 0 ? "" : " (" + HumanNumbers.count(result.partsKnown()) + " read before)")
                + ", imported " + HumanNumbers.count(rows, "row")
                + (rows == 0
                        ? ""
                        : " into " + HumanNumbers.count(result.files().size(), "file") + " ("
                                + HumanNumbers.bytes(bytes) + "); "
                                + (alreadyDeleted
                                        ? "they are served from the archive"
                                        : "`archive --purge` compares them with MySQL, and deletes them there")));
        note(
                label,
                result.unfitRows(),
                "left in MySQL, being over 16 MB or having a value that the export does not hold exactly");
        note(label, outcome.kept(), "left out, as MySQL or the archive has the key");
        note(label, outcome.conflicting(), "not imported, as another row has the same value in a unique key");
        note(label, outcome.orphaned(), "not imported, as a foreign key finds no parent");
        return outcome.conflicting() + outcome.orphaned() > 0 ? Main.FAILED : 0;
    }

    private void note(String label, long rows, String fate) {
        if (rows > 0) {
            out().println(label + ": " + HumanNumbers.count(rows, "row") + " " + fate);
        }
    }
}
