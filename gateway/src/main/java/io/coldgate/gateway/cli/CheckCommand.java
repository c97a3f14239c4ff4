package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.storage.job.Estimate;
import io.coldgate.storage.job.Preflight;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.job.TableSettings;
import io.coldgate.storage.mysql.Sql;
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
        int status = each(configured(configuration), table -> {
            Preflight preflight = Preflight.run(shard, table);
            Estimate estimate = null;
            if (preflight.layout() != null) {
                try (ConsoleProgress progress = new ConsoleProgress(err(), label(shard, table.name()))) {
                    estimate = Estimate.of(shard, table, preflight.layout(), progress);
                }
            }
            boolean blocked = !preflight.blockers().isEmpty()
                    || !preflight.purgeBlockers().isEmpty();
            Estimate found = estimate;
            printTogether(out -> print(out, label(shard, table.name()), blocked, table, preflight, found));
            fill(result(shard, table.name()), blocked, preflight, found);
            anyChecked = true;
            return blocked ? Main.FAILED : 0;
        });
        if (anyChecked) {
            listDirectClients(shard);
        }
        return status;
    }

    private void listDirectClients(Shard shard) {
        List<DirectClients> servers = DirectClients.of(shard);
        printTogether(out -> servers.forEach(server -> server.print(out, severalShards() ? shard.name() + ": " : "")));
        ArrayNode list = json.shard(shard.name()).putArray("direct");
        servers.forEach(server -> server.fill(list.addObject()));
    }

    private static void fill(ObjectNode result, boolean blocked, Preflight preflight, @Nullable Estimate estimate) {
        result.put("state", blocked ? "blocked" : "ready").putNull("estimate");
        if (estimate != null) {
            result.putObject("estimate")
                    .put("rows", estimate.rows())
                    .put("moving_rows", estimate.movingRows())
                    .put("unstorable_rows", estimate.unstorableRows())
                    .put("mysql_bytes", estimate.mysqlBytes())
                    .put("archive_bytes", estimate.archiveBytes())
                    .put("monthly_saving_dollars", estimate.monthlySavingDollars());
        }
        ArrayNode blockers = result.putArray("blockers");
        Stream.concat(preflight.blockers().stream(), preflight.purgeBlockers().stream())
                .forEach(blocker -> blockers.addObject()
                        .put("problem", blocker.problem())
                        .put("remedy", blocker.remedy())
                        .put("purge_only", preflight.purgeBlockers().contains(blocker)));
        preflight.programs().stream().map(Object::toString).forEach(result.putArray("programs")::add);
        preflight.narrowAccounts().forEach(result.putArray("narrow_accounts")::add);
    }

    private static void print(
            PrintWriter out,
            String label,
            boolean blocked,
            TableSettings table,
            Preflight preflight,
            @Nullable Estimate estimate) {
        out.println(label + ": " + (blocked ? "blocked" : "ready"));
        if (estimate != null) {
            print(out, estimate);
        }
        Stream.concat(preflight.blockers().stream(), preflight.purgeBlockers().stream())
                .forEach(blocker -> {
                    out.println("  blocker      " + blocker.problem());
                    out.println("    remedy     " + blocker.remedy());
                });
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
        out.println();
    }

    private static void print(PrintWriter out, Estimate estimate) {
        out.println("  would move   " + Figures.count(estimate.movingRows()) + " of "
                + Figures.count(estimate.rows(), "row"));
        out.println("  size         about " + Figures.bytes(estimate.mysqlBytes()) + " in MySQL, about "
                + Figures.bytes(estimate.archiveBytes()) + " as Parquet");
        double saving = Math.max(0, estimate.monthlySavingDollars());
        out.printf(
                Locale.ROOT,
                "  saving       %s a month, at $%s a GB on RDS and $%s on S3, once the space is reclaimed%n",
                saving < 0.01 ? "under $0.01" : String.format(Locale.ROOT, "about $%,.2f", saving),
                Estimate.RDS_PRICE,
                Estimate.S3_PRICE);
        if (estimate.unstorableRows() > 0) {
            out.println("  would stay   " + ArchiveCommand.unstorable(estimate.unstorableRows()));
        }
    }
}
