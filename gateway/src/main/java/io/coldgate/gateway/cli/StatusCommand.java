package io.coldgate.gateway.cli;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.TableStatus;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableHold;
import io.coldgate.storage.table.TableName;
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
        List<TableName> chosen = known(configuration, shard);
        List<ArchivedTable> tables = shard.tables().stream()
                .filter(table -> chosen.contains(table.name()))
                .toList();
        List<String> holds = new ArrayList<>();
        chosen.stream()
                .filter(table -> TableHold.exists(shard, table))
                .forEach(table -> holds.add(label(shard, table) + ": held in MySQL: the whole table"));
        for (ArchivedTable table : tables) {
            TableStatus status = shard.server().call(db -> TableStatus.read(db, table));
            if (status.holds().rows() > 0) {
                holds.add(label(shard, table.name()) + ": held in MySQL: "
                        + Figures.count(status.holds().rows(), "restored row"));
            }
            status.holds()
                    .tenants()
                    .forEach(tenant -> holds.add(label(shard, table.name()) + ": held in MySQL: tenant " + tenant));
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
                .filter(settings -> chosen.contains(settings.name())
                        && tables.stream().noneMatch(table -> table.name().equals(settings.name())))
                .forEach(settings -> rows.add(List.of(label(shard, settings.name()), "all", "-", "-", "-", "none")));
        Figures.table(out(), "", rows);
        holds.forEach(out()::println);
        if (!holds.isEmpty()) {
            out().println("`coldgate release` lets held rows be archived again");
        }
        return 0;
    }
}
