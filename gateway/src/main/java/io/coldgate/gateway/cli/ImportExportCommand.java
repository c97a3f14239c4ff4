package io.coldgate.gateway.cli;

import io.coldgate.execution.condition.ExactConditions;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.ConfigurationException;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.export.Export;
import io.coldgate.storage.export.ExportSchema;
import io.coldgate.storage.job.Admission;
import io.coldgate.storage.job.ExportImport;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.shuffle.Shuffle;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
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
        ExportImport.Origin origin = !severalShards()
                ? ExportImport.Origin.ONLY_SHARD
                : trustShard ? ExportImport.Origin.TRUSTED : ExportImport.Origin.CHECKED;
        try (Export export = EngineOptions.exports(
                        configuration, address, chosenShards(configuration).size())
                .open(shard.name())) {
            return each(tables, table -> {
                TableLayout layout = unlessBlocked(shard, table, alreadyDeleted);
                if (layout == null) {
                    return Main.FAILED;
                }
                ExportImport.Request request = new ExportImport.Request(
                        export,
                        table,
                        alreadyDeleted,
                        again,
                        Set.copyOf(acknowledged),
                        origin,
                        new ExactConditions(),
                        shuffle,
                        roundMegabytes == null ? shuffle.roundBytes() : (long) roundMegabytes << 20);
                return report(
                        shard,
                        table.name(),
                        job(configuration, shard, table.name(), context -> ExportImport.run(context, layout, request)));
            });
        }
    }

    private int report(Shard shard, TableName table, ExportImport.Result result) {
        String label = label(shard, table);
        Admission.Outcome outcome = result.admitted();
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
        out().println(label + ": read " + Figures.count(result.partsRead(), "file")
                + (result.partsKnown() == 0 ? "" : " (" + Figures.count(result.partsKnown()) + " read before)")
                + ", imported " + Figures.count(rows, "row")
                + (rows == 0
                        ? ""
                        : " into " + Figures.count(result.files().size(), "file") + " ("
                                + Figures.bytes(bytes) + "); "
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
            out().println(label + ": " + Figures.count(rows, "row") + " " + fate);
        }
    }
}
