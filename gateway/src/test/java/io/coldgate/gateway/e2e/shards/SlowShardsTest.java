package io.coldgate.gateway.e2e.shards;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import io.coldgate.gateway.testing.ThreeShards;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Shards that hold others up, and very many of them. */
@Tag("slow")
class SlowShardsTest {
    private static ThreeShards fleet;

    @BeforeAll
    static void start() {
        fleet = new ThreeShards();
    }

    @AfterAll
    static void close() {
        fleet.close();
    }

    /** One table for each test, with ten rows. */
    private static String table(String name) {
        ThreeShards.NAMES.forEach(shard -> fleet.server(shard)
                .source("CREATE TABLE fleet.%s (PRIMARY KEY (id)) SELECT id FROM fleet.events WHERE id <= 10"
                        .formatted(name)));
        return "tables: {fleet.%s: {archive_when: id <= 8}}\n".formatted(name);
    }

    private static String hotRows(String shard, String table) {
        return fleet.direct(fleet.server(shard)).value("SELECT COUNT(*) FROM " + table);
    }

    /** A reader with no replication status counts only while it shows the writer's catalog. */
    @Test
    void aPausedPurgeGivesItsPlaceToTheNextShard() {
        String reader = "replicas: [{host: 127.0.0.1, port: %d, user: admin, password: '%s', listen: 0}]";
        ServerSettings stranger = Servers.twin().admin();
        ServerSettings itself = fleet.server("c").admin();
        fleet.configure(
                Map.of(
                        "a",
                        reader.formatted(stranger.port(), stranger.password()),
                        "c",
                        reader.formatted(itself.port(), itself.password())),
                table("paused") + "purge: {max_pause: 1s, max_replica_lag_seconds: 0}");
        Program run = fleet.coldgate("archive", "--purge", "--parallel", "1", "--shard", "a,c");
        assertThat(run.err())
                .containsPattern("coldgate: a: the job gave its place to the next shard .*it is not a replica");
        assertThat(run.out())
                .as(run.err())
                .endsWith("done on 1 of 2 shards; problems on: a; to repeat, add --shard a\n");
        assertThat(run.status()).isOne();
        assertThat(List.of(hotRows("a", "paused"), hotRows("b", "paused"), hotRows("c", "paused")))
                .containsExactly("10", "10", "2");
    }

    @Test
    void aServerThatFallsSilentDoesNotKeepItsPlace() throws IOException {
        fleet.configure(Map.of(), table("silent"));
        Client holder = fleet.direct(fleet.server("b"));
        String pid =
                Files.readString(Path.of(holder.value("SELECT @@pid_file"))).strip();
        holder.run("LOCK TABLES silent WRITE");
        CompletableFuture<Program> run =
                Installation.background(() -> fleet.coldgate("archive", "--parallel", "1", "--shard", "b,c"));
        Client watcher = fleet.direct(fleet.server("b"));
        Servers.await(
                "the job",
                () -> !watcher.rows(
                                "SELECT 1 FROM information_schema.PROCESSLIST WHERE USER = 'coldgate' AND STATE LIKE '%metadata lock%'")
                        .isEmpty());
        Program.run(new ProcessBuilder("bash", "-c", "kill -STOP " + pid)).succeeded();
        try {
            Program ended = run.orTimeout(3, TimeUnit.MINUTES).join();
            assertThat(ended.err()).contains("coldgate: b: cannot reach MySQL");
            assertThat(ended.out()).contains("c: fleet.silent: copied 8 rows", "done on 1 of 2 shards");
        } finally {
            Program.run(new ProcessBuilder("bash", "-c", "kill -CONT " + pid)).succeeded();
            holder.run("UNLOCK TABLES");
        }
    }

    /** Readers cost a gateway what shards do, and unlike shards may share a server. */
    @Test
    void aHundredAndFortyEightServersDoNotTakeAThreadEach() {
        String readers =
                Collections.nCopies(145, ThreeShards.reader(fleet.replica())).toString();
        fleet.configure(Map.of("b", "replicas: " + readers), "operators: admin@127.0.0.1");
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (GatewayService gateway = fleet.serve()) {
            assertThat(fleet.through(gateway, "a", Client.TEXT)
                            .value("SELECT COUNT(*) FROM coldgate.shards WHERE state = 'up'"))
                    .isEqualTo("148");
            Servers.await(
                    "the start's threads to end",
                    () -> Thread.getAllStackTraces().keySet().stream()
                                    .filter(thread -> !before.contains(thread))
                                    .count()
                            < 100);
        }
    }
}
