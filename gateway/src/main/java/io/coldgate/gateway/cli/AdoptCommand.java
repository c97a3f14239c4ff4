package io.coldgate.gateway.cli;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.schema.DirectChangeHints;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.PartitionDiscard;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.lifecycle.EndedArchives;
import io.coldgate.jobs.lifecycle.LostArchive;
import io.coldgate.jobs.recover.CatalogRebuilder;
import io.coldgate.jobs.recover.OwnershipTransfer;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate adopt}. */
@CommandLine.Command(
        name = "adopt",
        description = {
            "Let this database run jobs on the archive, after a restore or a change of address. The former owner no longer can.",
            "With any option but --restored, say instead what was done to one table directly on the server."
        },
        footer = {"%nExamples:", "  coldgate adopt", "  coldgate adopt app.action_log --renamed note=remark"})
final class AdoptCommand extends TablesCommand {
    @CommandLine.Option(
            names = "--restored",
            description = "The whole database is from an earlier moment. Give up what was archived since.")
    boolean restored;

    @CommandLine.Option(names = "--renamed", paramLabel = "OLD=NEW", description = "A column was renamed.")
    Map<String, String> renamed = new LinkedHashMap<>();

    @CommandLine.Option(
            names = "--dropped",
            paramLabel = "COLUMN",
            description = "A column was dropped. One of its name is a new column.")
    Set<String> dropped = new LinkedHashSet<>();

    @CommandLine.Option(
            names = "--value",
            paramLabel = "COLUMN=VALUE",
            description = "What a new column holds in archived rows.")
    Map<String, String> values = new LinkedHashMap<>();

    @CommandLine.Option(names = "--by-name", description = "No other column was renamed.")
    boolean byName;

    @CommandLine.Option(
            names = "--moved-to",
            paramLabel = "NAME",
            description = "The table was renamed within its schema.")
    @Nullable
    String movedTo;

    @CommandLine.Option(
            names = "--discard-archive",
            description = "The table was truncated or dropped, and its archived rows go too.")
    boolean discard;

    @CommandLine.Option(
            names = "--same-table",
            description = "The table was only rebuilt or copied, and its archived rows belong to it.")
    boolean sameTable;

    @CommandLine.Option(
            names = "--discard-partition",
            paramLabel = "NAME",
            split = ",",
            description = "A partition was dropped, truncated or exchanged, and its archived rows go too.")
    Set<String> partitions = new LinkedHashSet<>();

    @CommandLine.Option(
            names = "--unique",
            paramLabel = "KEY",
            description = "No archived row violates a new unique key.")
    Set<String> uniqueKeys = new LinkedHashSet<>();

    @CommandLine.Option(names = "--finished", description = "An interrupted change was made.")
    boolean finished;

    @CommandLine.Option(names = "--unfinished", description = "An interrupted change was not made.")
    boolean unfinished;

    @Override
    int run(Configuration configuration, Shard shard) {
        DirectChangeHints hints = new DirectChangeHints(renamed, dropped, values, byName, sameTable, uniqueKeys);
        long kinds = Stream.of(
                        !hints.equals(DirectChangeHints.NONE) || movedTo != null || !partitions.isEmpty(),
                        discard,
                        finished,
                        unfinished)
                .filter(given -> given)
                .count();
        if (kinds > (restored ? 0 : 1)) {
            throw new ConfigurationException(
                    "--restored, --discard-archive, --finished and --unfinished go with no other option; give one at a time");
        }
        if (kinds == 1 && names.size() != 1) {
            throw new ConfigurationException("these options describe one table; name it, as schema.table");
        }
        if (kinds == 1 && severalShards() && shardNames.isEmpty()) {
            throw new ConfigurationException(
                    "these options describe what was done on a server; say on which with --shard NAME, or --shard '*' for all");
        }
        if (discard && discardLost(shard)) {
            return 0;
        }
        List<TableName> ended = kinds == 0 ? EndedArchives.adopt(shard, this::isChosen) : List.of();
        ended.forEach(table -> report(shard, table, "its ended archive is now owned too"));
        List<ArchivedTable> live = ended.isEmpty()
                ? archived(shard)
                : shard.tables().stream()
                        .filter(table -> isChosen(table.name()))
                        .toList();
        return each(live, table -> {
            report(shard, table.name(), kinds == 0 ? own(shard, table) : follow(configuration, shard, table, hints));
            return 0;
        });
    }

