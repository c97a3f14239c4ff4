package io.coldgate.gateway.e2e.archive;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.archive.ArchiveJob;
import io.coldgate.jobs.archive.Preflight;
import io.coldgate.plan.model.Optimisation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The copy and the purge under concurrent readers and writers, kills and pauses. */
class PurgeTest {
    private static final String TOTALS = "SELECT COUNT(*), SUM(id) FROM action_log";
    private static final String TABLE =
            "tables: {purged.action_log: {archive_when: created_at < '2025-07-01', tenant: base_id, file_rows: %d}}\n";

    private Installation app;

    @BeforeEach
    void install() {
        app = new Installation("purged");
    }

    @AfterEach
    void close() {
        app.close();
    }

    private void history(int rows, String settings) {
        app.loadHistory(rows).configure(TABLE.formatted(1000) + settings);
    }

    /** Runs the job on a store whose hooks can interfere with it. */
    private ArchiveJob.Result archive(WatchedStore store, Progress progress) {
        Configuration configuration = app.configuration();
        try (ObjectStore real = configuration.openStore();
                Shard shard = configuration.shards().get(0).connect(store.around(real))) {
            TableSettings table = configuration.tables().get(0);
            return ArchiveJob.run(shard, table, Preflight.run(shard, table).layout(), configuration.purge(), progress);
        }
    }

    private static Progress inPurge(LongConsumer afterBatch, Runnable atStart) {
        return new Progress() {
            private boolean purging;

            @Override
            public void phase(String name, long expectedRows) {
                purging = name.equals("purge");
                if (purging) {
                    atStart.run();
                }
            }

            @Override
            public void advance(long rows) {
                if (purging) {
                    afterBatch.accept(rows);
                }
            }
        };
    }

    @Test
    void readersNeverSeeAnotherValueAtAnyIsolationLevel() {
        app.onS3();
        // Twelve readers stage the whole table again and again, so it has few rows, in many batches and several files.
        app.loadHistory(1000).configure(TABLE.formatted(250) + "purge: {batch_rows: 10}");
        List<List<String>> expected = app.twin("").rows(TOTALS);
        AtomicBoolean done = new AtomicBoolean();
        AtomicInteger batches = new AtomicInteger();
        List<CompletableFuture<Set<Integer>>> readers = new ArrayList<>();
        for (String level : List.of("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE")) {
            for (String style : List.of("autocommit", "transaction", "one transaction")) {
                Client reader = app.gateway();
                reader.run(
                        style.equals("one transaction") ? "DO 0" : "SET SESSION TRANSACTION ISOLATION LEVEL " + level);
                readers.add(Installation.background(() -> {
                    Set<Integer> moments = new HashSet<>();
                    while (!done.get()) {
                        reader.run(
                                style.equals("one transaction") ? "SET TRANSACTION ISOLATION LEVEL " + level : "DO 0",
                                style.equals("autocommit") ? "DO 0" : "BEGIN");
                        for (String query : List.of(
                                TOTALS,
                                TOTALS.replace("SUM(id)", "SUM(id) + 0"),
                                "SELECT COUNT(*), SUM(id) FROM (SELECT DISTINCT id FROM action_log) x")) {
                            assertThat(reader.rows(query))
                                    .as(level + ", " + style + ": " + query)
                                    .isEqualTo(expected);
                        }
                        reader.run("COMMIT");
                        moments.add(batches.get());
                        Threads.sleep(Duration.ofMillis(100));
                    }
                    return moments;
                }));
            }
        }
        try {
            archive(
                    new WatchedStore(),
                    inPurge(
                            rows -> {
                                batches.incrementAndGet();
                                Threads.sleep(Duration.ofMillis(30));
                            },
                            () -> {}));
        } finally {
            done.set(true);
        }
        assertThat(readers)
                .allSatisfy(reader -> assertThat(reader.join())
                        .as("stages of the purge that it read in")
                        .hasSizeGreaterThan(2));
        assertThat(app.direct().value("SELECT COUNT(*) FROM action_log")).isEqualTo("167");
    }

