package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.mysql.Sql;
import io.coldgate.execution.condition.ConditionCheck;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.gateway.view.ViewChecks;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.stats.ArchiveEstimate;
import io.coldgate.plan.view.ViewSettings;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate check}. */
@CommandLine.Command(
        name = "check",
        description = "Show what would move, what it saves and what blocks it. Changes nothing.",
        footer = {"%nExamples:", "  coldgate check", "  coldgate check app.action_log --json"})
final class CheckCommand extends TablesCommand {
    private static final String NOTICES = """
            Before you purge:
              - Clients that connect to MySQL directly will no longer see purged rows. Point them at the gateway.
                Backups of MySQL will hold the catalog and the hot rows; keep the archive with them.
              - Replicas and binlog consumers (CDC, warehouses) will see the purge as ordinary deletes. A purge
                transaction's first change is to the schema's _coldgate_guard table, and its DELETE carries the
                comment /* coldgate purge */. Have consumers skip such transactions.
              - Writes and schema changes reach archived rows only through the gateway, within the limits that
                docs/compatibility.md lists. `coldgate restore` brings the rows back.""";

    private volatile boolean anyChecked;

    @Override
    void finish(ShardOutcomes outcomes) {
        if (anyChecked) {
            out().println(NOTICES);
        }
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        List<ViewSettings> views = configuration.views().stream()
                .filter(view -> isChosen(view.name()))
                .toList();
        // What is typed may be a table or a view.
        List<String> tableNames = names.stream()
                .filter(name -> views.stream().noneMatch(view -> means(name, view.name())))
                .toList();
        List<TableSettings> tables = !views.isEmpty()
                        && tableNames.isEmpty()
                        && (!names.isEmpty() || configuration.tables().isEmpty())
                ? List.of()
                : configured(configuration, tableNames);
        int status = Math.max(
                each(tables, table -> check(configuration, shard, table)),
                each(views, view -> check(configuration, shard, view)));
        if (anyChecked) {
            listDirectClients(shard);
        }
        return status;
    }

    private int check(Configuration configuration, Shard shard, TableSettings table) {
        Preflight preflight = Preflight.run(shard, table);
        List<Blocker> ofCondition = ConditionCheck.ofArchiveWhen(shard, table, configuration.tables());
        ArchiveEstimate estimate = ofCondition.isEmpty() ? estimate(shard, table, preflight) : null;
        RehearsalReport rehearsal =
                preflight.blockers().isEmpty() ? RehearsalReport.read(configuration, shard, table.name()) : null;
        List<Blocker> blockers = Stream.of(
                        preflight.blockers(),
                        ofCondition,
                        ConditionCheck.ofExpireWhen(shard, table, configuration.tables()),
                        preflight.purgeBlockers())
                .flatMap(List::stream)
                .toList();
        printTogether(out -> {
            out.println(label(shard, table.name()) + ": " + verdict(blockers));
            if (estimate != null) {
                print(out, estimate);
            }
            if (rehearsal != null) {
                rehearsal.print(out);
            }
            print(out, blockers);
            printNotes(out, table, preflight);
            out.println();
        });
        ObjectNode result = result(shard, table.name())
                .put("kind", "table")
                .put("state", verdict(blockers))
                .putNull("estimate")
                .putNull("rehearsal");
        if (estimate != null) {
            fill(result.putObject("estimate"), estimate);
        }
        if (rehearsal != null) {
            fill(result.putObject("rehearsal"), rehearsal);
        }
        fill(result.putArray("blockers"), blockers, preflight.purgeBlockers());
        preflight.programs().stream().map(Object::toString).forEach(result.putArray("programs")::add);
        preflight.narrowAccounts().forEach(result.putArray("narrow_accounts")::add);
        anyChecked = true;
        return blockers.isEmpty() ? 0 : Main.FAILED;
    }

    private @Nullable ArchiveEstimate estimate(Shard shard, TableSettings table, Preflight preflight) {
        try (ConsoleProgress progress = new ConsoleProgress(err(), label(shard, table.name()))) {
            return preflight.layout() == null ? null : ArchiveEstimate.of(shard, table, preflight.layout(), progress);
        }
    }

