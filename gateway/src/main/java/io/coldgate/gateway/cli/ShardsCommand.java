package io.coldgate.gateway.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.ShardNames;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.condition.ConditionCheck;
import io.coldgate.execution.condition.ConditionPruner;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.Parallelism;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.jobs.lifecycle.EndedArchives;
import io.coldgate.jobs.lifecycle.MissingArchive;
import io.coldgate.jobs.stats.TableStatsStore;
import io.coldgate.plan.view.ViewSettings;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** A command that works on tables, on the chosen shards. Several threads may be in {@code run} at once, a shard each. */
abstract class ShardsCommand extends ConfiguredCommand {
    private static final Duration WORTH_A_HINT = Duration.ofSeconds(20);

    @CommandLine.Option(
            names = "--shard",
            paramLabel = "NAME",
            split = ",",
            description = "Only these shards; * in a name stands for any text (default: all).")
    List<String> shardNames = new ArrayList<>();

    @CommandLine.Option(
            names = "--parallel",
            paramLabel = "N",
            description = "Work on up to N shards at once (default: limits.parallel_shards).")
    @Nullable
    Integer parallel;

    @CommandLine.Mixin
    JsonReport json = new JsonReport();

    /** The chooser of the shard that the thread is working on. Shards may differ in how they treat the case of names. */
    private static final ThreadLocal<TableChooser> CHOOSER = new ThreadLocal<>();

    private boolean severalShards;

    /** The tables that were typed; none means all. */
    abstract List<String> names();

    /** Returns the exit status for one shard. */
    abstract int run(Configuration configuration, Shard shard);

    /** The heap that the work on one shard may take, or 0 if it holds no rows. */
    long heapBytesPerShard() {
        return Parallelism.JOB_HEAP_BYTES;
    }

    /** Whether the shards must take turns, as at a terminal. */
    boolean asksQuestions() {
        return false;
    }

    /** Prints what is known only once every shard has had its turn. */
    void finish(ShardOutcomes outcomes) {}

    @Override
    public Integer call() {
        int status;
        try {
            status = super.call();
        } catch (RuntimeException e) {
            json.error(null, null, e);
            status = Main.report(e, err());
        }
        json.print(super.out(), spec.name(), status);
        return status;
    }

    /** The writer for text output, which is discarded under {@code --json}. */
    @Override
    PrintWriter out() {
        return json.wanted ? new PrintWriter(Writer.nullWriter()) : super.out();
    }

    /** Adds an entry to what {@code --json} prints, for the caller to fill. */
    ObjectNode result(Shard shard, TableName table) {
        return json.result(shard.name(), table);
    }

    @Override
    int run(Configuration configuration, ObjectStore store) {
        severalShards = configuration.shards().size() > 1;
        List<Configuration.ShardSettings> chosen = chosenShards(configuration);
        ShardOutcomes outcomes = new ShardOutcomes(
                chosen.stream().map(Configuration.ShardSettings::name).toList(), severalShards, err(), json);
        int wanted = wantedAtOnce(configuration, chosen.size());
        int fitting = Parallelism.fitting(wanted, heapBytesPerShard(), 0);
        if (fitting < wanted && parallel != null) {
            suggestHeap(fitting, wanted);
        }
        long start = System.nanoTime();
        try (ShardSlots slots =
                new ShardSlots(fitting, configuration.parallelism().longestPause())) {
            chosen.stream()
                    .map(settings -> slots.submit(
                            settings.name(),
                            () -> outcomes.attempt(settings.name(), () -> {
                                try (Shard shard = settings.connect(store)) {
                                    return runResolved(configuration, shard);
                                }
                            })))
                    .toList()
                    .forEach(Threads::await);
        }
        if (fitting < wanted && parallel == null && System.nanoTime() - start > WORTH_A_HINT.toNanos()) {
            suggestHeap(fitting, wanted);
        }
        finish(outcomes);
        return outcomes.conclude(out());
    }

