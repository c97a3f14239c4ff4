package io.coldgate.gateway.e2e.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.schema.IdentityCatalog;
import io.coldgate.archive.schema.TableIdentity;
import io.coldgate.core.mysql.Server;
import io.coldgate.execution.catalog.CatalogCache;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.BinlogServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Forwarder;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A gateway relies on fences only where jobs run. Neither server here is read-only, or configured as a reader. */
@Tag("mysql")
class WritableReplicaTest {
    private static final String NEWER_ROWS = "SELECT COUNT(*) FROM t WHERE id > 4";
    private static LocalServer source;
    private static LocalServer copy;
    private Installation app;
    private Installation onCopy;
    private Forwarder name;

    @BeforeAll
    static void start() {
        CompletableFuture<LocalServer> second = Installation.background(Replicas::server);
        source = Replicas.server();
        copy = second.join();
    }

    @AfterAll
    static void stop() {
        source.close();
        copy.close();
    }

    /** Jobs reach the source by a name that can move. */
    @BeforeEach
    void install() throws IOException {
        app = new Installation(source, "copied");
        onCopy = new Installation(copy, "copied");
        followWritably(copy, source);
        name = app.keep(new Forwarder(source.admin().port()));
        app.source("""
                CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL DEFAULT 0);
                INSERT INTO t (id) VALUES (1), (2), (3), (4), (5), (6), (7), (8);
                CREATE TABLE later (PRIMARY KEY (id)) SELECT * FROM t;
                """);
        purge("t", 4);
        Replicas.awaitCaughtUp(copy, source);
    }

    @AfterEach
    void close() {
        Replicas.promote(copy);
        Replicas.promote(source);
        app.close();
        onCopy.close();
    }

    private static void followWritably(LocalServer replica, LocalServer from) {
        Replicas.follow(replica, from);
        replica.source("SET GLOBAL read_only = 0");
    }

    private Path configuration(int port, int lastId) throws IOException {
        app.configure("tables: {copied.t: {archive_when: id <= %1$d}, copied.later: {archive_when: id <= %1$d}}"
                .formatted(lastId));
        return Files.writeString(
                app.file(),
                Files.readString(app.file()).replace("port: " + source.admin().port() + ",", "port: " + port + ","));
    }

    private void purge(String table, int lastId) throws IOException {
        configuration(name.port(), lastId);
        app.coldgate("archive", "--purge", table).succeeded();
    }

    private GatewayService serve(int port) throws IOException {
        configuration(port, 4);
        return app.keep(BinlogServer.serve(app));
    }

    private Client connect(GatewayService gateway) {
        return app.keep(new Client(gateway.address("main").getPort(), "copied", "app", "app", Client.TEXT));
    }

    private static boolean reliesOnFences(GatewayService gateway) {
        CatalogCache catalog = gateway.endpoints().get(0).started().catalogCache();
        catalog.refresh();
        return !catalog.mayBeReplica();
    }

    /** Starts replication, and reads the moment that the purge has arrived, which is sooner than the next poll. */
    private void awaitPurgeOnCopy(String table, String rowsLeft) {
        Client direct = onCopy.direct();
        direct.run("START REPLICA");
        Servers.await(
                "the purge", () -> direct.value("SELECT COUNT(*) FROM " + table).equals(rowsLeft));
    }

    @Test
    void aPurgeThatArrivesAtOnceIsNotMissed() throws IOException {
        copy.source("STOP REPLICA");
        GatewayService gateway = serve(copy.admin().port());
        Client reader = connect(gateway);
        purge("t", 6);
        assertThat(reader.value(NEWER_ROWS)).isEqualTo("4");
        awaitPurgeOnCopy("t", "2");
        assertThat(reader.value(NEWER_ROWS)).isEqualTo("4");

        copy.source("STOP REPLICA");
        purge("later", 6);
        assertThat(reader.value("SELECT COUNT(*) FROM later")).isEqualTo("8");
        Client writer = connect(gateway);
        writer.run("UPDATE later SET v = 0 WHERE id = 0");
        awaitPurgeOnCopy("later", "2");
        assertThat(writer.ask("UPDATE later SET v = 1 WHERE id = 1").message()).contains("is a replica");
        assertThat(reader.value("SELECT COUNT(*) FROM later")).isEqualTo("8");
        assertThat(reliesOnFences(gateway)).isFalse();
    }

