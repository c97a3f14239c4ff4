package io.coldgate.gateway.e2e.read;

import static io.coldgate.gateway.testing.Commands.extraCommands;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.ConfigurationFile;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Commands;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No job waits for the sessions on this replica, so a read of hot rows there must show by itself that it missed none. */
@Tag("mysql")
class HotRowsOnReplicaTest {
    private static LocalServer primary;
    private static LocalServer replica;
    private static Installation app;
    private static GatewayService reader;

    @BeforeAll
    static void replicate() throws IOException {
        CompletableFuture<LocalServer> second = Installation.background(Replicas::server);
        primary = Replicas.server();
        replica = second.join();
        Replicas.follow(replica, primary);
        app = new Installation(primary, "standby").load("""
                CREATE TABLE t (id INT PRIMARY KEY, n INT NOT NULL);
                INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 200)
                    SELECT i, i % 7 FROM s;
                CREATE TABLE note (PRIMARY KEY (id)) SELECT * FROM t;
                CREATE TABLE moving (PRIMARY KEY (id)) SELECT * FROM t;
                CREATE TABLE paused (PRIMARY KEY (id)) SELECT * FROM t;
                """);
        configure(100).purge();
        Replicas.awaitCaughtUp(replica, primary);
        Path file = app.file().resolveSibling("replica.yaml");
        Files.writeString(
                file,
                Files.readString(app.file())
                        .replace(
                                "port: " + primary.admin().port(),
                                "port: " + replica.admin().port()));
        Configuration configuration = ConfigurationFile.read(file, Map.of());
        reader = app.keep(new GatewayService(
                configuration, app.keep(configuration.openStore()), EnumSet.allOf(Optimisation.class)));
    }

    private static Installation configure(int movingUpTo) {
        return app.configure("""
                tables:
                  standby.t: {archive_when: id <= 100}
                  standby.note: {archive_when: id <= 100}
                  standby.moving: {archive_when: id <= %d}
                """.formatted(movingUpTo));
    }

    @AfterAll
    static void close() {
        app.close();
        primary.close();
        replica.close();
    }

    private static Pair pair(String options) {
        return new Pair(
                new Client(reader.address("main").getPort(), "standby", "app", "app", options), app.twin(options));
    }

    private static void awaitRelayed(Pair pair, String statement, int extraCommands) {
        Servers.await(
                "a relay of " + statement,
                () -> extraCommands(pair, statement) == extraCommands
                        && pair.gateway().path().equals("relay"));
    }

    @ParameterizedTest
    @ValueSource(strings = {Client.TEXT, Client.BINARY})
    void aReadByKeyIsOneCommandAndAnyOtherIsFollowedByOne(String options) {
        try (Pair pair = pair(options)) {
            awaitRelayed(pair, "SELECT * FROM t WHERE id = 150", 0);
            awaitRelayed(pair, "SELECT SUM(n), COUNT(*) FROM t WHERE id BETWEEN 150 AND 160", 1);
            pair.assertSame("BEGIN");
            awaitRelayed(pair, "SELECT * FROM t JOIN note USING (n) WHERE t.id > 190 AND note.id > 190", 1);
            pair.assertSame("""
                    SELECT * FROM t WHERE id = 50
                    SELECT * FROM t WHERE id = 500
                    SELECT SUM(n), COUNT(*) FROM t WHERE id BETWEEN 50 AND 160
                    COMMIT
                    """);
        }
    }