    /** Commands see every configured table under the server's spelling of its name. */
    private int runResolved(Configuration configuration, Shard shard) {
        TableChooser chooser = TableChooser.of(shard.server(), configuration.tables());
        CHOOSER.set(chooser);
        try {
            return run(configuration.withTables(chooser.configured()), shard);
        } finally {
            CHOOSER.remove();
        }
    }

    /** Those that {@code --shard} names, in the configuration's order. */
    List<Configuration.ShardSettings> chosenShards(Configuration configuration) {
        return shardNames.isEmpty()
                ? configuration.shards()
                : ShardNames.choose(configuration.shards(), Configuration.ShardSettings::name, shardNames);
    }

    private int wantedAtOnce(Configuration configuration, int shards) {
        if (parallel != null && parallel < 1) {
            throw new ConfigurationException("--parallel is " + parallel + "; give 1 or more");
        }
        return asksQuestions()
                ? 1
                : Math.min(
                        shards,
                        Objects.requireNonNullElse(
                                parallel, configuration.parallelism().shards()));
    }

    /** Some garbage collectors keep a part of the heap back, so the suggestion adds an eighth. */
    private void suggestHeap(int fitting, int wanted) {
        err().println("coldgate: the heap has room for " + HumanNumbers.count(fitting, "shard") + " at once; for "
                + wanted + ", set JAVA_OPTS=-Xmx" + ((heapBytesPerShard() * wanted * 9 / 8) >> 20) + "m");
    }

    /** Goes on after one fails, and returns the worst exit status. */
    <T> int each(Collection<T> all, ToIntFunction<T> work) {
        ShardSlots.Slot slot = ShardSlots.current();
        int status = 0;
        for (T one : all) {
            try {
                status = Math.max(status, work.applyAsInt(one));
            } catch (ColdgateException e) {
                json.error(slot == null ? null : slot.shard(), tableOf(one), e);
                status = Math.max(
                        status, Main.report(severalShards && slot != null ? slot.shard() + ": " : "", e, err()));
            }
        }
        return status;
    }

    /** As {@link #each}, but a table whose archive cannot be found fails without being worked on. */
    int eachFound(Shard shard, List<TableName> tables, ToIntFunction<TableName> work) {
        return each(tables, table -> {
            MissingArchive.requireAccountedFor(shard, table);
            return work.applyAsInt(table);
        });
    }

    static void requireNone(TableName table, List<Blocker> blockers) {
        if (!blockers.isEmpty()) {
            throw new ConfigurationException(table + " is blocked: " + blockers.get(0));
        }
    }

    private static @Nullable TableName tableOf(@Nullable Object subject) {
        if (subject instanceof TableSettings settings) {
            return settings.name();
        }
        if (subject instanceof ViewSettings view) {
            return view.name();
        }
        if (subject instanceof ArchivedTable table) {
            return table.name();
        }
        return subject instanceof TableName name ? name : null;
    }

    /** The table's layout, or null once what blocks it has been reported. */
    @Nullable
    TableLayout unlessBlocked(Shard shard, TableSettings table, boolean purge) {
        Preflight preflight = Preflight.run(shard, table);
        List<Blocker> blockers = new ArrayList<>(preflight.blockers());
        blockers.addAll(ConditionCheck.ofArchiveWhen(shard, table, CHOOSER.get().configured()));
        blockers.addAll(purge ? preflight.purgeBlockers() : List.of());
        for (Blocker blocker : blockers) {
            err().println("coldgate: " + label(shard, table.name()) + " is blocked: " + blocker);
            json.error(shard.name(), table.name(), "blocked: " + blocker);
        }
        return blockers.isEmpty() ? requireNonNull(preflight.layout()) : null;
    }

