package io.coldgate.gateway.cli;

import static java.util.Objects.requireNonNull;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.job.ArchiveJob;
import io.coldgate.storage.job.Blocker;
import io.coldgate.storage.job.Preflight;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.table.TableLayout;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate archive}. */
@CommandLine.Command(
        name = "archive",
        description = "Copy the rows that match archive_when to the archive, and validate the copy.")
final class ArchiveCommand extends TablesCommand {
    @CommandLine.Option(names = "--purge", description = "Then delete the validated rows from MySQL.")
    boolean purge;

    @Override
    int run(Configuration configuration, Shard shard) {
        return each(configured(configuration), table -> {
            String label = label(shard, table.name());
            TableLayout layout = unlessBlocked(shard, table, purge, label, err());
            if (layout == null) {
                return Main.FAILED;
            }
            try (ConsoleProgress progress = new ConsoleProgress(err(), label)) {
                print(label, ArchiveJob.run(shard, table, layout, purge ? configuration.purge() : null, progress));
            }
            return 0;
        });
    }

    /** The table's layout, or null once what blocks it has been printed. */
    static @Nullable TableLayout unlessBlocked(
            Shard shard, TableSettings table, boolean purge, String label, PrintWriter err) {
        Preflight preflight = Preflight.run(shard, table);
        List<Blocker> blockers = Stream.concat(
                        preflight.blockers().stream(), purge ? preflight.purgeBlockers().stream() : Stream.empty())
                .toList();
        blockers.forEach(blocker -> err.println("coldgate: " + label + " is blocked: " + blocker));
        return blockers.isEmpty() ? requireNonNull(preflight.layout()) : null;
    }

    private void print(String table, ArchiveJob.Result result) {
        out().println(table + ": copied " + Figures.count(result.copiedRows(), "row") + " ("
                + Figures.bytes(result.copiedBytes()) + "), validated " + Figures.count(result.validatedRows())
                + (purge
                        ? ", purged " + Figures.count(result.purgedRows())
                        : "; `archive --purge` deletes them from MySQL"));
        if (result.keptRows() > 0) {
            out().println(table + ": " + Figures.count(result.keptRows(), "row")
                    + " not purged, having changed or gone since the copy, or repeating a key; MySQL's version stands");
        }
        if (result.unstorableRows() > 0) {
            out().println(table + ": left in MySQL: " + unstorable(result.unstorableRows()));
        }
    }

    static String unstorable(long rows) {
        return Figures.count(rows, "row") + " over 16 MB, or with JSON that does not survive as text";
    }
}
