package io.coldgate.gateway.e2e.monitoring;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.MonitoredGateway;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The page says "Serving" only while every table can be read and written, and otherwise what to do. */
class StatusPageTest {
    private static final int TABLES = 6;
    private static final String SETTINGS = IntStream.range(0, TABLES)
            .mapToObj(n -> "  truthful.t" + n + ": {archive_when: id <= 3}\n")
            .collect(joining("", "tables:\n", ""));

    private static LocalServer server;
    private static Installation app;

    private final WatchedStore store = new WatchedStore();
    private MonitoredGateway gateway;
    private Client client;

    @BeforeAll
    static void install() {
        // Its own server, since one test makes it read-only.
        server = Servers.withServiceAccount(Servers.start(
                "--log-bin=log",
                "--binlog-format=ROW",
                "--server-id=1",
                "--lower-case-table-names=" + (Servers.isMySql() ? 0 : 1)));
        server.source("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO coldgate@'127.0.0.1'");
        app = new Installation(server, "truthful")
                .source(IntStream.range(0, TABLES)
                        .mapToObj(n ->
                                "CREATE TABLE t# (id INT PRIMARY KEY, a INT, b INT); INSERT INTO t# VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4);"
                                        .replace("#", "" + n))
                        .collect(joining()))
                .configure(SETTINGS)
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
        server.close();
    }

    @BeforeEach
    void serve() {
        gateway = MonitoredGateway.serve(app.configure(SETTINGS), store);
        client = app.gateway(gateway.port(), Client.TEXT);
    }

    @AfterEach
    void stop() {
        client.close();
        gateway.monitor().close();
        gateway.service().close();
    }

    private void reload(String settings) {
        assertThat(gateway.service().reload(app.configure(settings)::configuration))
                .isTrue();
    }

    private static Path fileOf(String table) {
        return Jobs.objects(app, table, ".parquet").get(0);
    }

    @Test
    void aDamagedFileAndTheStatementsThatFailedOnItComeFirst() throws IOException {
        Path file = fileOf("t3");
        byte[] content = Files.readAllBytes(file);
        Files.write(file, new byte[content.length]);
        try {
            assertThat(client.ask("SELECT * FROM t3 WHERE a <> 987654").error()).isEqualTo(1105);
            assertThat(client.ask("SELECT no_such_column").error()).isEqualTo(1054);
            assertThat(client.ask("DELETE FROM _coldgate_guard").error()).isEqualTo(1235);
            assertThat(gateway.await("Table truthful.t3 Unreadable file"))
                    .containsSubsequence(
                            "is not what was written; ",
                            "Statements Failed Error 1235 (catalog) just now, 1 time in all",
                            "cannot be changed through the gateway",
                            "Error 1105 (failure)",
                            "Tables")
                    .containsPattern("Failed \\d+% 3 statements")
                    .contains("Other 0% 0 statements")
                    .doesNotContain("Serving", "987654", "1054");
        } finally {
            Files.write(file, content);
        }
        gateway.await("Serving", "2 things need attention");
        assertThat(client.rows("SELECT * FROM t3")).hasSize(4);
    }

    @Test
    void aFailingStoreIsAnOutageAndOneThatCannotBeWrittenOnlyLosesTheHistory() throws IOException {
        store.beforeRead(key -> {
            throw new ColdgateException("the store is away");
        });
        assertThat(gateway.await("The store Failing", "check it", "the store is away"))
                .doesNotContain("Serving", "No history");
        assertThat(gateway.get("").body()).contains("<li class=\"bad\"><b>The store");
        assertThat(gateway.metric("store_up")).isZero();

        store.beforePut(key -> {
            throw new ColdgateException("writing is denied");
        });
        for (Path note : notes("sizes")) {
            Files.delete(note);
        }
        store.beforeRead(key -> {});
        gateway.await("Serving", "No history writing is denied");
        assertThat(gateway.metric("store_up")).isOne();
    }

    private static List<Path> notes(String kind) throws IOException {
        try (Stream<Path> files = Files.list(fileOf("t0").getParent().getParent())) {
            return files.filter(file -> file.getFileName().toString().startsWith(kind + "-"))
                    .toList();
        }
    }

    @Test
    void aTableIsShownOnceHoweverItIsSpelt() {
        assumeFalse(Servers.isMySql(), "MySQL takes lower_case_table_names only as it is initialised");
        reload(SETTINGS.replace("truthful.t5", "Truthful.T5"));
        assertThat(gateway.await("Serving")).containsOnlyOnce("truthful.t5").doesNotContain("T5");
    }

    @Test
    void aReadOnlyServerIsNotServing() {
        app.source("SET GLOBAL read_only = ON");
        try {
            assertThat(gateway.await("The writer of shard main Read-only", "turn read_only off"))
                    .doesNotContain("Serving");
            assertThat(gateway.metric("server_read_only.*")).isOne();
        } finally {
            app.source("SET GLOBAL read_only = OFF");
        }
    }

