package io.coldgate.gateway.cli;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.TableStatus;
import io.coldgate.storage.job.Shard;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;

/** {@code coldgate status}. */
@CommandLine.Command(name = "status", description = "Show where each table's rows are, and what its last job is doing.")
final class StatusCommand extends TablesCommand {
    @Override
    int run(Configuration configuration, Shard shard) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("table", "in MySQL (estimate)", "copied, not purged", "archived", "files", "last job"));
        List<ArchivedTable> tables = archived(shard);
        for (ArchivedTable table : tables) {
            TableStatus status = shard.server().call(db -> TableStatus.read(db, table));
            rows.add(List.of(
                    label(shard, table.name()),
                    Figures.count(status.hotRows(), "row") + ", " + Figures.bytes(status.hotBytes()),
                    Figures.count(status.copiedRows(), "row"),
                    Figures.count(status.archivedRows(), "row"),
                    status.liveFiles().size() + ", " + Figures.bytes(status.archiveBytes()),
                    status.lastJob()
                            .map(job -> job.state().name().toLowerCase(Locale.ROOT) + " at " + job.updatedAt() + " UTC"
                                    + (job.paused() == null ? "" : "; paused: " + job.paused()))
                            .orElse("none")));
        }
        configuration.tables().stream()
                .filter(settings -> names.isEmpty()
                        && tables.stream().noneMatch(table -> table.name().equals(settings.name())))
                .forEach(settings -> rows.add(List.of(label(shard, settings.name()), "all", "-", "-", "-", "none")));
        Figures.table(out(), "", rows);
        return 0;
    }
}
