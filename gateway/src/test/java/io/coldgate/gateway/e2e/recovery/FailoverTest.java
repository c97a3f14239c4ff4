package io.coldgate.gateway.e2e.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Forwarder;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The shard's address comes to lead to another server, which is a real replica of the first. */
@Tag("slow")
@Tag("mysql")
class FailoverTest {
    private static final String COUNTS = "SELECT COUNT(*), COUNT(DISTINCT id), SUM(v) FROM t";

    private LocalServer primary;
    private LocalServer replica;
    private Installation app;
    private Forwarder name;

    @BeforeEach
    void install() throws IOException {
        CompletableFuture<LocalServer> second = Installation.background(Replicas::server);
        primary = Replicas.server();
        replica = second.join();
        Replicas.follow(replica, primary);
        app = new Installation(primary, "shop").source("""
                CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL);
                INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i, 0 FROM n;
                CREATE TABLE plain (id INT PRIMARY KEY);
                """);
        name = app.keep(new Forwarder(primary.admin().port()));
        leadTo(name, "");
    }

    private void leadTo(Forwarder address, String shardSettings) throws IOException {
        app.configure(shardSettings, "tables: {shop.t: {archive_when: id <= 900}}");
        Files.writeString(
                app.file(),
                Files.readString(app.file())
                        .replace("port: " + primary.admin().port() + ",", "port: " + address.port() + ","));
    }

    @AfterEach
    void close() {
        primary.restart();
        app.close();
        primary.close();
        replica.close();
    }

    private GatewayService serve() {
        return app.keep(BinlogServer.serve(app));
    }

    private Client connect(GatewayService gateway) {
        return app.keep(new Client(gateway.address("main").getPort(), "shop", "app", "app", Client.TEXT));
    }

    private static void assertWhole(Client client, int sum) {
        assertThat(client.rows(COUNTS)).containsExactly(List.of("1000", "1000", Integer.toString(sum)));
        assertThat(client.ask("INSERT INTO t VALUES (5, 0)").error()).isEqualTo(1062);
    }