    private int check(Configuration configuration, Shard shard, ViewSettings view) {
        List<Blocker> blockers = ViewChecks.blockers(shard, view, configuration.views());
        printTogether(out -> {
            out.println(label(shard, view.name()) + ": " + verdict(blockers));
            print(out, blockers);
            out.println();
        });
        fill(
                result(shard, view.name())
                        .put("kind", "view")
                        .put("state", verdict(blockers))
                        .putArray("blockers"),
                blockers,
                List.of());
        return blockers.isEmpty() ? 0 : Main.FAILED;
    }

    private static String verdict(List<Blocker> blockers) {
        return blockers.isEmpty() ? "ready" : "blocked";
    }

    private void listDirectClients(Shard shard) {
        List<DirectClientsReport> servers = DirectClientsReport.of(shard);
        printTogether(out -> servers.forEach(server -> server.print(out, severalShards() ? shard.name() + ": " : "")));
        ArrayNode list = json.shard(shard.name()).putArray("direct");
        servers.forEach(server -> server.fill(list.addObject()));
    }

    private static void fill(ObjectNode node, ArchiveEstimate estimate) {
        node.put("rows", estimate.rows())
                .put("moving_rows", estimate.movingRows())
                .put("unstorable_rows", estimate.unstorableRows())
                .put("mysql_bytes", estimate.mysqlBytes())
                .put("archive_bytes", estimate.archiveBytes())
                .put("monthly_saving_dollars", estimate.monthlySavingDollars());
    }

    private static void fill(ObjectNode node, RehearsalReport rehearsal) {
        ArrayNode shapes = node.put("enabled", rehearsal.enabled()).putArray("shapes");
        for (RehearsalReport.Shape shape : rehearsal.shapes()) {
            ObjectNode entry = shapes.addObject()
                    .put("shape", shape.shape())
                    .put("mysql_ms", shape.mysqlMillis())
                    .put("gateway_ms", shape.gatewayMillis());
            shape.runs().forEach(entry.putObject("runs")::put);
            shape.notes().forEach(entry.putArray("notes")::add);
        }
    }

    private static void fill(ArrayNode list, List<Blocker> blockers, List<Blocker> ofPurgeOnly) {
        blockers.forEach(blocker -> list.addObject()
                .put("problem", blocker.problem())
                .put("remedy", blocker.remedy())
                .put("purge_only", ofPurgeOnly.contains(blocker)));
    }

    private static void print(PrintWriter out, List<Blocker> blockers) {
        for (Blocker blocker : blockers) {
            out.println("  blocker      " + blocker.problem());
            out.println("    remedy     " + blocker.remedy());
        }
    }

    private static void printNotes(PrintWriter out, TableSettings table, Preflight preflight) {
        if (preflight.purgeBlockers().isEmpty()) {
            preflight
                    .programs()
                    .forEach(program -> out.println(
                            "  note         " + program + " may use the table, and cannot see archived rows"));
        }
        preflight
                .narrowAccounts()
                .forEach(account -> out.println("  note         " + account
                        + " will need the catalog to read the table: GRANT SELECT ON "
                        + Sql.name(table.name().schema()) + ".* TO " + account));
    }

    private static void print(PrintWriter out, ArchiveEstimate estimate) {
        out.println("  would move   " + HumanNumbers.count(estimate.movingRows()) + " of "
                + HumanNumbers.count(estimate.rows(), "row"));
        out.println("  size         about " + HumanNumbers.bytes(estimate.mysqlBytes()) + " in MySQL, about "
                + HumanNumbers.bytes(estimate.archiveBytes()) + " as Parquet");
        double saving = Math.max(0, estimate.monthlySavingDollars());
        out.printf(
                Locale.ROOT,
                "  saving       %s a month, at $%s a GB on RDS and $%s on S3, once the space is reclaimed%n",
                saving < 0.01 ? "under $0.01" : String.format(Locale.ROOT, "about $%,.2f", saving),
                ArchiveEstimate.RDS_PRICE,
                ArchiveEstimate.S3_PRICE);
        if (estimate.unstorableRows() > 0) {
            out.println("  would stay   " + ArchiveCommand.unstorable(estimate.unstorableRows()));
        }
    }
}
