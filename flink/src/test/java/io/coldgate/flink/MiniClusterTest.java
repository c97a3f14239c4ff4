package io.coldgate.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Snapshot;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Both jobs on two task managers, one of which is lost while it writes. */
@Tag("slow")
class MiniClusterTest {
    private static Program run(Migration migration, List<String> command, String... settings) {
        return migration
                .app()
                .coldgate(Stream.of(
                                command.stream(),
                                Stream.of("--engine=flink"),
                                Stream.of(settings).map(setting -> "-D" + setting))
                        .flatMap(words -> words)
                        .toArray(String[]::new));
    }

    @Test
    void flinkGivesWhatTheLocalEngineDoesThoughATaskIsRetried() throws Exception {
        Configuration loopback = new Configuration();
        FlinkShuffle.ADDRESSES.forEach(address -> loopback.setString(address, "127.0.0.1"));
        loopback.setString("rest.bind-port", "0");
        MiniCluster cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(loopback)
                .setNumTaskManagers(2)
                .setNumSlotsPerTaskManager(1)
                .setCommonBindAddress("127.0.0.1")
                .build());
        try (cluster;
                Migration migration = new Migration()) {
            cluster.start();
            String[] remote = {
                "execution.target=remote",
                "rest.address=127.0.0.1",
                "rest.port=" + cluster.getRestAddress().get().getPort(),
                "parallelism.default=2"
            };
            CompletableFuture<Program> job =
                    Installation.background(() -> run(migration, migration.importing(), remote));
            migration.awaitWriting(job);
            cluster.terminateTaskManager(0).get();
            cluster.startTaskManager();
            migration.assertRetriedAndSameAsLocal(job.join());
            migration.assertFindsWhatLocalDoes(run(migration, migration.validating(), remote));

            // With no cluster named, Flink runs in this process. What is wrong with an export is told as it is locally.
            Path damaged = migration.planted().parts().get(3);
            Snapshot.write(damaged, "no Parquet at all");
            assertThat(run(migration, migration.validating()).err()).contains("coldgate: " + damaged + " is damaged");
        }
    }
}