    @Test
    void aGatewayMovesWithTheNameThoughTheOldServerStaysUp() {
        GatewayService gateway = serve();
        Client early = connect(gateway);
        assertWhole(early, 0);
        Replicas.awaitCaughtUp(replica, primary);
        primary.source("SET GLOBAL read_only = 1");
        Replicas.promote(replica);
        name.moveTo(replica.admin().port());

        app.purge();

        assertWhole(connect(gateway), 0);
        assertThat(app.keep(Replicas.connect(replica, "shop")).value("SELECT COUNT(*) FROM t"))
                .isEqualTo("100");
        // The session that stayed behind is routed by the old server's catalog, where nothing is archived.
        assertThat(early.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
    }

    @Test
    void scheduledWorkFollowsTheNameWithoutAClient() {
        GatewayService gateway = serve();
        Replicas.awaitCaughtUp(replica, primary);
        primary.stop();
        Replicas.promote(replica);
        name.moveTo(replica.admin().port());

        Servers.await(
                "the gateway to move",
                () -> gateway.endpoints()
                        .get(0)
                        .started()
                        .readContext()
                        .shard()
                        .server()
                        .run()
                        .description()
                        .contains(" " + replica.admin().port() + " "));
        assertThat(gateway.ready()).isTrue();
    }

    @Test
    void anEqualEpochOfAnotherHistoryIsNotTrusted() throws IOException {
        app.purge();
        GatewayService first = serve();
        Forwarder othersName = app.keep(new Forwarder(primary.admin().port()));
        leadTo(othersName, "");
        GatewayService second = serve();
        Replicas.awaitCaughtUp(replica, primary);
        replica.source("STOP REPLICA");
        Client direct = app.keep(Replicas.connect(primary, "shop"));
        String epoch = "SELECT epoch FROM _coldgate_guard";
        String before = direct.value(epoch);

        Client lost = connect(first);
        lost.run("UPDATE t SET v = 1 WHERE id <= 200");
        Servers.await(
                "the tombstones to settle",
                () -> !lost.rows(COUNTS).isEmpty() && !direct.value(epoch).equals(before));
        assertWhole(lost, 200);
        String reached = direct.value(epoch);
        primary.stop();
        Replicas.promote(replica);

        othersName.moveTo(replica.admin().port());
        Client moved = connect(second);
        moved.run("UPDATE t SET v = 1 WHERE id BETWEEN 501 AND 600");
        Client promoted = app.keep(Replicas.connect(replica, "shop"));
        Servers.await(
                "the same epoch",
                () -> !moved.rows(COUNTS).isEmpty() && promoted.value(epoch).equals(reached));

        name.moveTo(replica.admin().port());
        assertWhole(connect(first), 100);
        assertWhole(moved, 100);
    }

    @Test
    void aSessionOnAServerThatNoJobKnowsOfNeverSeesTheHotRowsAlone() {
        Replicas.awaitCaughtUp(replica, primary);
        name.moveTo(replica.admin().port());
        GatewayService gateway = serve();
        Client reader = connect(gateway);
        assertThat(reader.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
        // The whole purge reaches the replica at once.
        replica.source("STOP REPLICA");
        name.moveTo(primary.admin().port());
        app.purge();
        name.moveTo(replica.admin().port());
        Client direct = app.keep(Replicas.connect(replica, "shop"));

        direct.run("START REPLICA");

        Servers.await("the purge to be read through", () -> {
            boolean purged = direct.value("SELECT COUNT(*) FROM t").equals("100");
            Answer answer = reader.ask("SELECT COUNT(*) FROM t");
            if (answer.refused()) {
                assertThat(answer.message()).contains("try again");
            } else {
                assertThat(answer.rows()).containsExactly(List.of("1000"));
            }
            return purged && !answer.refused();
        });
    }

    @Test
    void aTransactionOnAReplicaThatIsOlderThanARestoreIsRefused() {
        app.purge();
        Replicas.awaitCaughtUp(replica, primary);
        name.moveTo(replica.admin().port());
        GatewayService gateway = serve();
        Client reader = connect(gateway);
        reader.run("BEGIN", "SELECT * FROM plain");
        name.moveTo(primary.admin().port());

        app.coldgate("restore", "t").succeeded();

        Servers.await("the end of the archive", () -> {
            Answer answer = reader.ask("SELECT COUNT(*) FROM t");
            assertThat(answer.rows()).isIn(List.of(), List.of(List.of("1000")));
            return answer.message().contains("start a new transaction");
        });
        reader.run("COMMIT");
        assertThat(reader.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
    }

    @Test
    void aFirstPurgeWaitsForTheSessionsOnAListedReplica() throws IOException {
        replica.source("SET sql_log_bin = 0; GRANT " + (Servers.isMySql() ? "REPLICATION CLIENT" : "SLAVE MONITOR")
                + " ON *.* TO coldgate@'127.0.0.1'");
        leadTo(name, "replicas: [{host: 127.0.0.1, port: " + replica.admin().port() + ", listen: '127.0.0.1:0'}]");
        Replicas.awaitCaughtUp(replica, primary);
        int port = serve().endpoints().get(1).address().getPort();
        Client reader = app.keep(new Client(port, "shop", "app", "app", Client.TEXT));
        String id = reader.value("SELECT CONNECTION_ID()");
        Client gate = app.keep(Replicas.connect(replica, "shop"));
        gate.run("DO GET_LOCK('gate', 0)");
        CompletableFuture<Answer> read = Installation.background(
                () -> reader.ask("SELECT COUNT(*) FROM t WHERE id > 1 OR GET_LOCK('gate', 600)"));
        Servers.await(
                "the read",
                () -> !gate.rows("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'")
                        .isEmpty());

        StringWriter notes = new StringWriter();
        CompletableFuture<Program> purge = Installation.background(() -> app.coldgate(notes, "archive", "--purge"));

        Servers.await("the pause", () -> purge.isDone() || notes.toString().contains("connection " + id + " "));
        assertThat(notes.toString())
                .contains("replica 127.0.0.1:" + replica.admin().port());
        assertThat(app.direct().value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
        gate.run("DO RELEASE_LOCK('gate')");
        read.join();
        purge.join().succeeded();
        Replicas.awaitCaughtUp(replica, primary);
        assertThat(reader.value("SELECT COUNT(*) FROM t")).isEqualTo("1000");
    }
}
