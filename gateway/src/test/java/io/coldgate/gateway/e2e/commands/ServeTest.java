package io.coldgate.gateway.e2e.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.error.StackTraces;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.GatewayProcess;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.RawClient;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code serve} as a process with the launcher's heap: its log, its signals and its connections. */
class ServeTest {
    private static Installation app;

    @BeforeAll
    static void install() {
        app = new Installation("served").source("CREATE TABLE t (id INT PRIMARY KEY, note VARCHAR(40))");
        app.account("served", "BY ''", "ALL ON served.*");
    }

    @AfterAll
    static void remove() {
        app.close();
    }

    private static RawClient login(GatewayProcess gateway) {
        return app.keep(new RawClient(gateway.port())).login("served", "served");
    }

    @Test
    void itReloadsKeepsValuesOutOfItsLogAndDrains() throws IOException {
        try (GatewayProcess gateway = new GatewayProcess(app.configure("").file(), "512m")) {
            reloadsAllOrNothing(gateway);
            logsNoValues(gateway);
            drains(gateway);
        }
    }

    private static void reloadsAllOrNothing(GatewayProcess gateway) throws IOException {
        RawClient client = login(gateway);
        String large = "DO '" + "x".repeat(2 << 20) + "'";
        Map.of(
                        "limits: {packet_mb: 1, connections: many}", "limits.connections: 'many' is not a whole number",
                        "limits: {packet_mb: 1, cache_mb: 64}", "a change to limits.cache_mb needs a restart",
                        "limits: {packet_mb: 1, memory_mb: 900}", "set JAVA_OPTS=-Xmx",
                        "limits: {packet_mb: 1}\ntls: {certificate: no.pem, key: no.key}", "cannot load the TLS files")
                .forEach((settings, problem) -> {
                    app.configure(settings);
                    assertThat(gateway.reload()).contains("the old one stands", problem);
                });
        String file = Files.readString(app.configure("limits: {packet_mb: 1}").file());
        for (String password : List.of("password:hush", "password: \"hush")) {
            Files.writeString(app.file(), file.replace("password: " + Servers.SERVICE_PASSWORD, password));
            assertThat(gateway.reload()).contains("the old one stands");
        }
        assertThat(client.query(large).answer()).isEqualTo("ok");
        Files.writeString(app.file(), file.replace("password: " + Servers.SERVICE_PASSWORD, "password: hush"));
        assertThat(gateway.reload()).contains("was reloaded");

        app.configure("limits: {packet_mb: 1}\nslow_query_ms: 0\ndrain_time: 1h");
        assertThat(gateway.reload()).contains("was reloaded");
        assertThat(client.query(large).answer()).startsWith("1153 ");
    }

    private static void logsNoValues(GatewayProcess gateway) {
        RawClient client = login(gateway);
        assertThatThrownBy(() -> new Client(gateway.port(), "served", "served", "hush", ""))
                .hasMessageContaining("denied");
        for (String sql : List.of(
                "INSERT INTO t VALUES (987654, 'hush') /* hush */",
                "INSERT INTO t VALUES (987654, \"hush\") -- hush",
                "CREATE USER other IDENTIFIED BY 'hush'",
                "create user other identified by hush",
                "SELECT 'it's hush'",
                "SELECT /*+ hush */ 0x987654, x'987654', 'a\\' hush', 1.987654e3",
                "SET NAMES gbk",
                "SELECT '\u00bf\\', ' hush '",
                "SET NAMES utf8mb4, sql_mode = 'NO_BACKSLASH_ESCAPES'",
                "SELECT 'a\\', ' hush '",
                "SELECT COUNT(*) FROM t\nWHERE note = 'hush'")) {
            client.query(sql).answer();
        }
        Servers.await("the log", () -> gateway.log().contains("shape=SELECT COUNT(*) FROM t WHERE note = ?"));
        assertThat(gateway.log())
                .contains("path=relay outcome=ok", "shape=INSERT INTO t VALUES (?, ...)", "path=relay outcome=error")
                .doesNotContain("hush", "987654", Servers.SERVICE_PASSWORD);
        assertThat(gateway.metrics())
                .contains(
                        "coldgate_reloads_total{outcome=\"ok\"} 2.0", "coldgate_errors_total{name=\"packet_size\"} 1.0")
                .doesNotContain("hush", Servers.SERVICE_PASSWORD);
    }

