package io.coldgate.gateway.cli;

import static java.util.Objects.requireNonNull;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.job.ArchiveJob;
import io.coldgate.storage.job.Blocker;
import io.coldgate.storage.job.Preflight;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.table.TableLayout;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
        Map<TableSettings, TableLayout> ready = new LinkedHashMap<>();
        int status = 0;
        for (TableSettings table : configured(configuration)) {
            Preflight preflight = Preflight.run(shard, table);
            List<Blocker> blockers = Stream.concat(
                            preflight.blockers().stream(), purge ? preflight.purgeBlockers().stream() : Stream.empty())
                    .toList();
            blockers.forEach(
                    blocker -> err().println("coldgate: " + label(shard, table.name()) + " is blocked: " + blocker));
            if (blockers.isEmpty()) {
                ready.put(table, requireNonNull(preflight.layout()));
            } else {
                status = Main.FAILED;
            }
        }
        ready.forEach((table, layout) -> {
            ArchiveJob.Result result;
            try (ConsoleProgress progress = new ConsoleProgress(err(), label(shard, table.name()))) {
                result = ArchiveJob.run(shard, table, layout, purge ? configuration.purge() : null, progress);
            }
            print(label(shard, table.name()), result);
        });
        return status;
    }

    private void print(String table, ArchiveJob.Result result) {
        out().println(table + ": copied " + Figures.count(result.copiedRows(), "row") + " ("
                + Figures.bytes(result.copiedBytes()) + "), validated " + Figures.count(result.validatedRows())
                + (purge
                        ? ", purged " + Figures.count(result.purgedRows())
                        : "; `archive --purge` deletes them from MySQL"));
        if (result.keptRows() > 0) {
            out().println(table + ": " + Figures.count(result.keptRows(), "row")
                    + " changed or went after the copy; MySQL's version stands");
        }
        if (result.unstorableRows() > 0) {
            out().println(table + ": left in MySQL: " + unstorable(result.unstorableRows()));
        }
    }

    static String unstorable(long rows) {
        return Figures.count(rows, "row") + " over 16 MB, or with JSON that does not survive as text";
    }
}
