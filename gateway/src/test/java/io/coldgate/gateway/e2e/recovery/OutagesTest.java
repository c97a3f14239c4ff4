package io.coldgate.gateway.e2e.recovery;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Backups, a full server and a changed password stop no statement on other tables. A test that hangs has failed. */
@Tag("slow")
@Tag("mysql")
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OutagesTest {
    private static final LocalServer SERVER = Servers.withServiceAccount(Servers.start());

    private Installation app;
    private GatewayService gateway;
    private Client direct;
    private int plainTables;

    @BeforeEach
    void install() {
        app = new Installation(SERVER, "shop", "other")
                .source("""
                        CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL);
                        INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i, 0 FROM n;
                        CREATE TABLE later LIKE t;
                        INSERT INTO later SELECT * FROM t;
                        CREATE VIEW other.small AS SELECT 1 AS n;
                        """
                        + IntStream.range(0, 20)
                                .mapToObj(i -> "CREATE TABLE other.plain" + i + " (id INT PRIMARY KEY);")
                                .collect(joining()))
                .configure("tables: {shop.t: {archive_when: id <= 900}}")
                .purge();
        gateway = app.keep(BinlogServer.serve(app));
        direct = app.direct();
    }

    @AfterEach
    void close() {
        SERVER.source("ALTER USER coldgate@'127.0.0.1' IDENTIFIED BY '" + Servers.SERVICE_PASSWORD + "'");
        app.close();
    }

    @AfterAll
    static void stop() {
        SERVER.close();
    }

    private Client connect() {
        return app.gateway(gateway.address("main").getPort(), Client.TEXT);
    }

    /** A table that the gateway has never seen, a view, and the list of tables. */
    private void assertOtherTablesAnswer(Client client) {
        assertThat(client.value("SELECT COUNT(*) FROM other.plain" + plainTables++))
                .isEqualTo("0");
        assertThat(client.value("SELECT n FROM other.small")).isEqualTo("1");
        assertThat(client.rows("SHOW TABLES")).containsExactly(List.of("later"), List.of("t"));
    }

    private void endOwnConnections() {
        direct.rows("SELECT ID FROM information_schema.PROCESSLIST WHERE USER = 'coldgate'")
                .forEach(connection -> direct.ask("KILL " + connection.get(0)));
    }

    private Path rotatePassword() throws IOException {
        direct.run("ALTER USER coldgate@'127.0.0.1' IDENTIFIED BY 'rotated'");
        endOwnConnections();
        return Files.writeString(app.file(), Files.readString(app.file()).replace(Servers.SERVICE_PASSWORD, "rotated"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"FLUSH TABLES WITH READ LOCK", "as a dump"})
    void readsCarryOnDuringABackup(String lock) {
        Client before = connect();
        // These are worth settling, which is a write of the gateway's own.
        before.run("UPDATE t SET v = 1 WHERE id <= 100");
        Client backup = app.direct();
        backup.run(
                lock.startsWith("FLUSH")
                        ? lock
                        : direct.rows("SHOW TABLES").stream()
                                .map(table -> table.get(0) + " READ /*!32311 LOCAL */")
                                .collect(joining(", ", "LOCK TABLES ", "")));

        // For longer than what the gateway has read counts as recent.
        for (int i = 0; i < 5; i++) {
            for (Client client : List.of(before, connect())) {
                assertOtherTablesAnswer(client);
                assertThat(client.rows("SELECT COUNT(*), SUM(v) FROM t")).containsExactly(List.of("1000", "100"));
            }
            before.run("DO SLEEP(1)");
            assertThat(gateway.ready()).isTrue();
        }
        backup.run("UNLOCK TABLES");
    }

    @Test
    void clientsCarryOnWhileTheServerTakesNoMoreConnections() {
        Client client = connect();
        direct.run("SET GLOBAL max_connections = 20");
        List<Client> crowd = new ArrayList<>();
        try {
            app.account("filler", "BY PASSWORD", "SELECT ON shop.*");
            fill(crowd);
            assertOtherTablesAnswer(client);
            assertThat(client.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");

            // Now the gateway loses its own connections, and gets none back.
            direct.run("SET GLOBAL max_connections = 10");
            endOwnConnections();
            assertOtherTablesAnswer(client);
            client.run("INSERT INTO other.plain19 VALUES (1)");
        } finally {
            direct.run("SET GLOBAL max_connections = DEFAULT");
            crowd.forEach(Client::close);
        }
        Servers.await(
                "the archive", () -> client.ask("SELECT COUNT(*) FROM t").rows().equals(List.of(List.of("1000"))));
    }

    private static void fill(List<Client> crowd) {
        try {
            while (true) {
                crowd.add(new Client(SERVER.admin().port(), "shop", "filler", "filler", Client.TEXT));
            }
        } catch (IllegalStateException full) {
            assertThat(full).hasMessageContaining("Too many connections");
        }
    }

    @Test
    void clientsCarryOnUntilAReloadBringsTheNewPassword() throws IOException {
        Client before = connect();
        assertThat(before.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");

        rotatePassword();

        Servers.await(
                "the gateway to be shut out",
                () -> !gateway.endpoints().get(0).started().catalogCache().reachable());
        assertThat(gateway.ready()).isTrue();
        for (Client client : List.of(before, connect())) {
            assertOtherTablesAnswer(client);
            client.run("BEGIN", "INSERT INTO other.plain19 VALUES (1)", "ROLLBACK");
            assertThat(client.ask("SELECT COUNT(*) FROM t").message()).contains("refused the login");
        }
        assertThat(gateway.reload(app::configuration)).isTrue();
        assertThat(before.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
        assertThat(connect().ask("INSERT INTO t VALUES (5, 0)").error()).isEqualTo(1062);
    }

    @Test
    void aGatewayThatIsShutOutDoesNotRelayPastWhatItCannotKnow() throws IOException {
        try (Client early = connect()) {
            assertThat(early.value("SELECT COUNT(*) FROM later")).isEqualTo("1000");
        }
        app.configure("tables: {shop.t: {archive_when: id <= 900}, shop.later: {archive_when: id <= 900}}");
        rotatePassword();
        Client client = connect();

        direct.run("CREATE VIEW other.whole AS SELECT * FROM shop.t");
        assertThat(client.ask("SELECT COUNT(*) FROM other.whole").message()).contains("refused the login");

        client.close();
        Program purge = app.coldgate("archive", "--purge", "later").succeeded();
        assertThat(direct.value("SELECT COUNT(*) FROM later")).as(purge.out()).isEqualTo("100");
        Client after = connect();
        Answer refused = after.ask("SELECT COUNT(*) FROM later");
        assertThat(refused.message()).contains("refused the login");

        assertThat(gateway.reload(app::configuration)).isTrue();
        assertThat(after.value("SELECT COUNT(*) FROM later")).isEqualTo("1000");
        assertThat(after.value("SELECT COUNT(*) FROM other.whole")).isEqualTo("1000");
    }

    @Test
    void aGatewayThatIsShutOutFollowsDirectDdlThroughItsClients() throws IOException {
        Client client = connect();
        assertThat(client.value("SELECT COUNT(*) FROM other.plain18")).isEqualTo("0");
        rotatePassword();

        direct.run(
                "ALTER TABLE other.plain17 ADD n INT",
                "DROP TABLE other.plain18",
                "CREATE VIEW other.plain18 AS SELECT * FROM shop.t");

        Servers.await(
                "the view to be noticed",
                () -> client.ask("SELECT COUNT(*) FROM other.plain18").refused());
        assertThat(client.rows("SELECT n FROM other.plain17")).isEmpty();
        assertThat(connect().value("SELECT COUNT(*) FROM other.plain16")).isEqualTo("0");

        direct.run("RENAME TABLE t TO moved", "CREATE TABLE t LIKE moved");
        assertThat(client.ask("SELECT COUNT(*) FROM moved").refused()).isTrue();
        direct.run("DROP TABLE other.plain16", "ALTER TABLE moved RENAME other.plain16");
        Servers.await(
                "the rename to be noticed",
                () -> client.ask("SELECT COUNT(*) FROM other.plain16").refused());
    }

    @Test
    void anAccountWhosePasswordHasExpiredCanChangeItAndGoOn() {
        app.account("lapsed", "BY PASSWORD", "SELECT ON shop.*");
        direct.run("ALTER USER lapsed@'127.0.0.1' PASSWORD EXPIRE");
        Client client = app.keep(new Client(
                gateway.address("main").getPort(),
                "",
                "lapsed",
                "lapsed",
                "disconnectOnExpiredPasswords=false&readOnlyPropagatesToServer=false"));

        assertThat(client.ask("SELECT COUNT(*) FROM shop.t").error()).isEqualTo(1820);
        client.run(Servers.isMySql() ? "ALTER USER USER() IDENTIFIED BY 'new'" : "SET PASSWORD = PASSWORD('new')");

        assertThat(client.value("SELECT COUNT(*) FROM shop.t")).isEqualTo("1000");
    }

    @Test
    void aPollCostsTheSameWithManyArchivedTables() {
        int tables = 30;
        app.source(IntStream.range(0, tables)
                        .mapToObj(i ->
                                "CREATE TABLE many%d LIKE t; INSERT INTO many%1$d VALUES (1, 0), (2, 0);".formatted(i))
                        .collect(joining()))
                .configure(IntStream.range(0, tables)
                        .mapToObj(i -> "shop.many" + i + ": {archive_when: id = 1}")
                        .collect(joining(", ", "tables: {", "}")));

        Program purge = app.coldgate("archive", "--purge").succeeded();

        assertThat(purge.err()).doesNotContain("waiting", "paused");
        assertThat(connect().value("SELECT COUNT(*) FROM many7")).isEqualTo("2");
        // Each poll reads the server's status once. In the background, one table is looked at in every ten polls.
        direct.run("DO SLEEP(2.5)");
        long polls = status("Com_show_status");
        long queries = status("Questions");
        direct.run("DO SLEEP(5)");
        queries = status("Questions") - queries;
        polls = status("Com_show_status") - polls - 3;
        assertThat(polls).isPositive();
        assertThat(queries).isLessThanOrEqualTo(5 * polls);
    }

    private long status(String name) {
        return Long.parseLong(
                direct.rows("SHOW GLOBAL STATUS LIKE '" + name + "'").get(0).get(1));
    }
}
