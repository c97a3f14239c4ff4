package io.coldgate.gateway.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.condition.ExportConditionCompiler;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.jobs.compare.StageCounts;
import io.coldgate.jobs.compare.StageResult;
import io.coldgate.jobs.export.ExportValidator;
import io.coldgate.jobs.lifecycle.LostArchive;
import io.coldgate.jobs.snapshot.SnapshotExport;
import io.coldgate.jobs.validate.Validator;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate validate}. */
@CommandLine.Command(
        name = "validate",
        description = "Compare the archive with MySQL, and each file with the digest taken when it was copied.",
        footer = {
            "%nExamples:",
            "  coldgate validate",
            "  coldgate validate app.action_log --against s3://exports/monday"
        })
final class ValidateCommand extends TablesCommand {
    private static final int MAX_SHOWN = 50;

    @CommandLine.Option(
            names = "--against",
            paramLabel = "URI",
            description = "Compare with this RDS snapshot export, and read no row of MySQL.")
    @Nullable
    String against;

    @CommandLine.Mixin
    EngineOptions engine = new EngineOptions();

    /** The checkpoints of a run against an export. They go once it has compared everything. */
    private final Queue<Runnable> checkpointRemovals = new ConcurrentLinkedQueue<>();

    private final AtomicInteger unfinishedTables = new AtomicInteger();

    @Override
    long heapBytesPerShard() {
        return engine.heapBytesPerShard();
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        if (against == null && !engine.isDefault()) {
            throw new ConfigurationException("an engine is for comparing with an export; add --against URI");
        }
        try (DbConnection db = shard.server().connect()) {
            configuration.tables().stream()
                    .map(TableSettings::name)
                    .filter(this::isChosen)
                    .forEach(name -> LostArchive.requireNone(shard, db, name));
        }
        List<ArchivedTable> tables = archived(shard).stream()
                .filter(table -> isComparable(configuration, shard, table))
                .toList();
        if (tables.isEmpty()) {
            throw new ColdgateException(
                    "nothing has been archived on " + shard.server().settings().address() + "; run `coldgate "
                            + (against == null ? "archive" : "import-export") + "` first");
        }
        boolean incomplete = tellUnarchived(configuration, shard, tables) && against != null;
        return Math.max(incomplete ? Main.FAILED : 0, validate(configuration, shard, tables));
    }

    /** Names the configured tables that have no archive to compare, and returns whether there are any. */
    private boolean tellUnarchived(Configuration configuration, Shard shard, List<ArchivedTable> tables) {
        List<TableName> absent = configuration.tables().stream()
                .map(TableSettings::name)
                .filter(name -> names.isEmpty()
                        && tables.stream().noneMatch(table -> table.name().equals(name)))
                .toList();
        absent.forEach(name -> skip(
                shard,
                name,
                "it has no archive" + (against == null ? "" : "; import it, or name the tables to validate")));
        return !absent.isEmpty();
    }

    private void skip(Shard shard, TableName table, String reason) {
        err().println(label(shard, table) + ": not compared, as " + reason);
        result(shard, table).put("state", "not_compared").put("reason", reason);
    }

