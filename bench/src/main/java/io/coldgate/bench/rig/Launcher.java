package io.coldgate.bench.rig;

import static java.util.Objects.requireNonNull;

import io.coldgate.bench.report.Log;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/** Runs {@code ./coldgate} with one configuration, which sets nothing that has a default but the port. */
public final class Launcher {
    private final Workspace workspace;
    private final Path configuration;
    private final int port = LocalServer.freePort();

    /**
     * Writes the configuration.
     *
     * @param store lines that say where the archive is
     * @param tables entries of {@code tables}
     */
    public Launcher(Workspace workspace, MariaDb server, String store, String... tables) throws IOException {
        this(workspace, server.port(), store, tables);
    }

    /** For a server that is reached through a proxy. */
    public Launcher(Workspace workspace, int serverPort, String store, String... tables) throws IOException {
        this.workspace = workspace;
        configuration = Files.writeString(workspace.scratch("coldgate.yaml"), """
                listen: 127.0.0.1:%d
                %s
                shards:
                  main: {host: 127.0.0.1, port: %d, user: %s, password: '%s'}
                tables: {%s}
                """.formatted(
                        port, store, serverPort, MariaDb.USER, MariaDb.PASSWORD, String.join(", ", tables)));
    }

    /** Adds lines to the configuration. */
    public Launcher with(String lines) throws IOException {
        Files.writeString(configuration, lines, StandardOpenOption.APPEND);
        return this;
    }

    public static String folder(Path archive) {
        return "archive: " + JdbcClient.literal(archive);
    }

    /** The entry that archives a schema's history up to this id. */
    public static String history(String schema, long lastId) {
        return schema + ".action_log: {archive_when: id <= " + lastId + ", tenant: base_id}";
    }

    public ChildProcess start(String... arguments) throws IOException {
        return new ChildProcess(command(List.of(), arguments), workspace.log(arguments[0]));
    }

    /** Runs a command that must succeed. */
    public void run(String... arguments) throws IOException {
        try (ChildProcess child = start(arguments)) {
            child.finish(0);
        }
    }

    public RunningGateway serve() throws IOException {
        return serve(List.of());
    }

    /** Starts the gateway, with these words before the command. */
    public RunningGateway serve(List<String> prefix) throws IOException {
        Path gcLog = workspace.log("gc");
        ProcessBuilder command = command(prefix, "serve");
        // The launcher splits JAVA_OPTS at spaces, which the folder's path may hold.
        command.directory(requireNonNull(gcLog.getParent()).toFile());
        command.environment()
                .merge("JAVA_OPTS", "-Xlog:gc:file=" + gcLog.getFileName(), (given, ours) -> given + " " + ours);
        ChildProcess process = new ChildProcess(command, workspace.log("serve"));
        process.await(() -> JdbcClient.accepts(port));
        Log.progress("the gateway is process " + process.pid());
        return new RunningGateway(process, port, gcLog);
    }

    private ProcessBuilder command(List<String> prefix, String... arguments) {
        List<String> words = new ArrayList<>(prefix);
        words.add(Workspace.HOME.resolve("coldgate").toString());
        words.addAll(List.of(arguments));
        words.addAll(List.of("-c", configuration.toString()));
        return new ProcessBuilder(words);
    }
}
