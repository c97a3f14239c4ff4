package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.coldgate.gateway.cli.Main;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.MonitoredGateway;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.Snapshot;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Clients that bypass the gateway, and stored programs, must be dealt with before a table's rows first leave MySQL. */
@Tag("mysql")
class DirectClientsTest {
    private static final String TABLES = "tables: {direct_app.t: {archive_when: id < 3}}\n";

    private Installation app;

    @BeforeEach
    void install() {
        app = new Installation("direct_app", "direct_other").source("""
                        CREATE TABLE parent (id INT PRIMARY KEY); CREATE TABLE plain (id INT);
                        CREATE TABLE t (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE);
                        INSERT INTO t (id) VALUES (1), (2), (3), (4);
                        """).configure(TABLES);
    }

    @AfterEach
    void close() {
        app.close();
    }

    private Client connect(String user, int port) {
        return app.keep(new Client(port, "", user, user, Client.TEXT));
    }

    private Client connectDirectly(String user, String... grants) {
        app.account(user, "BY PASSWORD", grants);
        return connect(user, Servers.main().admin().port());
    }

    private List<String> blockers(String key) throws IOException {
        return new ObjectMapper()
                .readTree(app.coldgate("check", "--json").out())
                .at("/results/0/blockers")
                .findValuesAsText(key);
    }

    private List<String> blockingUsers() throws IOException {
        return blockers("problem").stream()
                .map(problem -> problem.substring(0, problem.indexOf('@')))
                .toList();
    }

    private String hotRows() {
        return app.direct().value("SELECT COUNT(*) FROM t");
    }

    @Test
    void everyWayToTheRowsBlocksAndNoOtherGrantDoes() throws IOException {
        app.source("""
                CREATE VIEW direct_other.v AS SELECT id FROM direct_app.t; CREATE PROCEDURE direct_other.p() SELECT * FROM direct_app.t;
                CREATE PROCEDURE direct_other.q() SELECT 1; CREATE ROLE inner_role, outer_role, idle_role;
                GRANT SELECT ON direct_app.t TO inner_role; GRANT inner_role TO outer_role; GRANT SELECT ON direct_app.plain TO idle_role;
                CREATE USER elsewhere@'10.9.%'; GRANT SELECT ON direct_app.* TO elsewhere@'10.9.%';
                """).configure("acknowledge: [direct_other.p]\n" + TABLES);
        app.keep(() -> app.source("DROP ROLE inner_role, outer_role, idle_role; DROP USER elsewhere@'10.9.%'"));
        Map<String, String> able = Map.of(
                "by_server", "SELECT ON *.*",
                "by_schema", "DELETE ON direct_app.*",
                "by_pattern", "INSERT ON `direct\\_a%`.*",
                "by_table", "DROP ON direct_app.t",
                "by_column", "SELECT (id) ON direct_app.t",
                "by_view", "SELECT ON direct_other.v",
                "by_routine", "EXECUTE ON PROCEDURE direct_other.p",
                "by_cascade", "DELETE ON direct_app.parent",
                "by_role", "outer_role");
        able.forEach(this::connectDirectly);
        Map.of(
                        "agent", "PROCESS ON *.*",
                        "other_table", "ALL ON direct_app.plain",
                        "other_routine", "EXECUTE ON PROCEDURE direct_other.q",
                        "parent_reader", "SELECT ON direct_app.parent",
                        "other_role", "idle_role",
                        "elsewhere", "USAGE ON *.*")
                .forEach(this::connectDirectly);
        app.account("absent", "BY PASSWORD", "SELECT ON direct_app.*");
        assertThat(blockingUsers()).containsExactlyInAnyOrderElementsOf(able.keySet());
    }