    @Test
    void aServerThatJobsDoNotRunOnIsNotTrustedUntilItAdoptsTheArchive() throws IOException {
        Replicas.promote(copy);
        GatewayService gateway = serve(copy.admin().port());
        Client client = connect(gateway);
        client.run("UPDATE t SET v = 1 WHERE id = 1");
        Servers.await(
                "the copy's own ids",
                () -> !client.rows("SELECT content FROM _coldgate_identities")
                        .equals(app.direct().rows("SELECT content FROM _coldgate_identities")));
        assertThat(reliesOnFences(gateway)).isFalse();

        app.coldgate("adopt").succeeded();

        assertThat(reliesOnFences(gateway)).isTrue();
    }

    @Test
    void trustFollowsAFailover() throws IOException {
        GatewayService old = serve(source.admin().port());
        assertThat(reliesOnFences(old)).isTrue();

        Replicas.promote(copy);
        followWritably(source, copy);
        assertThat(reliesOnFences(old)).isFalse();
        name.moveTo(copy.admin().port());
        GatewayService moved = serve(name.port());
        Servers.await("the gateway at the owner's address", () -> reliesOnFences(moved));

        Replicas.awaitCaughtUp(source, copy);
        Replicas.promote(source);
        assertThat(reliesOnFences(old)).isFalse();
    }

    @Test
    void aReplicaAtTheOwnersAddressClaimsNoJobsUntilItIsPromoted() throws IOException {
        name.moveTo(copy.admin().port());
        GatewayService gateway = serve(name.port());
        Client client = connect(gateway);
        for (int poll = 0; poll < 5; poll++) {
            assertThat(reliesOnFences(gateway)).isFalse();
            assertThat(client.ask("UPDATE t SET v = 1 WHERE id = 2").message()).contains("is a replica");
        }
        assertThat(tablesClaimedByCopy()).isZero();

        Replicas.promote(copy);

        Servers.await("the claim", () -> reliesOnFences(gateway));
    }

    @Test
    void anArchiveWithoutItsManifestIsNotClaimed() throws IOException {
        Path manifest = app.parquetFiles().get(0).resolveSibling(Manifest.NAME);
        purge("later", 4);
        Replicas.awaitCaughtUp(copy, source);
        Files.delete(manifest);
        Replicas.promote(copy);
        name.moveTo(copy.admin().port());

        GatewayService gateway = serve(name.port());

        Servers.await("the other table's claim", () -> !reliesOnFences(gateway) && tablesClaimedByCopy() > 0);
        assertThat(reliesOnFences(gateway)).isFalse();
        assertThat(tablesClaimedByCopy()).isOne();
    }

    private static long tablesClaimedByCopy() {
        List<String> original = jobServers(source);
        return jobServers(copy).stream()
                .filter(server -> !original.contains(server))
                .count();
    }

    private static List<String> jobServers(LocalServer on) {
        try (Server server = new Server(on.admin())) {
            return server.call(db -> IdentityCatalog.inSchema(db, "copied").values().stream()
                    .map(TableIdentity::jobServer)
                    .toList());
        }
    }

    @Test
    void onlyTheServerThatRunsJobsInAPairThawsRows() throws IOException {
        followWritably(source, copy);
        GatewayService active = serve(name.port());
        GatewayService passive = serve(copy.admin().port());
        assertThat(List.of(active, passive)).noneMatch(WritableReplicaTest::reliesOnFences);

        connect(active).run("UPDATE t SET v = 1 WHERE id = 1", "UPDATE later SET v = 1");
        Replicas.awaitCaughtUp(copy, source);
        Client other = connect(passive);
        assertThat(other.ask("UPDATE t SET v = 1 WHERE id = 2").message()).contains("is a replica");
        other.run("UPDATE t SET v = 1 WHERE id = 8");
        assertThat(other.rows("SELECT COUNT(*), SUM(v) FROM t")).containsExactly(List.of("8", "2"));
    }
}