    @Test
    @Tag("mysql")
    void aSnapshotFromBeforeOrDuringThePurgeKeepsItsView() {
        history(1000, "purge: {batch_rows: 200}");
        app.coldgate("archive").succeeded();
        List<Client> snapshots = new ArrayList<>();
        Runnable open = () -> {
            snapshots.add(app.gateway());
            snapshots.get(snapshots.size() - 1).run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        };
        open.run();
        archive(new WatchedStore(), inPurge(rows -> open.run(), () -> {}));
        assertThat(snapshots)
                .hasSize(6)
                .allSatisfy(snapshot ->
                        new Pair(snapshot, app.twin("")).assertSame(TOTALS + "\nSELECT id + 0 FROM action_log"));
    }

    @Test
    @Tag("mysql")
    void aPurgeBetweenTheScanAndTheStatementMakesItTryAgain() {
        history(2000, "");
        app.configure("tables: {purged.action_log: {archive_when: id <= 500}}")
                .purge()
                .configure("tables: {purged.action_log: {archive_when: id <= 1000}}");
        for (String query : List.of(
                "SELECT id + 0 FROM action_log WHERE id IN (1, 999)",
                "SELECT id + 0 FROM action_log WHERE request_id = '8' OR id = 1499")) {
            WatchedStore store = new WatchedStore();
            AtomicBoolean first = new AtomicBoolean(true);
            store.beforeRead(key -> {
                if (key.endsWith(".parquet") && first.getAndSet(false)) {
                    app.purge().configure("tables: {purged.action_log: {archive_when: id <= 1500}}");
                }
            });
            new Pair(app.gateway(serveWithoutProbes(store), ""), app.twin("")).assertSame(query);
            assertThat(first).isFalse();
        }
    }

    /** A gateway whose first read of a file is that of a scan, and not that of the check for hot rows. */
    private int serveWithoutProbes(WatchedStore store) {
        return app.serve(store::around, EnumSet.complementOf(EnumSet.of(Optimisation.HOT_ROWS)));
    }

    @Test
    @Tag("mysql")
    void aReadThatTriesAgainStillSeesAutocommit() {
        history(2000, "");
        app.configure("tables: {purged.action_log: {archive_when: id <= 500}}").purge();
        int end = 500;
        for (String query : List.of(
                "SELECT @@autocommit, id + 0 FROM action_log WHERE id IN (1, 999)",
                "SELECT id + 0 FROM action_log WHERE id IN (1, 1499) AND @@session.autocommit")) {
            end += 500;
            app.configure("tables: {purged.action_log: {archive_when: id <= " + end + "}}");
            WatchedStore store = new WatchedStore();
            AtomicBoolean first = new AtomicBoolean(true);
            store.beforeRead(key -> {
                if (key.endsWith(".parquet") && first.getAndSet(false)) {
                    app.purge();
                }
            });
            new Pair(app.gateway(serveWithoutProbes(store), ""), app.twin("")).assertSame(query);
            assertThat(first).isFalse();
        }
    }

    @Test
    @Tag("mysql")
    void rowsThatChangeAfterValidationKeepMySqlsVersion() {
        history(2000, "");
        ArchiveJob.Result result = archive(new WatchedStore(), inPurge(rows -> {}, () -> app.load("""
                UPDATE action_log SET cost = 20 WHERE id = 5;
                DELETE FROM action_log WHERE id = 6;
                UPDATE action_log SET created_at = '2021-01-01' WHERE id = 1999;
                INSERT INTO action_log (id, base_id, record_id, action, request_id, created_at) VALUES (9000, 'x', 1, 'undo', 'late', '2022-01-01');
                """)));
        assertThat(result.keptRows()).isEqualTo(2);
        assertThat(app.direct().rows("SELECT id FROM action_log WHERE created_at < '2025-07-01' ORDER BY id"))
                .containsExactly(List.of("5"), List.of("1999"), List.of("9000"));
        String queries = "SELECT * FROM action_log\nSELECT id + 0, cost FROM action_log WHERE id < 9";
        app.pair("").assertSame(queries);
        app.coldgate("validate").succeeded();

        assertThat(app.coldgate("archive", "--purge").succeeded().out()).contains("purged 3");
        app.pair("").assertSame(queries);
        app.coldgate("validate").succeeded();
    }