    private int validate(Configuration configuration, Shard shard, List<ArchivedTable> tables) {
        boolean alone = tables.size() == 1 && chosenShards(configuration).size() == 1;
        try (SnapshotExport export = against == null
                ? null
                : EngineOptions.exports(
                                configuration,
                                against,
                                chosenShards(configuration).size())
                        .open(shard.name())) {
            unfinishedTables.addAndGet(tables.size());
            return each(tables, table -> {
                String condition = configuration.tables().stream()
                        .filter(settings -> settings.name().equals(table.name()))
                        .map(TableSettings::archiveWhen)
                        .findFirst()
                        .orElse(null);
                Listing listing = new Listing(label(shard, table.name()));
                String lister = export == null
                        ? "COLDGATE_DIFF('" + table.name() + "')"
                        : "COLDGATE_DIFF_EXPORT('" + table.name() + "', NAME)";
                long rows;
                try (ConsoleProgress progress = new ConsoleProgress(err(), listing.label)) {
                    rows = export == null
                            ? Validator.validate(shard, table, condition, Filter.all(), progress, listing)
                            : compare(
                                    shard,
                                    new ExportValidator(shard, table, condition, export, new ExportConditionCompiler()),
                                    alone,
                                    progress,
                                    listing);
                }
                unfinishedTables.decrementAndGet();
                if (!listing.resumed) {
                    keepNotes(
                            shard,
                            table.name(),
                            notes -> notes.saveValidation(table, rows, listing.differences, against != null));
                }
                result(shard, table.name())
                        .put("state", listing.differences == 0 ? "clean" : "different")
                        .put("checked_rows", rows)
                        .put("differences", listing.differences)
                        .put("departed_rows", listing.departed)
                        .set("first_differences", listing.first);
                out().println(listing.label + ": "
                        + (listing.differences == 0 ? "clean" : HumanNumbers.count(listing.differences, "difference"))
                        + ", "
                        + HumanNumbers.count(rows, "stored row") + " checked"
                        + (listing.differences > MAX_SHOWN
                                ? "; SELECT * FROM " + lister + (severalShards() ? " on that shard" : "")
                                        + " lists them all"
                                : ""));
                return listing.differences > 0 ? Main.FAILED : 0;
            });
        }
    }

    /** Only {@code archive_when} says which of an export's rows belong in the archive. */
    private boolean isComparable(Configuration configuration, Shard shard, ArchivedTable table) {
        boolean comparable = against == null
                || !names.isEmpty()
                || configuration.tables().stream()
                        .anyMatch(settings -> settings.name().equals(table.name()));
        if (!comparable) {
            skip(shard, table.name(), "it is not under `tables`");
        }
        return comparable;
    }

    /** Returns how many stored rows were checked. A table that is {@code alone} in the run leaves nothing to resume. */
    private long compare(Shard shard, ExportValidator validator, boolean alone, Progress progress, Listing listing) {
        Runnable removal = () -> shard.store().put(validator.checkpointKey(), new byte[0]);
        Optional<ExportValidator.Checkpoint> earlier = validator.checkpoint();
        if (earlier.isPresent() && alone) {
            removal.run();
        } else if (earlier.isPresent()) {
            out().println(listing.label + ": not read again, as an unfinished run found it clean at "
                    + Instant.ofEpochSecond(earlier.get().at()));
            checkpointRemovals.add(removal);
            listing.resumed = true;
            return earlier.get().storedRows();
        }
        StageCounts counts = validator.compare(engine.open(), Filter.all(), MAX_SHOWN, progress, listing);
        listing.differences = counts.of(StageResult.Count.DIFFERENT);
        listing.departed = counts.of(StageResult.Count.DEPARTED);
        if (listing.departed > 0) {
            out().println(listing.label + ": " + HumanNumbers.count(listing.departed, "row")
                    + " not compared, having been changed, deleted or restored since the copy");
        }
        if (listing.differences == 0 && !alone) {
            validator.saveCheckpoint(counts.of(StageResult.Count.STORED));
            checkpointRemovals.add(removal);
        }
        return counts.of(StageResult.Count.STORED);
    }

    @Override
    void finish(ShardOutcomes outcomes) {
        if (unfinishedTables.get() == 0 && outcomes.shards().stream().noneMatch(outcomes::isLeftOut)) {
            checkpointRemovals.forEach(Runnable::run);
        }
    }

    /** Counts one table's differences, and prints the first. */
    private final class Listing implements Consumer<Difference> {
        private final String label;
        private final ArrayNode first = JsonNodeFactory.instance.arrayNode();
        private long differences;
        private long departed;
        private boolean resumed;

        Listing(String label) {
            this.label = label;
        }

        @Override
        public void accept(Difference difference) {
            if (++differences <= MAX_SHOWN) {
                first.addObject()
                        .put("problem", difference.problem().label())
                        .put("key", difference.key())
                        .put("tenant", difference.tenant())
                        .put("constraint", difference.constraint());
                out().println(label + ": " + difference.problem().label() + ": " + difference.key()
                        + (difference.constraint() == null ? "" : " under key " + difference.constraint())
                        + (difference.tenant() == null ? "" : " (tenant " + difference.tenant() + ")"));
            }
        }
    }
}
