package io.coldgate.bench.rig;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/** A private MariaDB on loopback, over a data folder that may outlive it. */
public final class MariaDb implements AutoCloseable {
    public static final String USER = "bench";
    public static final String PASSWORD = UUID.randomUUID().toString();

    private static final Path PROGRAMS = LocalServer.mariaDbPrograms();
    private static final String RUN_AS = "--user=" + System.getProperty("user.name");

    /** Half as much again as a row of history takes, with its indexes. */
    private static final long POOL_BYTES_PER_ROW = 600;

    private final int port = LocalServer.freePort();
    private final Workspace workspace;
    private final Path data;
    private final boolean disposable;
    private final ChildProcess process;

    /** A disposable folder is deleted when the server stops. */
    MariaDb(Workspace workspace, Path data, boolean disposable, String... options) throws IOException {
        this.workspace = workspace;
        this.data = data;
        this.disposable = disposable;
        Path account = Files.writeString(workspace.scratch("init.sql"), """
                CREATE OR REPLACE USER %1$s@'127.0.0.1' IDENTIFIED BY '%2$s';
                GRANT ALL ON *.* TO %1$s@'127.0.0.1';
                CREATE DATABASE IF NOT EXISTS app;
                """.formatted(USER, PASSWORD));
        long poolBytes = Math.min((256 << 20) + workspace.rows() * POOL_BYTES_PER_ROW, Hardware.memoryBytes() / 2);
        ProcessBuilder command = new ProcessBuilder(
                program("mariadbd"),
                "--no-defaults",
                RUN_AS,
                "--datadir=" + data,
                // A server that starts deletes the temporary tables that it finds, even another's.
                "--tmpdir=" + Files.createDirectory(workspace.scratch("tmp")),
                "--bind-address=127.0.0.1",
                "--port=" + port,
                // Relative to the data folder, since a socket's path must be short.
                "--socket=socket",
                "--skip-name-resolve",
                "--init-file=" + account,
                "--default-time-zone=+00:00",
                "--innodb-buffer-pool-size=" + (poolBytes >> 20) + "M",
                "--innodb-buffer-pool-load-at-startup=0",
                "--innodb-log-file-size=256M",
                // A flush at every commit would hide a proxy's cost behind the disk's.
                "--innodb-flush-log-at-trx-commit=2");
        command.command().addAll(List.of(options));
        process = new ChildProcess(command, workspace.log("mariadb"));
        process.await(() -> JdbcClient.accepts(port));
    }

    static MariaDb create(Workspace workspace, Path data) throws IOException {
        ChildProcess.output(List.of(
                program("mariadb-install-db"),
                "--no-defaults",
                "--skip-test-db",
                "--skip-name-resolve",
                RUN_AS,
                "--tmpdir=" + Files.createDirectory(workspace.scratch("tmp")),
                "--datadir=" + data));
        return new MariaDb(workspace, data, false);
    }

    public static String version() throws IOException {
        return ChildProcess.output(List.of(program("mariadbd"), "--no-defaults", "--version"))
                .replaceFirst("(?s).*?Ver ([\\d.]+).*", "$1");
    }

    private static String program(String name) {
        return PROGRAMS.resolve(name).toString();
    }

    /** Runs a script from the class path, with {@code @rows} set. */
    public void load(String schema, String resource, long rows) throws IOException {
        Path script = Files.writeString(
                workspace.scratch(resource),
                "CREATE DATABASE IF NOT EXISTS %1$s; USE %1$s; SET @rows = %2$d;\n".formatted(schema, rows));
        try (InputStream text = requireNonNull(MariaDb.class.getResourceAsStream("/" + resource))) {
            Files.write(script, text.readAllBytes(), StandardOpenOption.APPEND);
        }
        ChildProcess.output(new ProcessBuilder(
                        program("mariadb"), "--no-defaults", "-h127.0.0.1", "-P" + port, "-u" + USER, "-p" + PASSWORD)
                .redirectInput(script.toFile()));
    }

    /** Reads every index of a table into the buffer pool. */
    public void warm(String table) throws SQLException {
        try (JdbcClient client = connect()) {
            for (List<String> index : client.rows(
                    "SELECT DISTINCT index_name FROM information_schema.statistics WHERE table_schema = 'app' AND table_name = ?",
                    table)) {
                client.rows("SELECT COUNT(*) FROM " + table + " FORCE INDEX (`" + index.get(0) + "`)");
            }
        }
    }

    public JdbcClient connect() throws SQLException {
        return JdbcClient.mysql(port);
    }

    public ServerSettings settings() {
        return new ServerSettings("main", "127.0.0.1", port, USER, PASSWORD, ServerSettings.Tls.DISABLED, null, false);
    }

    public int port() {
        return port;
    }

    public long pid() {
        return process.pid();
    }

    @Override
    public void close() {
        process.close();
        if (disposable) {
            LocalServer.deleteTree(data);
        }
    }
}
