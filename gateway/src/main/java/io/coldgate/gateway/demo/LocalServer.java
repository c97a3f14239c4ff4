package io.coldgate.gateway.demo;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A database server of the demo's or a test's own: on loopback and a free port, with its data in a private folder. */
public final class LocalServer implements AutoCloseable {
    private static final Duration START_TIMEOUT = Duration.ofMinutes(3);

    private final Path folder;
    private final Path client;
    private final ServerSettings admin;
    private final ProcessBuilder launch;
    private Process process;

    /**
     * @param initialise makes the data folder
     * @param serve runs the server; both are given the folder, and may take further options
     */
    public LocalServer(Path folder, List<String> initialise, List<String> serve) {
        this.folder = folder;
        this.client = mariaDbPrograms().resolve("mariadb");
        this.admin = new ServerSettings("the local server", "127.0.0.1", freePort(), "admin", ObjectKeys.unique());
        List<String> common = List.of(
                "--datadir=" + folder.resolve("data"),
                "--tmpdir=" + folder,
                "--user=" + System.getProperty("user.name"));
        try {
            Files.createDirectories(folder);
            run(new ProcessBuilder(concat(initialise, common)), "could not make the database's folder");
            Path accounts = Files.writeString(folder.resolve("init.sql"), """
                    SET sql_log_bin = 0;
                    CREATE USER IF NOT EXISTS admin@'127.0.0.1' IDENTIFIED BY '%s';
                    GRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;
                    """.formatted(admin.password()));
            List<String> place = List.of(
                    "--bind-address=127.0.0.1",
                    "--port=" + admin.port(),
                    "--socket=" + folder.resolve("socket"),
                    "--pid-file=" + folder.resolve("pid"),
                    "--skip-name-resolve",
                    "--init-file=" + accounts);
            launch = new ProcessBuilder(concat(concat(serve, common), place))
                    .redirectErrorStream(true)
                    .redirectOutput(log().toFile());
            process = launch.start();
        } catch (IOException e) {
            throw new ColdgateException(
                    "could not start the database in " + folder + ": " + ColdgateException.reason(e), e);
        }
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        awaitStart();
    }

    public static LocalServer mariaDb(Path folder, String... options) {
        return mariaDb(folder, List.of(), List.of(options));
    }

    /** The {@code common} options also apply while the data folder is made. */
    public static LocalServer mariaDb(Path folder, List<String> common, List<String> options) {
        Path programs = mariaDbPrograms();
        List<String> initialise = List.of(
                programs.resolve("mariadb-install-db").toString(),
                "--no-defaults",
                "--skip-test-db",
                "--skip-name-resolve");
        List<String> serve =
                List.of(programs.resolve("mariadbd").toString(), "--no-defaults", "--innodb-buffer-pool-size=256M");
        return new LocalServer(folder, concat(initialise, common), concat(concat(serve, common), options));
    }

    /** The folder of MariaDB's programs, which are fetched if the machine lacks them. */
    public static Path mariaDbPrograms() {
        try {
            Process script = new ProcessBuilder(Path.of(System.getProperty("coldgate.home", "."), "scripts", "mariadb")
                            .toString())
                    .start();
            CompletableFuture<String> problem = CompletableFuture.supplyAsync(
                    () -> script.errorReader(UTF_8).lines().reduce("", (earlier, last) -> last));
            String found = script.inputReader(UTF_8).lines().collect(joining());
            if (script.onExit().join().exitValue() != 0) {
                throw new ColdgateException(problem.join());
            }
            return Path.of(found);
        } catch (IOException e) {
            throw new ColdgateException(
                    "cannot run scripts/mariadb (" + ColdgateException.reason(e)
                            + "); start Coldgate with its launcher",
                    e);
        }
    }

    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitStart() {
        long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
        while (true) {
            try {
                new Server(admin).close();
                return;
            } catch (DatabaseException e) {
                if (!process.isAlive() || System.nanoTime() - deadline > 0) {
                    throw new ColdgateException("the database did not start: " + lastLine(log()), e);
                }
                Threads.sleep(Duration.ofMillis(100));
            }
        }
    }

    /** Shuts the server down until {@link #restart}. */
    public synchronized void stop() {
        process.destroy();
        process.onExit().join();
    }

    /** Shuts the server down, and starts it again on the same data and port. */
    public synchronized void restart() {
        stop();
        try {
            process = launch.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        awaitStart();
    }

    /** An account with every privilege. */
    public ServerSettings admin() {
        return admin;
    }

    /** Runs a script as the {@code mariadb} program does. */
    public void source(String script) {
        try {
            Path file = Files.writeString(Files.createTempFile(folder, "script", ".sql"), script);
            ProcessBuilder command = new ProcessBuilder(
                    client.toString(),
                    "--no-defaults",
                    "--ssl",
                    "--ssl-verify-server-cert=0",
                    "--default-character-set=utf8mb4",
                    "-h127.0.0.1",
                    "-P" + admin.port(),
                    "-u" + admin.user());
            command.environment().put("MYSQL_PWD", admin.password());
            run(command.redirectInput(file.toFile()), "a script failed");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void run(ProcessBuilder command, String failure) throws IOException {
        Path output = Files.createTempFile(folder, "output", ".log");
        if (command.redirectErrorStream(true)
                        .redirectOutput(output.toFile())
                        .start()
                        .onExit()
                        .join()
                        .exitValue()
                != 0) {
            throw new ColdgateException(failure + ": " + lastLine(output));
        }
    }

    private Path log() {
        return folder.resolve("server.log");
    }

    /** The first error in a log, or else its end. */
    private static String lastLine(Path log) {
        try {
            List<String> lines = Files.readAllLines(log, ISO_8859_1);
            return lines.stream()
                    .filter(line -> line.contains("ERROR"))
                    .findFirst()
                    .orElse(lines.isEmpty() ? "no output" : lines.get(lines.size() - 1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** Stops the server and deletes its data. */
    @Override
    public synchronized void close() {
        process.destroyForcibly().onExit().join();
        deleteTree(folder);
    }

    public static void deleteTree(Path root) {
        File[] children = Files.isSymbolicLink(root) ? null : root.toFile().listFiles();
        Stream.of(children == null ? new File[0] : children).forEach(child -> deleteTree(child.toPath()));
        root.toFile().delete();
    }
}
