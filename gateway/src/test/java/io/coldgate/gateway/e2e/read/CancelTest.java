package io.coldgate.gateway.e2e.read;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.WatchedStore;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What happens to a scan that fails, is cancelled, or loses its client. */
@Tag("mysql")
class CancelTest {
    private static Installation app;

    private final WatchedStore store = new WatchedStore();
    private int port;

    @BeforeAll
    static void archive() {
        app = new Installation("cancelled")
                .source("SET @rows = 3000;" + Servers.resource("history.sql"))
                .configure("tables: {cancelled.action_log: {archive_when: id > 0, file_rows: 1000}}")
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @BeforeEach
    void startWithAnEmptyCache() {
        port = app.serve(store::around, EnumSet.allOf(Optimisation.class));
    }

    /** Runs an action while the scan waits for its first request. */
    private void duringTheFirstRead(Runnable action) {
        AtomicBoolean first = new AtomicBoolean(true);
        store.beforeRead(key -> {
            if (first.getAndSet(false)) {
                action.run();
            }
        });
    }

    @Test
    void aFailureInMidResultEndsInAnErrorAndLeavesTheConnectionUsable() {
        store.beforeRead(key -> {
            if (key.contains("00000003-")) {
                throw new ColdgateException("S3 is down");
            }
        });
        Client client = app.gateway(port, Client.TEXT);
        assertThat(client.ask("SELECT * FROM action_log").message()).isEqualTo("Coldgate: S3 is down");
        assertThat(client.value("SELECT COUNT(*) FROM bases")).isEqualTo("2000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"KILL QUERY", "another gateway", "cancel", "timeout", "KILL CONNECTION", "disconnect"})
    void aCancelledScanStopsReading(String how) throws SQLException {
        Client client = app.gateway(port, Client.TEXT);
        Client other = app.gateway(port, Client.TEXT);
        String id = client.value("SELECT CONNECTION_ID()");
        boolean ends = how.equals("KILL CONNECTION") || how.equals("disconnect");
        Statement statement = client.jdbc().createStatement();
        if (how.equals("timeout")) {
            client.run(Servers.isMySql() ? "SET max_execution_time = 4000" : "SET max_statement_time = 4");
        }
        CompletableFuture<Boolean> stopped = new CompletableFuture<>();
        duringTheFirstRead(() -> {
            switch (how) {
                case "cancel" -> cancel(statement);
                case "timeout" -> Threads.sleep(Duration.ofMillis(4100));
                case "disconnect" -> client.close();
                case "another gateway" -> app.gateway().run("DO SLEEP(1)", "KILL QUERY " + id, "DO SLEEP(1)");
                default -> other.run(how + " " + id);
            }
            Servers.await(
                    "the session to end",
                    () -> !ends
                            || other.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = " + id)
                                    .isEmpty());
            other.run("DO SLEEP(0.1)");
            stopped.complete(true);
        });
        assertThatThrownBy(() -> statement.executeQuery("SELECT SUM(cost) FROM action_log"))
                .isInstanceOf(SQLException.class);
        assertThat(stopped).succeedsWithin(Duration.ofMinutes(1));
        other.run("DO SLEEP(0.3)");
        assertThat(store.takeReads()).as("only the first file's index").hasSize(1);
        assertThat((ends ? other : client).value("SELECT cost FROM action_log WHERE id = 1"))
                .isEqualTo("13.97");
    }

    private static void cancel(Statement statement) {
        try {
            statement.cancel();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Test
    void controlCInTheCommandLineClientStopsTheScan() throws IOException {
        ProcessBuilder command = new ProcessBuilder(
                        LocalServer.mariaDbPrograms().resolve("mariadb").toString(),
                        "--no-defaults",
                        "-h127.0.0.1",
                        "-P" + port,
                        "-uadmin",
                        "cancelled")
                .redirectErrorStream(true);
        command.environment().put("MYSQL_PWD", Servers.main().admin().password());
        Process client = command.start();
        Client direct = app.direct();
        Supplier<String> kills =
                () -> direct.rows("SHOW GLOBAL STATUS LIKE 'Com_kill'").toString();
        String before = kills.get();
        duringTheFirstRead(() -> {
            Program.run(new ProcessBuilder("bash", "-c", "kill -INT " + client.pid()))
                    .succeeded();
            Servers.await("the client's KILL", () -> !kills.get().equals(before));
            direct.run("DO SLEEP(0.5)");
        });
        try (OutputStream input = client.getOutputStream()) {
            input.write("SELECT SUM(cost) FROM action_log;\n".getBytes(US_ASCII));
        }
        assertThat(new String(client.getInputStream().readAllBytes(), UTF_8)).contains("ERROR 1317");
        assertThat(store.takeReads()).hasSize(1);
    }
}
