package io.coldgate.bench.rig;

import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A server for each shard of the generated exports, with an empty history, and {@code ./coldgate} in a 1 GB heap. */
public final class EmptyFleet implements AutoCloseable {
    public static final String CONDITION = "created_at < '2025-10-01'";

    /** Linux counts a process's time in hundredths of a second. */
    private static final double TICKS = 100;

    /** What a command printed, and the processor time that it took. */
    public record Run(String output, double cpuSeconds) {}

    private final Workspace workspace;
    private final List<MariaDb> servers = new ArrayList<>();
    private final Path archive;
    private final Path configuration;

    public EmptyFleet(Workspace workspace) throws IOException {
        this.workspace = workspace;
        this.archive = workspace.scratch("archive");
        StringBuilder yaml = new StringBuilder("listen: 127.0.0.1:0\n" + Launcher.folder(archive) + "\nshards:\n");
        for (String shard : ExportGenerator.SHARDS) {
            MariaDb server = MariaDb.create(workspace, workspace.scratch("data"));
            servers.add(server);
            yaml.append("  %s: {host: 127.0.0.1, port: %d, user: %s, password: '%s'}\n"
                    .formatted(shard, server.port(), MariaDb.USER, MariaDb.PASSWORD));
        }
        this.configuration = Files.writeString(
                workspace.scratch("coldgate.yaml"),
                yaml + "tables: {app.action_log: {archive_when: " + CONDITION + ", tenant: base_id}}\n");
    }

    public Path archive() {
        return archive;
    }

    /** Forgets whatever was imported. */
    public void reset() throws IOException, SQLException {
        LocalServer.deleteTree(archive);
        for (MariaDb server : servers) {
            try (JdbcClient client = server.connect()) {
                client.execute("DROP DATABASE app");
            }
            server.load("app", "history.sql", 0);
        }
    }

    public Run run(int expectedStatus, String... arguments) throws IOException {
        ProcessBuilder command = new ProcessBuilder(Stream.of(
                        List.of(Workspace.HOME.resolve("coldgate").toString()),
                        List.of(arguments),
                        List.of("-c", configuration.toString()))
                .flatMap(List::stream)
                .toList());
        command.environment().merge("JAVA_OPTS", "-Xmx1g", (given, ours) -> ours + " " + given);
        double before = endedChildrenSeconds();
        try (ChildProcess child = new ChildProcess(command, workspace.log(arguments[0]))) {
            return new Run(child.finish(expectedStatus), endedChildrenSeconds() - before);
        }
    }

    /** The user and system time of this process's children that have ended: fields 16 and 17 of its stat file. */
    private static double endedChildrenSeconds() throws IOException {
        String[] afterName = Files.readString(Path.of("/proc/self/stat"))
                .replaceFirst(".*\\) ", "")
                .split(" ", -1);
        return (Long.parseLong(afterName[13]) + Long.parseLong(afterName[14])) / TICKS;
    }

    @Override
    public void close() {
        servers.forEach(MariaDb::close);
    }
}
