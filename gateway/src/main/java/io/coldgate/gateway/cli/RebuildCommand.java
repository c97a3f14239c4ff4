package io.coldgate.gateway.cli;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.recover.CatalogRebuilder;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;

/** {@code coldgate rebuild}. */
@CommandLine.Command(
        name = "rebuild",
        description = {
            "Make a lost catalog again from the store. A row in MySQL wins over an archived one with its key.",
            "Archived rows that were deleted since the store's last checkpoint come back; the command says since when."
        },
        footer = {"%nExample:", "  coldgate rebuild app.action_log"})
final class RebuildCommand extends TablesCommand {
    @CommandLine.Option(
            names = "--trust-store",
            description =
                    "Also replace a catalog that is behind the store, and take an archive that another database made.")
    boolean trustStore;

    @Override
    int run(Configuration configuration, Shard shard) {
        List<TableName> tables = CatalogRebuilder.candidates(shard).stream()
                .filter(this::isChosen)
                .toList();
        if (tables.isEmpty()) {
            throw new ConfigurationException(
                    "the store has no archived rows" + (names.isEmpty() ? "" : " of " + String.join(" or ", names))
                            + " for shard " + shard.name() + "; check the `archive` setting and the names");
        }
        return each(tables, table -> {
            Optional<CatalogRebuilder.Result> rebuilt =
                    job(configuration, shard, table, context -> CatalogRebuilder.run(context, trustStore));
            result(shard, table).put("rebuilt", rebuilt.isPresent());
            rebuilt.ifPresentOrElse(
                    result -> report(shard, table, result),
                    () -> out().println(label(shard, table) + ": the catalog has lost nothing"));
            return 0;
        });
    }

    private void report(Shard shard, TableName table, CatalogRebuilder.Result result) {
        result(shard, table)
                .put("files", result.files())
                .put("archived_rows", result.archivedRows())
                .put("outvoted_rows", result.conflictingRows())
                .put("loaded_files", result.loadedFiles())
                .put("deletes_undone_since", result.completeTo().toString())
                .put("owned", result.owned());
        String label = label(shard, table) + ": ";
        printTogether(lines -> {
            lines.println(label + "rebuilt with " + HumanNumbers.count(result.archivedRows(), "archived row") + " in "
                    + HumanNumbers.count(result.files(), "file") + "; " + HumanNumbers.count(result.conflictingRows())
                    + " more gave way to a row with the same key");
            lines.println(label + "archived rows that were deleted, or given another key, since " + result.completeTo()
                    + " may be back");
            if (result.loadedFiles() > 0) {
                lines.println(label + "a load or import had not ended; the new keys in "
                        + HumanNumbers.count(result.loadedFiles(), "file")
                        + " of it now count, so check it or run it again");
            }
            if (!result.owned()) {
                lines.println(label
                        + "another database owns the archive; if this one has taken its place, run `coldgate adopt`");
            }
        });
    }
}