    @Test
    void nothingIsDeletedOnTheWritersWord() {
        history(2000, "");
        assertThatThrownBy(() -> archive(
                        new WatchedStore(),
                        inPurge(
                                rows -> {},
                                () -> assertThat(app.parquetFiles()
                                                .get(0)
                                                .toFile()
                                                .delete())
                                        .isTrue())))
                .hasMessageContaining("is missing");
        assertThat(app.direct().value("SELECT COUNT(*) FROM action_log")).isEqualTo("2000");
        assertThat(app.coldgate("archive", "--purge").succeeded().err()).contains("copying its rows again");
        app.pair("").assertSame("SELECT * FROM action_log");
    }

    @Test
    void aForeignKeyOrColumnAddedDuringThePurgeStopsIt() {
        history(2000, "");
        String child =
                "CREATE TABLE child (p BIGINT UNSIGNED, FOREIGN KEY (p) REFERENCES action_log (id) ON DELETE CASCADE); INSERT INTO child VALUES (1);";
        assertThatThrownBy(() -> archive(new WatchedStore(), inPurge(rows -> {}, () -> app.source(child))))
                .hasMessageContaining("points at the table");
        assertThat(app.direct().value("SELECT COUNT(*) FROM child")).isEqualTo("1");
        app.source("DROP TABLE child");
        assertThatThrownBy(() -> archive(
                        new WatchedStore(),
                        inPurge(rows -> {}, () -> app.source("ALTER TABLE action_log ADD note INT"))))
                .hasMessageContaining("has changed");
        assertThat(app.direct().value("SELECT COUNT(*) FROM action_log")).isEqualTo("2000");
    }

    @Test
    void aForeignKeyAddedBetweenTwoBatchesLosesNoChildRow() {
        history(1000, "purge: {batch_rows: 2}");
        Client direct = app.direct();
        direct.run(
                "SET foreign_key_checks = 0",
                "CREATE TABLE child (p BIGINT UNSIGNED PRIMARY KEY) SELECT id AS p FROM action_log");
        AtomicBoolean first = new AtomicBoolean(true);
        Progress meddling = inPurge(
                rows -> direct.run(
                        first.getAndSet(false)
                                ? "ALTER TABLE child ADD FOREIGN KEY (p) REFERENCES action_log (id) ON DELETE CASCADE"
                                : "DO 0"),
                () -> {});
        assertThatThrownBy(() -> archive(new WatchedStore(), meddling)).hasMessageContaining("points at the table");
        assertThat(direct.value("SELECT COUNT(*) FROM child")).isEqualTo("1000");
    }

    @Test
    void aKeyThatWasInsertedAgainDirectlyStaysInMySqlAndIsReported() {
        app.source("CREATE TABLE t (k VARCHAR(3) PRIMARY KEY); INSERT INTO t VALUES ('a'), ('c'), ('e');")
                .configure("tables: {purged.t: {archive_when: 'TRUE'}}")
                .purge();
        app.source("INSERT INTO t VALUES ('b'), ('C'), ('f');").purge();
        assertThat(app.direct().rows("SELECT k FROM t")).containsExactly(List.of("C"));
        assertThat(app.coldgate("validate").out()).contains("duplicate: C", "1 difference,");
    }

    @Test
    void aPurgeThatMovesNothingLeavesTheTableWritable() {
        app.source("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1);")
                .configure("tables: {purged.t: {archive_when: id < 0}}")
                .purge();
        assertThat(app.gateway().value("UPDATE t SET id = 2")).isEqualTo("1");
    }

    @Test
    void aJobThatDiesAtAnyStepResumes() {
        history(3000, "purge: {batch_rows: 400}");
        WatchedStore store = new WatchedStore();
        List<String> written = new ArrayList<>();
        AtomicInteger steps = new AtomicInteger();
        Runnable step = () -> {
            if (steps.decrementAndGet() < 0) {
                throw new IllegalStateException("killed");
            }
        };
        store.beforePut(key -> {
            step.run();
            written.add(key);
        });
        int deaths = 0;
        for (boolean finished = false; !finished; ) {
            steps.set(1);
            try {
                finished = archive(store, inPurge(rows -> step.run(), () -> {})) != null;
            } catch (IllegalStateException e) {
                deaths++;
            }
            app.pair("").assertSame(TOTALS);
        }
        assertThat(deaths).isGreaterThan(5);
        assertThat(written.stream().filter(key -> key.endsWith(".parquet")))
                .as("no chunk was copied twice")
                .hasSize(3);
        assertThat(app.direct().value("SELECT COUNT(*) FROM action_log")).isEqualTo("503");
        app.pair("").assertSame("SELECT * FROM action_log");
        app.coldgate("validate").succeeded();
    }