    private static void drains(GatewayProcess gateway) {
        Client direct = app.direct();
        RawClient idle = login(gateway);
        RawClient writing = login(gateway);
        RawClient running = login(gateway);
        RawClient stubborn = login(gateway);
        writing.query("BEGIN").answer();
        writing.query("INSERT INTO t VALUES (1, '')").answer();
        stubborn.query("BEGIN").answer();
        stubborn.query("INSERT INTO t VALUES (2, '')").answer();
        direct.run("DO GET_LOCK('served', 0)");
        running.query("SELECT GET_LOCK('served', 100)");
        Servers.await(
                "the statement",
                () -> direct.value(
                                "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User lock' AND USER = 'served'")
                        .equals("1"));

        gateway.process().destroy();
        assertThat(idle.answer()).startsWith("1053 Coldgate: the gateway is stopping");
        assertThat(idle.isClosed()).isTrue();
        Servers.await("the log", () -> gateway.log().contains("draining"));
        assertThatThrownBy(() -> new RawClient(gateway.port())).hasMessageContaining("refused");

        direct.run("DO RELEASE_LOCK('served')");
        assertThat(running.answer()).isEqualTo("1 rows");
        assertThat(running.answer()).startsWith("1053 ");
        assertThat(writing.query("INSERT INTO t VALUES (3, '')").answer()).isEqualTo("ok");
        assertThat(writing.query("COMMIT").answer()).isEqualTo("ok");
        assertThat(writing.answer()).startsWith("1053 ");
        assertThat(writing.isClosed()).isTrue();

        assertThat(stubborn.query("SELECT 1").answer()).isEqualTo("1 rows");
        gateway.process().destroy();
        assertThat(gateway.process().onExit().join().exitValue()).isZero();
        assertThat(stubborn.isClosed()).isTrue();
        assertThat(gateway.log()).contains("cutting off");
        assertThat(direct.value("SELECT GROUP_CONCAT(id ORDER BY id) FROM t WHERE id < 9"))
                .isEqualTo("1,3");
    }

    @Test
    void readinessEndsWithTheDrainAndTheDrainWithItsTime() {
        Configuration configuration = app.configure("drain_time: 0s").configuration();
        try (ObjectStore store = configuration.openStore();
                GatewayService service = new GatewayService(configuration, store, EnumSet.allOf(Optimisation.class));
                RawClient client = new RawClient(service.address("main").getPort())) {
            Servers.await("readiness", service::ready);
            client.login("served", "served").query("BEGIN").answer();
            assertThat(service.drain(() -> false)).isEqualTo(1);
            assertThat(service.ready()).isFalse();
        }
    }

    @Test
    void aFailureIsLoggedWithoutTheValuesThatItQuotes() {
        StringWriter trace = new StringWriter();
        StackTraces.withoutMessages(new IllegalStateException(catchThrowable(() -> Long.parseLong("hush"))))
                .printStackTrace(new PrintWriter(trace));
        assertThat(trace.toString())
                .contains("NumberFormatException", "Long.parseLong")
                .doesNotContain("hush");

        Configuration configuration = app.configure("").configuration();
        try (ObjectStore store = configuration.openStore();
                Shard shard = configuration.shards().get(0).connect(store)) {
            for (String rows : List.of("(456789, ''), (456789, '')", "('456789 or so', '')", "(hush 456789)")) {
                assertThatThrownBy(() -> shard.server().call(db -> db.update("INSERT INTO served.t VALUES " + rows)))
                        .isInstanceOf(DatabaseException.class)
                        .hasMessageContaining("answered: ")
                        .hasMessageNotContaining("456789");
            }
        }
    }

    @Test
    @Tag("slow")
    void theScheduleTakesUpATableThatAReloadAdds() {
        try (Installation other = new Installation("added")
                        .source("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);")
                        .configure("schedule: {every: 1s}");
                GatewayProcess gateway = new GatewayProcess(other.file(), "512m")) {
            other.configure("schedule: {every: 1s}\ntables: {added.t: {archive_when: id < 3}}");
            assertThat(gateway.reload()).contains("was reloaded");
            Servers.await("a turn", () -> gateway.log().contains("added.t: copied 2 rows"));
        }
    }

    @Test
    @Tag("slow")
    void itHoldsTwoThousandConnections() {
        Client direct = app.direct();
        String usual = direct.value("SELECT @@max_connections");
        direct.run("SET GLOBAL max_connections = 2200");
        List<RawClient> clients = new ArrayList<>();
        try (GatewayProcess gateway = new GatewayProcess(app.configure("").file(), "512m")) {
            while (clients.size() < 2000) {
                clients.add(login(gateway));
            }
            clients.forEach(client -> client.query("SELECT COUNT(*) FROM t"));
            assertThat(clients.stream().map(RawClient::answer)).containsOnly("1 rows");
            assertThat(direct.value("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = 'served'"))
                    .isEqualTo("2000");
        } finally {
            clients.forEach(RawClient::close);
            Servers.await(
                    "the sessions to end",
                    () -> direct.value("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = 'served'")
                            .equals("0"));
            direct.run("SET GLOBAL max_connections = " + usual);
        }
    }
}