    @Test
    void aRoleThatEveryAccountHasCounts() throws IOException {
        connectDirectly("agent", "PROCESS ON *.*");
        assertThat(blockingUsers()).isEmpty();
        app.source(
                Servers.isMySql()
                        ? "CREATE ROLE everyone; GRANT SELECT ON direct_app.t TO everyone; SET GLOBAL mandatory_roles = '`everyone`@`%`'"
                        : "GRANT SELECT ON direct_app.t TO PUBLIC");
        app.keep(() -> app.source(
                Servers.isMySql()
                        ? "SET GLOBAL mandatory_roles = ''; DROP ROLE everyone"
                        : "REVOKE SELECT ON direct_app.t FROM PUBLIC"));
        assertThat(blockingUsers()).containsExactly("agent");
    }

    @Test
    void aReplicasClientsBlockAndSoDoesNotSeeingThem() throws IOException {
        // Any second server will do for a replica.
        LocalServer replica = Servers.twin();
        replica.source(
                "CREATE USER reports@'127.0.0.1' IDENTIFIED BY 'reports', lookout@'127.0.0.1' IDENTIFIED BY 'lookout'; GRANT SELECT ON *.* TO reports@'127.0.0.1'");
        app.keep(() -> replica.source("DROP USER reports@'127.0.0.1', lookout@'127.0.0.1'"));
        connect("reports", replica.admin().port());
        app.configure(
                "replicas: [{host: 127.0.0.1, port: " + replica.admin().port() + ", user: lookout, password: lookout}]",
                TABLES);
        assertThat(blockers("remedy")).singleElement().asString().contains("GRANT PROCESS ON *.* TO `lookout`");
        // It cannot read the grant tables there, so it cannot tell.
        replica.source("GRANT PROCESS ON *.* TO lookout@'127.0.0.1'");
        assertThat(blockers("problem"))
                .singleElement()
                .asString()
                .contains("reports@127.0.0.1 is connected directly to "
                        + replica.admin().address());
    }

    @Test
    void aSessionWhoseAccountIsGoneBlocks() throws IOException {
        app.source("CREATE USER gone@'127.0.0.1' IDENTIFIED BY 'gone'; GRANT SELECT ON *.* TO gone@'127.0.0.1'");
        Client gone = connect("gone", Servers.main().admin().port());
        app.source("RENAME USER gone@'127.0.0.1' TO renamed@'127.0.0.1'");
        app.keep(() -> app.source("DROP USER renamed@'127.0.0.1'"));
        assertThat(gone.value("SELECT COUNT(*) FROM direct_app.t")).isEqualTo("4");
        assertThat(blockingUsers()).containsExactly("gone");
    }

    @Test
    void theFirstPurgeWaitsUntilTheClientHasMovedAndCheckPrintsWhatConfinesIt() throws IOException {
        app.source("CREATE USER cron@'%' IDENTIFIED BY 'cron'; GRANT SELECT ON direct_app.* TO cron@'%'");
        app.keep(() -> app.source("DROP USER IF EXISTS cron@'%', cron@'127.0.0.1'"));
        Client direct = connect("cron", Servers.main().admin().port());
        app.coldgate("archive").succeeded();
        Program purge = app.coldgate("archive", "--purge");
        assertThat(purge.status()).isOne();
        assertThat(purge.err()).contains("cron@127.0.0.1 is connected directly", "direct_clients: [cron]");
        assertThat(hotRows()).isEqualTo("4");

        app.source(blockers("remedy").get(0).replaceAll(".*: (RENAME USER .*?);.*", "$1"));
        assertThat(app.direct().value("SELECT GROUP_CONCAT(Host) FROM mysql.user WHERE User = 'cron'"))
                .isEqualTo("127.0.0.1");
        assertThat(blockingUsers()).containsExactly("cron");
        direct.close();
        Client moved = connect("cron", app.gatewayPort());
        app.purge();
        assertThat(hotRows()).isEqualTo("2");
        assertThat(moved.value("SELECT COUNT(*) FROM direct_app.t")).isEqualTo("4");
    }

