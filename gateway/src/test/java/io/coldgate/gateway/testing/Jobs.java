package io.coldgate.gateway.testing;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.execution.condition.ConditionPruner;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.Progress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Runs jobs in the test's own thread, where hooks on the store and on progress can interfere with them. */
public final class Jobs {
    /** Stands for the death of the process. */
    public static final class Killed extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private static final ConditionPruner PRUNER = new ConditionPruner();

    private Jobs() {}

    public static <T> T run(
            Installation app, String table, WatchedStore store, Progress progress, Function<JobContext, T> job) {
        Configuration configuration = app.configuration();
        TableSettings settings = configuration.tables().stream()
                .filter(one -> one.name().name().equals(table))
                .findFirst()
                .orElseThrow();
        try (ObjectStore real = configuration.openStore();
                Shard shard = configuration.shards().get(0).connect(store.around(real))) {
            return job.apply(new JobContext(shard, settings.name(), settings, configuration.purge(), PRUNER, progress));
        }
    }

    /** A store that kills the job in place of its nth write or delete. */
    public static WatchedStore dyingAt(int change) {
        AtomicInteger changes = new AtomicInteger();
        Consumer<String> count = key -> {
            if (changes.incrementAndGet() == change) {
                throw new Killed();
            }
        };
        WatchedStore store = new WatchedStore();
        store.beforePut(count);
        store.beforeDelete(count);
        return store;
    }

    /** Copies of the history table under these names, on both servers. */
    public static String copies(String... names) {
        return Stream.of(names)
                .map(name ->
                        "CREATE TABLE %1$s LIKE action_log; INSERT INTO %1$s SELECT * FROM action_log;".formatted(name))
                .collect(joining("\n"));
    }

    /** Queries over a copy of the history table that go by each path and use each kind of pruning. */
    public static String queries(String table) {
        return """
                SELECT * FROM %1$s ORDER BY id
                SELECT base_id, COUNT(*), SUM(cost + 0) FROM %1$s GROUP BY 1
                SELECT id FROM %1$s WHERE request_id IN (MD5(7), MD5(700), MD5(1400))
                SELECT id FROM %1$s WHERE created_at BETWEEN '2023-05-01' AND '2023-07-01' ORDER BY id DESC LIMIT 20
                """.formatted(table);
    }

    /** The objects in the folders of a table's archives, in a folder store. */
    public static List<Path> objects(Installation app, String table, String suffix) {
        try (Stream<Path> all = Files.walk(app.file().getParent())) {
            return all.filter(path -> path.getParent().getFileName().toString().startsWith(table + "-")
                            && path.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What DuckDB finds in every Parquet file of a table, whether it counts or not. {@code %s} stands for the files. */
    public static long inFiles(Installation app, String table, String query) {
        String files = objects(app, table, ".parquet").stream()
                .map(path -> "'" + path + "'")
                .collect(joining(",", "read_parquet([", "], union_by_name = true, filename = true)"));
        return inDuckDb(query.formatted(files));
    }

    /** The number that a query gives. */
    public static long inDuckDb(String query) {
        Properties offline = new Properties();
        offline.setProperty("autoinstall_known_extensions", "false");
        offline.setProperty("autoload_known_extensions", "false");
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:", offline);
                ResultSet result = duck.createStatement().executeQuery(query)) {
            result.next();
            return result.getLong(1);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
