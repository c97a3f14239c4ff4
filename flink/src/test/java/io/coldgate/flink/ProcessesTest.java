package io.coldgate.flink;

import static java.util.stream.Collectors.joining;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The jar under {@code flink run}, with a JobManager and two TaskManagers in processes that have only Flink's classes. */
@EnabledIfSystemProperty(named = "processes", matches = "true")
class ProcessesTest {
    private static final Path TARGET = Servers.HOME.resolve("flink/target");

    private static final String CONFIGURATION = """
            rest.port: %d
            jobmanager.rpc.port: %d
            parallelism.default: 2
            heartbeat.interval: 1s
            heartbeat.timeout: 60s
            taskmanager.numberOfTaskSlots: 1
            taskmanager.cpu.cores: 1
            taskmanager.memory.task.heap.size: 384m
            taskmanager.memory.task.off-heap.size: 0m
            taskmanager.memory.framework.heap.size: 128m
            taskmanager.memory.framework.off-heap.size: 128m
            taskmanager.memory.managed.size: 128m
            taskmanager.memory.network.min: 64m
            taskmanager.memory.network.max: 64m
            taskmanager.memory.jvm-metaspace.size: 256m
            taskmanager.memory.jvm-overhead.min: 192m
            taskmanager.memory.jvm-overhead.max: 192m
            """;

    private final Path folder = Servers.temporaryFolder();
    private final List<Process> processes = new ArrayList<>();

    /** The module's list of Flink's jars lacks those that Coldgate has too. */
    private ProcessBuilder flink(String main, List<String> arguments) throws IOException {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(jar -> jar.matches(".*/(slf4j-|commons-|RoaringBitmap|snappy-)[^/]*"))
                .collect(joining(
                        File.pathSeparator, Files.readString(TARGET.resolve("classpath")) + File.pathSeparator, ""));
        ProcessBuilder command = new ProcessBuilder(Stream.concat(
                        Stream.of(
                                Program.JAVA,
                                "-Xmx512m",
                                "-XX:TieredStopAtLevel=1",
                                "--add-opens=java.base/java.util=ALL-UNNAMED",
                                "--add-opens=java.base/java.lang=ALL-UNNAMED",
                                "-Djava.io.tmpdir=" + folder,
                                "-cp",
                                classPath,
                                "org.apache.flink." + main),
                        arguments.stream())
                .toList());
        command.environment().put("FLINK_CONF_DIR", folder.toString());
        return command;
    }

    private Process start(String main) throws IOException {
        Process process = flink(main, List.of("--configDir", folder.toString()))
                .redirectErrorStream(true)
                .redirectOutput(
                        TARGET.resolve("process-" + processes.size() + ".log").toFile())
                .start();
        processes.add(process);
        return process;
    }

    private ProcessBuilder flinkRun(Migration migration, List<String> command) throws IOException {
        return flink(
                "client.cli.CliFrontend",
                Stream.of(
                                List.of(
                                        "run",
                                        TARGET.resolve("coldgate-flink.jar").toString()),
                                command,
                                List.of("-c", migration.app().file().toString()))
                        .flatMap(List::stream)
                        .toList());
    }

    @AfterEach
    void stop() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }

    @Test
    void aTaskManagerThatIsKilledInMidJobLeavesNoDuplicate() throws IOException {
        Files.writeString(
                folder.resolve("config.yaml"),
                FlinkShuffle.ADDRESSES.stream()
                                .map(address -> address + ": 127.0.0.1\n")
                                .collect(joining())
                        + CONFIGURATION.formatted(LocalServer.freePort(), LocalServer.freePort()));
        start("runtime.entrypoint.StandaloneSessionClusterEntrypoint");
        Process doomed = start("runtime.taskexecutor.TaskManagerRunner");
        start("runtime.taskexecutor.TaskManagerRunner");
        try (Migration migration = new Migration()) {
            ProcessBuilder importing = flinkRun(migration, migration.importing());
            CompletableFuture<Program> job = Installation.background(() -> Program.run(importing));
            migration.awaitWriting(job);
            doomed.destroyForcibly();
            migration.assertRetriedAndSameAsLocal(job.join());
            migration.assertFindsWhatLocalDoes(Program.run(flinkRun(migration, migration.validating())));
        }
    }
}