    @Test
    void validationsBySqlCountAndAnOldOneIsNotClean() throws IOException {
        String validate = "SELECT COLDGATE_VALIDATE('truthful.t4')";
        app.coldgate("validate", "t4").succeeded();
        gateway.await("Clean 3 rows checked");
        app.source("INSERT INTO t4 VALUES (1, 1, 1)");
        assertThat(client.value(validate)).isEqualTo("1");
        assertThat(gateway.await("The validation of truthful.t4 1 difference")).doesNotContain("Clean", "Serving");

        app.source("DELETE FROM t4 WHERE id = 1");
        assertThat(client.value(validate)).isEqualTo("0");
        Path note = notes("validation").get(0);
        long monthAgo = Instant.now().minus(Duration.ofDays(30)).getEpochSecond();
        Files.writeString(note, Files.readString(note).replaceFirst("\"at\":\\d+", "\"at\":" + monthAgo));
        assertThat(gateway.await("Outdated 3 rows checked, 30 days ago", "Serving"))
                .doesNotContain("Clean");
    }

    @Test
    void theSavingIsRealOnceEveryTableIsReclaimed() {
        gateway.await("Serving", "once the space is reclaimed");
        app.coldgate("reclaim").succeeded();
        Servers.await("the reclaim to show", () -> !gateway.text().contains("reclaim"));
    }

    @Test
    void aViewsUpkeepIsNotCountedAndEachPathIsExplained() {
        client.rows("SELECT * FROM t5 WHERE id = 1");
        double statements = gateway.metric("statements_seconds_count.*");
        double rows = gateway.metric("scan_archived_rows_total.*");
        reload(SETTINGS + BinlogServer.views("truthful.sums", "a", "SELECT a, SUM(b) AS total FROM t5 GROUP BY a"));
        assertThat(gateway.await("Streaming"))
                .containsPattern("Relayed \\S+ \\d+ statements? passed to MySQL unchanged")
                .containsPattern("Merged \\S+ 1 statement answered by the gateway")
                .contains("Staged 0% 0 statements run by MySQL");
        assertThat(app.direct().value("SELECT SUM(total) FROM sums")).isEqualTo("10");
        assertThat(gateway.metric("statements_seconds_count.*")).isPositive().isEqualTo(statements);
        assertThat(gateway.metric("scan_archived_rows_total.*")).isPositive().isEqualTo(rows);
    }

    @Test
    void creatingAViewLeavesTheServerUpAndReady() {
        for (int i = 0; i < 5; i++) {
            client.run("CREATE OR REPLACE VIEW v AS SELECT " + i);
            assertThat(gateway.get("ready").statusCode()).isEqualTo(200);
            client.run("DROP VIEW v");
            assertThat(gateway.metric("server_up.*")).isOne();
        }
    }

    @Test
    void aTriggerThatReadsArchivedRowsShowsAsRefusedWrites() {
        gateway.await("Serving");
        app.source("CREATE TRIGGER reading BEFORE UPDATE ON t3 FOR EACH ROW SET NEW.b = (SELECT MAX(b) FROM t4)");
        try {
            assertThat(gateway.await(
                            "Table truthful.t3 Refusing writes Every UPDATE fails",
                            "truthful.reading",
                            "drop the trigger"))
                    .doesNotContain("Serving", "Table truthful.t4");
        } finally {
            app.source("DROP TRIGGER reading");
        }
        gateway.await("Serving");
    }

    @Test
    void aFallenCounterRefusesWritesAlone() {
        try (Installation other = new Installation("fallen")) {
            other.source("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT); INSERT INTO t VALUES (1), (2)")
                    .configure("tables: {fallen.t: {archive_when: 'TRUE'}}")
                    .purge();
            other.direct().run("ALTER TABLE t AUTO_INCREMENT = 1");
            MonitoredGateway page = MonitoredGateway.serve(other);
            Client session = other.gateway(page.port(), Client.TEXT);
            assertThat(session.ask("INSERT INTO t VALUES (NULL)").error()).isEqualTo(1235);
            assertThat(session.value("SELECT COUNT(*) FROM t")).isEqualTo("2");
            assertThat(page.await(
                            "Table fallen.t Refusing writes",
                            "AUTO_INCREMENT = 3",
                            "(changed)",
                            "the command that mends it"))
                    .doesNotContain("Refusing statements", "…");
        }
    }

    @Test
    @Tag("mysql")
    void eachRefusedTableComesWithItsRemedyUntilItIsMended() throws IOException {
        gateway.await("Serving");
        Path file = fileOf("t1");
        byte[] content = Files.readAllBytes(file);
        Files.delete(file);
        app.source("""
                ALTER TABLE t0 ADD c INT AS (a + 1) STORED;
                CREATE TRIGGER loud AFTER INSERT ON t2 FOR EACH ROW SET @n = 1;
                CREATE TRIGGER unrelated AFTER UPDATE ON t3 FOR EACH ROW SET @n = 1;
                """);
        reload(SETTINGS + "  truthful.typo: {archive_when: id < 1}");
        try {
            assertThat(gateway.await(
                            "4 things need attention",
                            "Table truthful.t0 Refusing statements",
                            "changed directly on the server",
                            "Table truthful.t1 Unreadable file archive file " + file + " is missing; ",
                            "Table truthful.t2 Refusing writes",
                            "drop trigger truthful.loud",
                            "Table truthful.typo Missing",
                            "truthful.t1 Refused"))
                    .doesNotContain("Serving", "truthful.t3 Refused");
            assertThat(gateway.metric("server_refused_tables.*")).isEqualTo(4);
        } finally {
            Files.write(file, content);
            app.source("ALTER TABLE t0 DROP c; DROP TRIGGER loud; DROP TRIGGER unrelated");
            app.coldgate("adopt", "t0", "--same-table").succeeded();
        }
        reload(SETTINGS);
        assertThat(gateway.await("Serving")).doesNotContain("attention");
    }
}