    @Test
    void noLoadImportOrScheduleIsTheFirstToTakeRowsAway() throws IOException, InterruptedException {
        connectDirectly("cron", "SELECT ON direct_app.*");
        Snapshot export = new Snapshot(Servers.temporaryFolder().resolve("monday"), app.direct()).table("t", 10);
        Program imported = app.coldgate("import-export", "--already-deleted", export.uri(), "t");
        assertThat(imported.status()).isOne();
        assertThat(imported.err()).contains("cron@127.0.0.1 is connected directly");

        Path file = Files.writeString(app.file().resolveSibling("old.csv"), "id\n-1\n");
        assertThat(app.coldgate("load", "t", file.toString()).succeeded().err())
                .contains("every row goes to MySQL", "cron@127.0.0.1 is connected directly");

        app.configure("monitor: off\nschedule: {every: 1s, purge: true}\n" + TABLES);
        StringWriter log = new StringWriter();
        PrintWriter both = new PrintWriter(log, true);
        Thread serve =
                new Thread(() -> Main.run(both, both, "serve", "-c", app.file().toString()));
        serve.start();
        try {
            Servers.await("a turn", () -> log.toString().contains("had problems"));
        } finally {
            serve.interrupt();
            serve.join();
        }
        assertThat(log.toString()).contains("cron@127.0.0.1 is connected directly");
        assertThat(hotRows()).isEqualTo("5");
    }

    @Test
    void afterwardsTheyShowOnThePageAndInAMetric() throws IOException {
        connectDirectly("known", "SELECT ON direct_app.*");
        app.configure("tables: {direct_app.t: {archive_when: id < 3, direct_clients: [known@10.%]}}");
        assertThat(blockingUsers()).containsExactly("known");
        app.configure("tables: {direct_app.t: {archive_when: id < 3, direct_clients: [known@127.%]}}")
                .purge();

        connectDirectly("late", "UPDATE ON direct_app.t");
        connect("late", Servers.main().admin().port());
        connectDirectly("agent", "PROCESS ON *.*");
        assertThat(blockingUsers()).isEmpty();
        MonitoredGateway gateway = MonitoredGateway.serve(app);
        connect("late", gateway.port());
        assertThat(gateway.await(
                        "Client late@127.0.0.1 Bypasses the gateway It misses the archived rows of direct_app.t"))
                .containsPattern("known@127.0.0.1 \\S+ 1 Acknowledged")
                .doesNotContain("agent@", "Client known");
        assertThat(gateway.metric("direct_connections\\{acknowledged=\"false\".*"))
                .isEqualTo(2);
        assertThat(gateway.metric("direct_connections\\{acknowledged=\"true\".*user=\"known\"}"))
                .isOne();
    }

    @Test
    void aProcedureThatBuildsSqlIsAcknowledgedOnceAndByAReload() {
        String tables = "tables: {direct_app.t: {archive_when: id < 3}, direct_other.u: {archive_when: id < 3}}";
        app.source("""
                        CREATE TABLE direct_other.u (id INT PRIMARY KEY) SELECT 1 AS id;
                        DELIMITER //
                        CREATE PROCEDURE dynamic() BEGIN PREPARE s FROM 'DO 1'; EXECUTE s; END//
                        CREATE PROCEDURE caller() CALL dynamic()//
                        """).configure(tables);
        MonitoredGateway gateway = MonitoredGateway.serve(app);
        assertThat(app.coldgate("check").out())
                .contains("direct_app.t: blocked", "direct_other.u: blocked", "top level");

        app.configure("acknowledge: [direct_app.dynamic]\n" + tables).purge();
        Client client = app.gateway(gateway.port(), Client.TEXT);
        assertThat(client.ask("CALL caller()").error()).isEqualTo(1235);
        assertThat(gateway.service().reload(app::configuration)).isTrue();
        Servers.await("the next poll", () -> client.ask("CALL caller()").error() == 0);
        client.run("CALL dynamic()");

        assertThat(gateway.service().reload(app.configure(tables)::configuration))
                .isTrue();
        Servers.await("the next poll", () -> client.ask("CALL dynamic()").error() == 1235);
    }
}
