package io.coldgate.gateway.e2e.recovery;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.ConfigurationFile;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Answer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Dumps;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A binlog replica has ids of its own. Its gateway works, notices direct changes, and goes on after a promotion. */
class ReplicaIdentityTest {
    private static final List<String> TABLES = List.of("kept", "unseen", "watched", "reported", "parted");

    private static void awaitAnswer(Client gateway, String table, String count) {
        Servers.await(
                table, () -> gateway.ask("SELECT COUNT(*) FROM " + table).rows().equals(List.of(List.of(count))));
    }

    private static void awaitRefusal(Client gateway, String table) {
        Servers.await(
                table,
                () -> gateway.ask("SELECT COUNT(*) FROM " + table).message().contains("coldgate adopt"));
    }

    @Test
    void aCatalogAloneFromBeforeAFailoverIsRefused() throws IOException {
        CompletableFuture<LocalServer> second = Installation.background(() -> Replicas.server());
        try (LocalServer source = Replicas.server();
                LocalServer copy = second.join();
                Installation site = new Installation(source, "failed");
                Installation elsewhere = new Installation(copy, "failed")) {
            Replicas.follow(copy, source);
            site.source("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3), (4);")
                    .configure("tables:\n  failed.t: {archive_when: id <= 2}\n")
                    .purge();
            String whole = Dumps.of(source, "failed", "--add-drop-table");
            String catalog = Dumps.of(source, "failed", "--add-drop-table", "--ignore-table=failed.t");
            Replicas.awaitCaughtUp(copy, source);
            Replicas.promote(copy);
            Path file = site.file().resolveSibling("replica.yaml");
            Files.writeString(
                    file,
                    Files.readString(site.file())
                            .replace(
                                    "port: " + source.admin().port(),
                                    "port: " + copy.admin().port()));

            elsewhere.source(catalog);
            assertThat(countAt(file, copy).message()).contains("rebuild failed.t --trust-store");
            elsewhere.source(whole);
            assertThat(countAt(file, copy).rows()).containsExactly(List.of("4"));
        }
    }

    private static Answer countAt(Path file, LocalServer server) {
        Configuration configuration = ConfigurationFile.read(file, Map.of());
        try (ObjectStore store = configuration.openStore();
                GatewayService service = new GatewayService(configuration, store, EnumSet.allOf(Optimisation.class));
                Client gateway = new Client(
                        service.address("main").getPort(),
                        "failed",
                        "admin",
                        server.admin().password(),
                        Client.TEXT)) {
            return gateway.ask("SELECT COUNT(*) FROM t");
        }
    }

    @Test
    void replicaAndPromotion() throws IOException {
        CompletableFuture<LocalServer> second = Installation.background(() -> Replicas.server());
        try (LocalServer source = Replicas.server();
                LocalServer copy = second.join();
                Installation site = new Installation(source, "copied");
                Installation elsewhere = new Installation(copy, "copied")) {
            // A table of its own gives the replica's others the ids that their neighbours have on the source.
            elsewhere.source("CREATE TABLE own (id INT PRIMARY KEY)");
            Replicas.follow(copy, source);
            Client replica = elsewhere.direct();
            site.source(
                            TABLES.stream().map("""
                                    CREATE TABLE %1$s (id INT PRIMARY KEY); INSERT INTO %1$s VALUES (1), (2), (3), (4);
                                    """::formatted).collect(joining())
                                    + "ALTER TABLE parted PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (2), PARTITION p1 VALUES LESS THAN (9));")
                    .configure(TABLES.stream()
                            .map("  copied.%s: {archive_when: id <= 2}\n"::formatted)
                            .collect(joining("", "tables:\n", "")))
                    .purge();
            Client primary = site.direct();
            for (String table : List.of("kept", "watched", "reported")) {
                site.coldgate("reclaim", table).succeeded();
            }
            primary.run("TRUNCATE unseen", "TRUNCATE reported", "ALTER TABLE parted DROP PARTITION p0");
            assertThat(site.coldgate("compact", "reported").status()).isNotZero();
            Replicas.awaitCaughtUp(copy, source);

            Path file = site.file().resolveSibling("replica.yaml");
            Files.writeString(
                    file,
                    Files.readString(site.file())
                            .replace(
                                    "port: " + source.admin().port(),
                                    "port: " + copy.admin().port()));
            Configuration configuration = ConfigurationFile.read(file, Map.of());
            try (ObjectStore store = configuration.openStore();
                    GatewayService service =
                            new GatewayService(configuration, store, EnumSet.allOf(Optimisation.class));
                    Client gateway = new Client(
                            service.address("main").getPort(),
                            "copied",
                            "admin",
                            copy.admin().password(),
                            Client.TEXT)) {
                for (String table : List.of("unseen", "reported", "parted")) {
                    assertThat(gateway.ask("SELECT * FROM " + table).message())
                            .as(table)
                            .contains("coldgate adopt");
                }
                assertThat(gateway.value("SELECT COUNT(*) FROM watched")).isEqualTo("4");
                assertThat(gateway.value("SELECT COUNT(*) FROM kept")).isEqualTo("4");

                site.coldgate("reclaim", "kept").succeeded();
                primary.run("ALTER TABLE watched FORCE");
                Replicas.awaitCaughtUp(copy, source);
                awaitRefusal(gateway, "watched");
                assertThat(gateway.value("SELECT COUNT(*) FROM kept")).isEqualTo("4");
                site.coldgate("adopt", "watched", "--same-table").succeeded();
                awaitAnswer(gateway, "watched", "4");

                Replicas.awaitCaughtUp(copy, source);
                Replicas.promote(copy);
                awaitAnswer(gateway, "kept", "4");
                Program.coldgate(new StringWriter(), "adopt", "-c", file.toString())
                        .succeeded();
                Program.coldgate(new StringWriter(), "compact", "kept", "-c", file.toString())
                        .succeeded();
                Program.coldgate(
                                new StringWriter(),
                                "adopt",
                                "parted",
                                "--discard-partition",
                                "p0",
                                "-c",
                                file.toString())
                        .succeeded();
                awaitAnswer(gateway, "parted", "3");
                awaitRefusal(gateway, "reported");
                replica.run("TRUNCATE copied.kept");
                awaitRefusal(gateway, "kept");
                assertThat(Program.coldgate(new StringWriter(), "validate", "kept", "-c", file.toString())
                                .err())
                        .contains("--discard-archive");
            }
        }
    }
}