    @Test
    void correctingTheConditionOfAnInterruptedPurgeStopsIt() {
        history(2000, "purge: {batch_rows: 100}");
        assertThatThrownBy(() -> archive(
                        new WatchedStore(),
                        inPurge(
                                rows -> {
                                    throw new IllegalStateException("killed");
                                },
                                () -> {})))
                .hasMessage("killed");
        app.configure("tables: {purged.action_log: {archive_when: id = 2000}}").purge();
        assertThat(app.direct().value("SELECT COUNT(*) FROM action_log")).isEqualTo("1899");
        app.pair("").assertSame("SELECT * FROM action_log");
        app.coldgate("validate").succeeded();
    }

    @Test
    void aSecondJobIsTurnedAway() {
        history(1000, "");
        archive(
                new WatchedStore(),
                inPurge(
                        rows -> {},
                        () -> assertThat(app.coldgate("archive", "--purge").err())
                                .contains("another job is working on purged.action_log")));
        app.pair("").assertSame("SELECT * FROM action_log");
    }

    @Test
    void walksCompositeTextAndUnsignedKeysAcrossWindows() {
        app.load("""
                CREATE TABLE n (n INT PRIMARY KEY); INSERT INTO n VALUES %s;
                CREATE TABLE pair (who VARCHAR(9), at TIMESTAMP(3), n INT, PRIMARY KEY (who, at)) DEFAULT CHARSET = utf8mb4;
                INSERT INTO pair SELECT CONCAT(ELT(1 + a.n %% 4, 'é', 'E''', 'z\\\\', '😀'), a.n DIV 4), FROM_UNIXTIME(1729989000 + b.n * 60.5), b.n FROM n a, n b;
                CREATE TABLE `odd ``na/me` (`k?` VARBINARY(20) NOT NULL UNIQUE, n INT);
                INSERT INTO `odd ``na/me` SELECT UNHEX(MD5(n)), n FROM n;
                CREATE TABLE big (id BIGINT UNSIGNED PRIMARY KEY, n INT) PARTITION BY KEY (id) PARTITIONS 3;
                INSERT INTO big SELECT 9223372036854775750 + CAST(n AS UNSIGNED), n FROM n UNION SELECT 18446744073709551615, 1;
                """.formatted(
                        IntStream.range(0, 110).mapToObj(i -> "(" + i + ")").collect(joining(","))))
                .configure("""
                tables:
                  purged.pair: {archive_when: n % 10 = 1, file_rows: 700}
                  "purged.`odd ``na/me`": {archive_when: n % 10 = 1, file_rows: 4}
                  purged.big: {archive_when: n % 10 = 1, file_rows: 4}
                """)
                .purge();
        for (String table : List.of("pair", "`odd ``na/me`", "big")) {
            assertThat(app.direct().value("SELECT COUNT(*) FROM " + table + " WHERE n % 10 = 1"))
                    .isEqualTo("0");
            app.pair("")
                    .assertSame("SELECT * FROM " + table + " ORDER BY 1, 2\nSELECT n + 0, t.* FROM " + table
                            + " t WHERE n < 12");
        }
        assertThat(app.gateway().ask("SELECT * FROM big PARTITION (p0)").refused())
                .isTrue();
        app.coldgate("validate").succeeded();
    }

    @Test
    void theFirstPurgeWaitsForAStatementThatWasRelayedBeforeIt() {
        history(1000, "");
        Client holder = app.direct();
        holder.run("DO GET_LOCK('gate', 0)");
        Client early = app.gateway(app.gatewayPort(), "allowMultiQueries=true");
        CompletableFuture<Answer> waiting = Installation.background(
                () -> early.ask("DO GET_LOCK('gate', 600); SELECT COUNT(*) INTO @n FROM action_log"));
        Servers.await(
                "the statement",
                () -> !holder.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'")
                        .isEmpty());
        assertPausedUntil("is still running a statement from before", () -> holder.run("DO RELEASE_LOCK('gate')"));
        assertThat(waiting.join().error()).isZero();
        assertThat(early.value("SELECT @n")).isEqualTo("1000");
    }

