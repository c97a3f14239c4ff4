package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.table.TableLayout;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.archive.ArchiveJob;
import picocli.CommandLine;

/** {@code coldgate archive}. */
@CommandLine.Command(
        name = "archive",
        description = "Copy the rows that match archive_when to the archive, and validate the copy.",
        footer = {"%nExamples:", "  coldgate archive", "  coldgate archive app.action_log --purge"})
final class ArchiveCommand extends TablesCommand {
    @CommandLine.Option(names = "--purge", description = "Then delete the validated rows from MySQL.")
    boolean purge;

    @Override
    int run(Configuration configuration, Shard shard) {
        return each(configured(configuration), table -> {
            String label = label(shard, table.name());
            TableLayout layout = unlessBlocked(shard, table, purge);
            if (layout == null) {
                return Main.FAILED;
            }
            try (ConsoleProgress progress = new ConsoleProgress(err(), label)) {
                ArchiveJob.Result result = recordingSizes(
                        shard,
                        table.name(),
                        () -> ArchiveJob.run(shard, table, layout, purge ? configuration.purge() : null, progress));
                print(label, result);
                result(shard, table.name())
                        .put("copied_rows", result.copiedRows())
                        .put("copied_bytes", result.copiedBytes())
                        .put("validated_rows", result.validatedRows())
                        .put("purged_rows", result.purgedRows())
                        .put("kept_rows", result.keptRows())
                        .put("unstorable_rows", result.unstorableRows());
            }
            return 0;
        });
    }

    private void print(String table, ArchiveJob.Result result) {
        out().println(table + ": copied " + HumanNumbers.count(result.copiedRows(), "row") + " ("
                + HumanNumbers.bytes(result.copiedBytes()) + "), validated "
                + HumanNumbers.count(result.validatedRows())
                + (purge
                        ? ", purged " + HumanNumbers.count(result.purgedRows())
                        : "; `archive --purge` deletes them from MySQL"));
        if (result.keptRows() > 0) {
            out().println(table + ": " + HumanNumbers.count(result.keptRows(), "row")
                    + " not purged, having changed or gone since the copy, or repeating a key; MySQL's version stands");
        }
        if (result.unstorableRows() > 0) {
            out().println(table + ": left in MySQL: " + unstorable(result.unstorableRows()));
        }
    }

    static String unstorable(long rows) {
        return HumanNumbers.count(rows, "row") + " over 16 MB, or with JSON that does not survive as text";
    }
}