    /** If the work changes the table's sizes, adds those before and after it to their history. */
    <T> T recordingSizes(Shard shard, TableName table, Supplier<T> work) {
        Instant start = Instant.now();
        TableTotals before = totals(shard, table);
        T result = work.get();
        keepNotes(shard, table, notes -> {
            TableTotals after = totals(shard, table);
            if (after.hotBytes() != before.hotBytes()
                    || after.archiveBytes() != before.archiveBytes()
                    || after.archivedRows() != before.archivedRows()) {
                notes.save(notes.sizes().plus(before, start).plus(after, Instant.now()));
            }
        });
        return result;
    }

    private static TableTotals totals(Shard shard, TableName name) {
        return shard.server()
                .call(db -> new TableCatalog(db, shard.name())
                        .find(name)
                        .map(table -> TableTotals.read(db, table, null))
                        .orElseGet(() -> TableTotals.plain(db, name)));
    }

    /** Writes notes for the status page. A failure to write them does not fail the work, which is already done. */
    void keepNotes(Shard shard, TableName table, Consumer<TableStatsStore> writer) {
        try {
            writer.accept(new TableStatsStore(shard, table));
        } catch (ColdgateException e) {
            err().println(label(shard, table) + ": the status page will not show this run: " + e.getMessage());
        }
    }

    boolean severalShards() {
        return severalShards;
    }

    String label(Shard shard, TableName table) {
        return (severalShards ? shard.name() + ": " : "") + table;
    }

    /** Prints several lines with no other shard's between them. */
    void printTogether(Consumer<PrintWriter> printer) {
        StringWriter lines = new StringWriter();
        printer.accept(new PrintWriter(lines));
        out().print(lines);
        out().flush();
    }

    /** The chosen tables of the configuration. */
    List<TableSettings> configured(Configuration configuration) {
        return configured(configuration, names());
    }

    List<TableSettings> configured(Configuration configuration, List<String> typed) {
        if (configuration.tables().isEmpty()) {
            throw new ConfigurationException(file + " has no tables; add one under `tables`, with its archive_when");
        }
        return CHOOSER.get()
                .choose(
                        typed,
                        configuration.tables(),
                        TableSettings::name,
                        "is not under `tables` in " + file + "; add it, or correct the name");
    }

    /** The chosen tables of the catalog. */
    List<ArchivedTable> archived(Shard shard) {
        return CHOOSER.get()
                .choose(
                        names(),
                        shard.tables(),
                        ArchivedTable::name,
                        "has not been archived; run `coldgate archive` first, or correct the name");
    }

    /** The chosen tables among those that are configured or have an archive, live or ended. */
    List<TableName> known(Configuration configuration, Shard shard) {
        return CHOOSER.get()
                .choose(
                        names(),
                        Stream.concat(
                                        configuration.tables().stream().map(TableSettings::name),
                                        EndedArchives.allNames(shard).stream())
                                .distinct()
                                .toList(),
                        name -> name,
                        "has no archive and is not under `tables` in " + file + "; correct the name");
    }

    /** Runs a job on one table, showing its progress. */
    <T> T job(Configuration configuration, Shard shard, TableName table, Function<JobContext, T> work) {
        TableSettings settings = configuration.tables().stream()
                .filter(one -> one.name().equals(table))
                .findFirst()
                .orElse(null);
        try (ConsoleProgress progress = new ConsoleProgress(err(), label(shard, table))) {
            return work.apply(
                    new JobContext(shard, table, settings, configuration.purge(), new ConditionPruner(), progress));
        }
    }

    /** Runs as a part of another command, and prints where that one does. */
    int runWithin(ConfiguredCommand parent, Configuration configuration, Shard shard) {
        spec = parent.spec;
        file = parent.file;
        severalShards = configuration.shards().size() > 1;
        return each(List.of(shard), only -> runResolved(configuration, only));
    }

    boolean isChosen(TableName table) {
        return names().isEmpty() || names().stream().anyMatch(name -> means(name, table));
    }

    static boolean means(String typed, TableName table) {
        return CHOOSER.get().means(typed, table);
    }
}
