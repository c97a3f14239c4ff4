package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.erase.Eraser;
import io.coldgate.jobs.lifecycle.MissingArchive;
import io.coldgate.jobs.rows.RowSelection;
import java.io.Console;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate erase}. */
@CommandLine.Command(
        name = "erase",
        description =
                "Remove rows for good from MySQL, the archive, its old files and versions, and caches. Needs --tenant or --where.",
        footer = {
            "%nExamples:",
            "  coldgate erase app.action_log --tenant acme",
            "  coldgate erase app.action_log --where 'user_id = 7' --yes"
        })
final class EraseCommand extends RowsCommand {
    @CommandLine.Option(names = "--yes", description = "Do not ask.")
    boolean yes;

    @CommandLine.Option(
            names = "--ended",
            paramLabel = "FOLDER",
            description = "Erase only from the table's ended archive in this folder.")
    @Nullable
    String ended;

    @Override
    boolean asksQuestions() {
        return !yes;
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        if (selection().equals(RowSelection.ALL)) {
            throw new ConfigurationException("erase needs to know which rows; add --tenant or --where");
        }
        return each(known(configuration, shard), table -> {
            MissingArchive.requireErasable(shard, table);
            if (ended == null) {
                requireSoundWhere(shard, table);
            }
            String label = label(shard, table);
            Eraser.Counts erased = job(
                    configuration,
                    shard,
                    table,
                    context -> Eraser.run(context, selection(), ended, counts -> confirm(label, counts)));
            out().println(report(label, erased));
            fill(result(shard, table), erased);
            if (!erased.isEmpty()) {
                ReconcileCommand.afterErasure(configuration, shard, table, line -> out().println(label + ": " + line));
            }
            return erased.leftOut().isEmpty() ? 0 : Main.FAILED;
        });
    }

    @SuppressWarnings("SystemConsoleNull") // Java 17 and 25 both give null without a terminal.
    private void confirm(String label, Eraser.Counts counts) {
        // The person who is asked to confirm must see this, so with --json it goes to standard error.
        (json.wanted ? err() : out()).println(label + ": found " + describe(counts));
        counts.leftOut().forEach(message -> err().println(label + ": " + message));
        // Most shards have no row of a tenant, and nothing is erased where nothing was found.
        if (yes || (severalShards() && counts.isEmpty())) {
            return;
        }
        Console console = System.console();
        if (console == null) {
            throw new ConfigurationException("nothing was erased, as there is no terminal to ask on; add --yes");
        }
        String answer = console.readLine("This cannot be undone. Type yes to erase them: ");
        if (answer == null || !answer.strip().equalsIgnoreCase("yes")) {
            throw new ColdgateException("nothing was erased; answer yes, or add --yes");
        }
    }

    static void fill(ObjectNode result, Eraser.Counts erased) {
        result.put("hot_rows", erased.hotRows())
                .put("archived_rows", erased.archivedRows())
                .put("stored_rows", erased.copies())
                .put("objects", erased.objects());
        erased.leftOut().forEach(result.putArray("left_out")::add);
    }

    static String report(String label, Eraser.Counts erased) {
        if (!erased.leftOut().isEmpty()) {
            return label + ": erased " + describe(erased) + ", but left out "
                    + HumanNumbers.count(erased.leftOut().size(), "ended archive");
        }
        return label
                + (erased.isEmpty()
                        ? ": nothing to erase"
                        : ": erased " + describe(erased) + "; a second search found none");
    }

    private static String describe(Eraser.Counts counts) {
        return HumanNumbers.count(counts.hotRows(), "row") + " in MySQL and "
                + HumanNumbers.count(counts.archivedRows())
                + " archived, with " + HumanNumbers.count(counts.copies(), "stored row") + " in "
                + HumanNumbers.count(counts.objects(), "object");
    }
}
