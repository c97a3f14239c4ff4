package io.coldgate.gateway.cli;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableNameResolver;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.condition.ArchiveCondition;
import io.coldgate.execution.condition.ConditionCheck;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.load.LoadJob;
import io.coldgate.jobs.load.RejectFile;
import io.coldgate.jobs.load.input.InputFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** {@code coldgate load}. */
@CommandLine.Command(
        name = "load",
        sortOptions = false,
        description = "Load CSV, TSV or fixed-width files: history straight into the archive, the rest into MySQL.",
        footer = {"%nExample:", "  coldgate load app.action_log 2023.csv.gz --rejects bad.csv"})
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class LoadCommand extends ShardsCommand {
    private static final Pattern OBJECT = Pattern.compile("(?is)(s3://[^/]+(?:/.*)?)/([^/]*)");

    @CommandLine.Parameters(index = "0", paramLabel = "TABLE", description = "As schema.table.")
    String name;

    @CommandLine.Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "FILE",
            description = "Plain or gzipped; a path, s3://bucket/key, or s3://bucket/folder/ for each object in it.")
    List<String> files;

    @CommandLine.Mixin
    LoadFlags flags;

    @CommandLine.Option(
            names = "--rejects",
            paramLabel = "FILE",
            description = "Add bad rows to this CSV file, and go on.")
    @Nullable
    Path rejects;

    @CommandLine.Option(names = "--again", description = "Load each file from its start, even if it was loaded before.")
    boolean again;

    @CommandLine.Option(
            names = "--threads",
            paramLabel = "N",
            description = "Threads and connections (default: one a core, as the heap allows).")
    int threads;

    private final List<ObjectStore> stores = new ArrayList<>();
    private LoadJob.Request request;
    private LoadJob.Counts counts = LoadJob.Counts.NONE;

    @Override
    List<String> names() {
        return List.of(name);
    }

    @Override
    int run(Configuration configuration, ObjectStore store) {
        if (chosenShards(configuration).size() > 1) {
            throw new ConfigurationException("a load goes to one shard; name it with --shard");
        }
        try {
            List<InputFile> inputs = inputs(configuration);
            if (rejects != null
                    && inputs.stream()
                            .anyMatch(input -> input.location()
                                    .equals(requireNonNull(rejects)
                                            .toAbsolutePath()
                                            .normalize()
                                            .toString()))) {
                throw new ConfigurationException("--rejects names a file that is to be loaded; give it another");
            }
            request = new LoadJob.Request(inputs, flags.options(), new RejectFile(rejects), again, threads);
            return super.run(configuration, store);
        } finally {
            stores.forEach(ObjectStore::close);
        }
    }

    /** Each file once, in the order typed. */
    private List<InputFile> inputs(Configuration configuration) {
        Map<String, InputFile> inputs = new LinkedHashMap<>();
        Map<String, List<InputFile>> folders = new HashMap<>();
        for (String typed : files) {
            Matcher object = OBJECT.matcher(typed);
            List<InputFile> found = !object.matches()
                    ? List.of(InputFile.of(Path.of(typed)))
                    : folders.computeIfAbsent(object.group(1), folder -> list(folder, configuration)).stream()
                            .filter(input -> object.group(2).isEmpty()
                                    ? input.bytes() > 0
                                    : input.name().equals(object.group(2)))
                            .toList();
            if (found.isEmpty()) {
                throw new ConfigurationException(
                        "there is no object at " + typed + "; correct the name, or end a folder's with /");
            }
            found.forEach(input -> inputs.putIfAbsent(input.location(), input));
        }
        return List.copyOf(inputs.values());
    }

    private List<InputFile> list(String folder, Configuration configuration) {
        ObjectStore store = StoreLocation.parse(folder, Path.of(""), configuration.s3())
                .orElseThrow(() -> new ConfigurationException(folder + " " + StoreLocation.UNKNOWN))
                .open();
        stores.add(store);
        return new TreeMap<>(store.list(""))
                .entrySet().stream()
                        .map(object -> InputFile.of(store, object.getKey(), object.getValue()))
                        .toList();
    }

    @Override
    int run(Configuration configuration, Shard shard) {
        TableName table = TableNameResolver.of(shard.server())
                .resolve(TableName.parse(name).orElseGet(() -> known(configuration, shard, name)));
        request.options()
                .computed()
                .forEach((column, expression) ->
                        requireNone(table, ConditionCheck.ofExpression(shard, table, "--set " + column, expression)));
        boolean finished = false;
        try {
            finished = job(configuration, shard, table, context -> {
                LoadJob.run(context, request, evaluator(configuration), slice -> counts = counts.plus(slice));
                return true;
            });
        } finally {
            if (finished || counts.read() > 0) {
                result(shard, table)
                        .put("finished", finished)
                        .put("read_rows", counts.read())
                        .put("hot_rows", counts.hot())
                        .put("archived_rows", counts.archived())
                        .put("rejected_rows", counts.rejected())
                        .put("older_rows", counts.older());
                print(label(shard, table) + (finished ? ": " : ": before it stopped, "));
            }
        }
        return 0;
    }

    /** A table that is not archived need not be in the configuration. */
    private TableName known(Configuration configuration, Shard shard, String bare) {
        List<TableName> configured = configuration.tables().stream()
                .map(TableSettings::name)
                .filter(this::isChosen)
                .toList();
        List<TableName> found = !configured.isEmpty()
                ? configured
                : shard.server()
                        .call(db -> db.list(
                                "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_NAME = ? AND TABLE_SCHEMA"
                                        + ServerObjects.USER_SCHEMA,
                                row -> new TableName(row.getString(1), row.getString(2)),
                                TableNameResolver.of(shard.server())
                                        .resolve(new TableName("", bare))
                                        .name()));
        if (found.size() != 1) {
            throw new ConfigurationException(
                    found.isEmpty()
                            ? "there is no table " + bare
                                    + "; name the table first, as schema.table, and then the files"
                            : bare + " is in several schemas; write it as schema.table");
        }
        return found.get(0);
    }

    private static LoadJob.Evaluator evaluator(Configuration configuration) {
        return (shard, layout, condition, cutoff) -> {
            requireNone(
                    layout.name(),
                    ConditionCheck.ofArchiveWhen(shard, layout.name(), condition, configuration.tables()));
            ArchiveCondition found = ArchiveCondition.of(shard, layout, condition, cutoff);
            return new LoadJob.CompiledCondition(found.filter(), found.obstacle());
        };
    }

    private void print(String start) {
        out().println(start + "read " + HumanNumbers.count(counts.read(), "row") + " = "
                + HumanNumbers.count(counts.hot())
                + " hot + "
                + HumanNumbers.count(counts.archived()) + " archived + " + HumanNumbers.count(counts.rejected())
                + " rejected"
                + (counts.rejected() > 0 ? ", which are in " + rejects : "")
                + (counts.older() > 0
                        ? "; " + HumanNumbers.count(counts.older())
                                + " changed nothing, being no newer than the stored row"
                        : ""));
    }
}