    @Test
    void theQueryForTheGuardLeavesNoTrace() {
        // MySQL warns of SQL_CALC_FOUND_ROWS, and a statement with a warning takes the ordinary path.
        String page = "SELECT %s id FROM t WHERE id > 150 ORDER BY id LIMIT 2"
                .formatted(Servers.isMySql() ? "" : "SQL_CALC_FOUND_ROWS");
        String warned = "SELECT n + '%s' FROM t WHERE id > 198";
        String failing = "SELECT %d + n FROM note WHERE id > 197";
        try (Pair pair = pair("")) {
            awaitRelayed(pair, page, 1);
            pair.assertSame(page + "\nSELECT FOUND_ROWS(), ROW_COUNT()\n" + page + "\nSHOW WARNINGS");
            awaitRelayed(pair, warned.formatted("1"), 1);
            pair.assertSame(warned.formatted("1x") + "\nSHOW WARNINGS");
            awaitRelayed(pair, failing.formatted(1), 1);
            pair.assertSame(failing.formatted(Long.MAX_VALUE) + " -- error 1690\nSHOW ERRORS");
        }
    }

    @Test
    void aResponseThatIsTooLargeToHoldTakesTheOrdinaryPath() {
        String wide = "SELECT id, REPEAT('x', %d) FROM t WHERE id > 100";
        try (Pair pair = pair("")) {
            awaitRelayed(pair, wide.formatted(2_000), 1);
            pair.assertSame(wide.formatted(20_000) + "\n" + wide.formatted(1));
        }
    }

    @Test
    void aTimeoutIsReportedAndNotRunAgain() {
        String read = "SELECT COUNT(*) FROM note WHERE id > 150";
        try (Pair pair = pair("");
                Client locker = Replicas.connect(replica, "standby")) {
            pair.assertSame("SET lock_wait_timeout = 1");
            awaitRelayed(pair, read, 1);
            locker.run("LOCK TABLES note WRITE");
            long commands = Commands.commandsFor(
                    pair.gateway(),
                    () -> assertThat(pair.gateway().ask(read).error()).isEqualTo(1205));
            assertThat(commands).isEqualTo(2);
            locker.run("UNLOCK TABLES");
            pair.assertSame(read);
        }
    }

    @Test
    void noReadGoesOnTrialDuringAPurge() {
        String read = "SELECT SUM(n) FROM paused WHERE id > 195";
        app.configure("purge: {batch_rows: 1}\ntables: {standby.paused: {archive_when: id <= 2}}");
        try (Pair pair = pair("");
                Client locker = app.direct();
                Client direct = app.direct()) {
            locker.run("BEGIN", "SELECT * FROM paused WHERE id = 2 FOR UPDATE");
            CompletableFuture<Installation> purge = Installation.background(app::purge);
            Servers.await(
                    "the first batch",
                    () -> direct.value("SELECT COUNT(*) FROM paused").equals("199"));
            Replicas.awaitCaughtUp(replica, primary);
            reader.endpoints().get(0).started().catalogCache().refresh();

            for (int i = 0; i < 5; i++) {
                pair.assertSame(read);
                assertThat(pair.gateway().path()).isEqualTo("merge");
            }
            assertThat(extraCommands(pair, read)).isZero();

            locker.run("COMMIT");
            purge.join();
            Replicas.awaitCaughtUp(replica, primary);
            awaitRelayed(pair, read, 1);
        }
    }

    /** The replica applies the whole purge at once, so the gateway most likely learns of it from a statement. */
    @Test
    void aPurgeThatArrivesBetweenTwoPollsLosesNoRow() {
        List<String> reads =
                List.of("SELECT COUNT(*) FROM moving WHERE id > 100", "SELECT * FROM moving WHERE id = 120");
        try (Pair pair = pair("")) {
            replica.source("STOP REPLICA");
            configure(150).purge();
            awaitRelayed(pair, reads.get(0), 1);
            awaitRelayed(pair, reads.get(1), 0);
            CompletableFuture<Void> applied = CompletableFuture.runAsync(() -> {
                replica.source("START REPLICA");
                Replicas.awaitCaughtUp(replica, primary);
            });
            for (boolean last = false; !last; ) {
                last = applied.isDone();
                reads.forEach(pair::assertSame);
            }
            applied.join();
            assertThat(pair.gateway().path()).isEqualTo("merge");
        }
    }
}
