package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.TableStatus;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.gateway.text.TextTable;
import io.coldgate.jobs.lifecycle.MissingArchive;
import io.coldgate.jobs.lifecycle.TableHold;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate status}. */
@CommandLine.Command(
        name = "status",
        description = "Show where each table's rows are, and what its last job is doing.",
        footer = {"%nExamples:", "  coldgate status", "  coldgate status --shard 'eu-*' --json"})
final class StatusCommand extends TablesCommand {
    private static final List<String> HEADER =
            List.of("shard", "table", "in MySQL (estimate)", "copied, not purged", "archived", "files", "last job");

    private record Sizes(
            long hotRows, long hotBytes, long copiedRows, long archivedRows, long files, long archiveBytes) {
        Sizes plus(Sizes other) {
            return new Sizes(
                    hotRows + other.hotRows,
                    hotBytes + other.hotBytes,
                    copiedRows + other.copiedRows,
                    archivedRows + other.archivedRows,
                    files + other.files,
                    archiveBytes + other.archiveBytes);
        }

        ObjectNode fill(ObjectNode result) {
            return result.put("hot_rows", hotRows)
                    .put("hot_bytes", hotBytes)
                    .put("copied_rows", copiedRows)
                    .put("archived_rows", archivedRows)
                    .put("files", files)
                    .put("archive_bytes", archiveBytes);
        }

        List<String> row(String shard, TableName table, String last) {
            return List.of(
                    shard,
                    table.toString(),
                    HumanNumbers.count(hotRows, "row") + ", " + HumanNumbers.bytes(hotBytes),
                    HumanNumbers.count(copiedRows, "row"),
                    HumanNumbers.count(archivedRows, "row"),
                    HumanNumbers.count(files) + ", " + HumanNumbers.bytes(archiveBytes),
                    last);
        }
    }

    private record Line(TableName table, Sizes sizes, String lastJob) {}

    private record Report(List<Line> lines, List<String> holds) {}

    private final Map<String, Report> reports = new ConcurrentHashMap<>();

    @Override
    long heapBytesPerShard() {
        return 0;
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        List<TableName> chosen = known(configuration, shard);
        List<ArchivedTable> tables = shard.tables().stream()
                .filter(table -> chosen.contains(table.name()))
                .toList();
        Report report = new Report(new ArrayList<>(), new ArrayList<>());
        List<TableName> held =
                chosen.stream().filter(table -> TableHold.exists(shard, table)).toList();
        held.forEach(table -> report.holds().add(label(shard, table) + ": held in MySQL: the whole table"));
        for (ArchivedTable table : tables) {
            TableStatus status = shard.server().call(db -> TableStatus.read(db, table));
            add(report, label(shard, table.name()), status);
            fill(result(shard, table.name()), sizes(status), held.contains(table.name()), status);
        }
        for (TableSettings settings : configuration.tables()) {
            if (chosen.contains(settings.name())
                    && tables.stream().noneMatch(table -> table.name().equals(settings.name()))) {
                MissingArchive.requireAccountedFor(shard, settings.name());
                InnoDbSize size = shard.server().call(db -> InnoDbSize.of(db, settings.name()));
                Sizes sizes = new Sizes(size.rows(), size.bytes(), 0, 0, 0, 0);
                report.lines().add(new Line(settings.name(), sizes, "none"));
                fill(result(shard, settings.name()), sizes, held.contains(settings.name()), null);
            }
        }
        reports.put(shard.name(), report);
        return 0;
    }

    private static Sizes sizes(TableStatus status) {
        return new Sizes(
                status.hotRows(),
                status.hotBytes(),
                status.copiedRows(),
                status.archivedRows(),
                status.liveFiles().size(),
                status.archiveBytes());
    }

    /** @param status null for a table that has no archive */
    private static void fill(ObjectNode result, Sizes sizes, boolean held, @Nullable TableStatus status) {
        sizes.fill(result)
                .put("held", held)
                .put("held_rows", status == null ? 0 : status.holds().rows())
                .putNull("last_job");
        ArrayNode tenants = result.putArray("held_tenants");
        if (status != null) {
            status.holds().tenants().forEach(tenants::add);
            status.lastJob()
                    .ifPresent(job -> result.putObject("last_job")
                            .put("state", job.state().name().toLowerCase(Locale.ROOT))
                            .put("paused", job.paused())
                            .put("purged_rows", job.purgedRows())
                            .put("kept_rows", job.keptRows())
                            .put("started_at", utc(job.startedAt()))
                            .put("updated_at", utc(job.updatedAt())));
        }
    }

    private static String utc(String dateTime) {
        return dateTime.replace(' ', 'T') + "Z";
    }

    private static void add(Report report, String label, TableStatus status) {
        if (status.holds().rows() > 0) {
            report.holds()
                    .add(label + ": held in MySQL: "
                            + HumanNumbers.count(status.holds().rows(), "restored row"));
        }
        status.holds().tenants().forEach(tenant -> report.holds().add(label + ": held in MySQL: tenant " + tenant));
        report.lines()
                .add(new Line(
                        status.table().name(),
                        sizes(status),
                        status.lastJob()
                                .map(job -> job.state().name().toLowerCase(Locale.ROOT) + " at " + job.updatedAt()
                                        + " UTC" + (job.paused() == null ? "" : "; paused: " + job.paused()))
                                .orElse("none")));
    }

    @Override
    void finish(ShardOutcomes outcomes) {
        if (reports.isEmpty()) {
            return;
        }
        List<List<String>> rows = new ArrayList<>(List.of(HEADER));
        List<String> holds = new ArrayList<>();
        Map<TableName, Sizes> totals = new LinkedHashMap<>();
        for (String shard : outcomes.shards()) {
            Report report = reports.get(shard);
            if (report == null) {
                rows.add(List.of(shard, "left out", "", "", "", "", ""));
                continue;
            }
            for (Line line : report.lines()) {
                rows.add(line.sizes().row(shard, line.table(), line.lastJob()));
                totals.merge(line.table(), line.sizes(), Sizes::plus);
            }
            holds.addAll(report.holds());
        }
        int missing = outcomes.shards().size() - reports.size();
        if (outcomes.shards().size() > 1) {
            totals.forEach((table, sizes) -> rows.add(sizes.row(
                    "total", table, missing == 0 ? "" : "(without " + HumanNumbers.count(missing, "shard") + ")")));
        }
        TextTable.print(
                out(),
                "",
                rows.stream()
                        .map(row -> row.subList(severalShards() ? 0 : 1, row.size()))
                        .toList());
        holds.forEach(out()::println);
        if (!holds.isEmpty()) {
            out().println("`coldgate release` lets held rows be archived again");
        }
    }
}