    private void report(Shard shard, TableName table, String outcome) {
        result(shard, table).put("outcome", outcome);
        out().println(label(shard, table) + ": " + outcome);
    }

    /** False if the table has no archive that the catalog lacks. */
    private boolean discardLost(Shard shard) {
        List<TableName> named = CatalogRebuilder.candidates(shard).stream()
                .filter(this::isChosen)
                .toList();
        if (named.size() != 1 || shard.tables().stream().anyMatch(table -> isChosen(table.name()))) {
            return false;
        }
        try (DbConnection db = shard.server().connect()) {
            TableLock.take(db, named.get(0));
            List<LostArchive> lost = LostArchive.of(shard, db, named.get(0));
            lost.forEach(archive -> archive.discard(shard, db));
            if (!lost.isEmpty()) {
                report(shard, named.get(0), "its archived rows are discarded");
            }
            return !lost.isEmpty();
        }
    }

    private String own(Shard shard, ArchivedTable table) {
        OwnershipTransfer.run(shard, table, restored);
        return "now owned by " + shard.server().settings().address();
    }

    private String follow(Configuration configuration, Shard shard, ArchivedTable listed, DirectChangeHints hints) {
        try (DbConnection db = shard.server().connect()) {
            TableLock.take(db, listed.name());
            TableChanges changes = new TableChanges(shard, db, () -> {});
            DdlIntent intent = listed.intent();
            if (finished || unfinished) {
                TableChanges.requireNotReplaced(listed);
                if (intent == null || intent.running(db)) {
                    throw new ConfigurationException(
                            listed.name() + " has no interrupted change; leave out that option");
                }
                changes.settle(listed, intent.id(), finished);
                return "the interrupted change counts as " + (finished ? "made" : "not made");
            }
            boolean answered = intent != null
                    && intent.kind() == DdlIntent.Kind.REPLACED
                    && (discard || sameTable || movedTo != null);
            ArchivedTable table = answered ? listed : changes.recovered(listed);
            if (discard) {
                changes.discard(table);
                return "its archived rows are discarded";
            }
            if (!partitions.isEmpty()) {
                if (movedTo != null) {
                    throw new ConfigurationException(
                            "--discard-partition needs the table under its old name; rename it back first");
                }
                long rows = job(
                        configuration,
                        shard,
                        table.name(),
                        context -> PartitionDiscard.run(context, db, table, partitions, sameTable));
                changes.adopt(table, hints.ofSameTable());
                return "discarded " + HumanNumbers.count(rows, "archived row") + " of " + String.join(", ", partitions);
            }
            ArchivedTable adopted = changes.adopt(
                    table, changes.live(movedTo == null ? table : moved(shard, db, table, movedTo)), hints);
            if (answered) {
                changes.vouchFor(adopted);
            }
            return "the archive now follows " + adopted.name() + " ("
                    + adopted.layout().columns().stream().map(Column::name).collect(joining(", ")) + ")";
        }
    }

    private static ArchivedTable moved(Shard shard, DbConnection db, ArchivedTable table, String typed) {
        TableName name =
                TableName.parse(typed).orElse(new TableName(table.name().schema(), typed));
        if (!name.schema().equals(table.name().schema())
                || LiveTable.read(db, name).isEmpty()) {
            throw new ConfigurationException("schema " + table.name().schema() + " has no table " + typed
                    + "; correct --moved-to, or move the table back into its schema");
        }
        TableLock.take(db, name);
        if (new TableCatalog(db, shard.name()).find(name).isPresent()) {
            throw new ConfigurationException(name + " has an archive of its own; say first what has become of that");
        }
        return table.withLayout(table.layout().named(name));
    }
}