    @Test
    void pausesForLocksAndForLoad() {
        history(1000, "purge: {max_threads_running: 6}");
        Client holder = app.direct();
        holder.run("BEGIN", "SELECT * FROM action_log WHERE id = 5 FOR UPDATE", "DO GET_LOCK('gate', 0)");
        List<CompletableFuture<Answer>> busy = Stream.generate(app::direct).limit(7).toList().stream()
                .map(client ->
                        Installation.background(() -> client.ask("DO GET_LOCK('gate', 600), RELEASE_LOCK('gate')")))
                .toList();
        Program run = assertPausedUntil("the server is busy: Threads_running is", () -> {
            holder.run("DO RELEASE_LOCK('gate')");
            busy.forEach(CompletableFuture::join);
            Servers.await(
                    "the lock", () -> app.coldgate("status").out().contains("paused: another transaction holds locks"));
            holder.run("COMMIT");
        });
        assertThat(run.err()).contains("purge resumed");
    }

    @Test
    void pausesWhileAReplicaLagsOrItsLagCannotBeRead() {
        history(1000, "");

        // The twin stands in as a replica that is told to stay behind, of a source with one event to send.
        try (LocalServer origin = Servers.start("--log-bin=binlog", "--server-id=7")) {
            ServerSettings replica = Servers.twin().admin();
            Client twin = app.twin("");
            String lagSettings =
                    "tables: {purged.action_log: {archive_when: id <= 500}}\npurge: {max_replica_lag_seconds: 0}";
            app.configure(
                    "replicas: [{host: 127.0.0.1, port: %d, user: admin, password: '%s'}]"
                            .formatted(replica.port(), replica.password()),
                    lagSettings);
            String from = Servers.isMySql() ? "SOURCE" : "MASTER";
            String change = Servers.isMySql() ? "CHANGE REPLICATION SOURCE TO " : "CHANGE MASTER TO ";
            try {
                assertPausedUntil("cannot be read: it is not a replica", () -> {
                    twin.run(change
                            + "X_HOST = '127.0.0.1', X_PORT = %d, X_USER = 'admin', X_SSL = %d, X_DELAY = 3600"
                                    .replace("X", from)
                                    .formatted(origin.admin().port(), Servers.isMySql() ? 1 : 0)
                            + ", " + from + "_PASSWORD = '" + origin.admin().password() + "'");
                    awaitPause("its replication is stopped");
                    origin.source("CREATE DATABASE replicated");
                    // A replica reports no lag at first, so a lock holds the purge until it does.
                    Client holder = app.direct();
                    holder.run("BEGIN", "SELECT * FROM action_log WHERE id = 5 FOR UPDATE");
                    twin.run("START REPLICA");
                    awaitPause("s behind (purge.max_replica_lag_seconds is 0)");
                    holder.run("COMMIT");
                    twin.run("STOP REPLICA", change + from + "_DELAY = 0", "START REPLICA");
                });
            } finally {
                twin.run("STOP REPLICA", "RESET REPLICA ALL", "DROP DATABASE IF EXISTS replicated");
            }
        }
    }

    private void awaitPause(String reason) {
        Servers.await(reason, () -> app.coldgate("status").out().contains(reason));
    }

    /** Starts a purge, sees it wait with nothing deleted and no transaction open, and lets it finish. */
    private Program assertPausedUntil(String reason, Runnable remedy) {
        CompletableFuture<Program> purge = Installation.background(() -> app.coldgate("archive", "--purge"));
        Servers.await(
                reason, () -> purge.isDone() || app.coldgate("status").out().contains(reason));
        assertThat(purge).isNotDone();
        Client direct = app.direct();
        assertThat(direct.value("SELECT COUNT(*) FROM action_log")).isEqualTo("1000");
        assertThat(
                        direct.value(
                                "SELECT COUNT(*) FROM information_schema.INNODB_TRX t JOIN information_schema.PROCESSLIST p ON p.ID = t.trx_mysql_thread_id WHERE p.USER = 'coldgate' AND p.DB = 'purged'"))
                .isEqualTo("0");
        remedy.run();
        assertThat(purge.join().succeeded().err()).contains("purge paused: ", reason);
        app.pair("").assertSame(TOTALS);
        return purge.join();
    }
}
