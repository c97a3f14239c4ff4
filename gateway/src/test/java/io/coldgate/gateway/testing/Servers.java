package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.gateway.demo.LocalServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * The real servers that tests share, started on first use. With {@code -Dmysql=FOLDER} the databases are the MySQL in
 * that folder, and otherwise MariaDB.
 */
public final class Servers {
    public static final Path HOME = Path.of(System.getProperty("coldgate.home"));
    public static final String SERVICE_PASSWORD = "service secret";

    private static final String MYSQL = System.getProperty("mysql", "");
    private static final List<String> FAST = List.of(
            "--innodb-flush-log-at-trx-commit=0",
            "--innodb-doublewrite=0",
            "--max-allowed-packet=64M",
            "--local-infile=1");

    /** Tests kill processes and never the machine, so MariaDB need not wait for the disk. */
    private static final List<String> NO_SYNC = List.of("--debug-no-sync", "--innodb-flush-method=nosync");

    private static CompletableFuture<LocalServer> main;
    private static CompletableFuture<LocalServer> twin;
    private static S3Server s3;

    private Servers() {}

    public static boolean isMySql() {
        return !MYSQL.isEmpty();
    }

    /** The one that is archived. */
    public static LocalServer main() {
        startBoth();
        return main.join();
    }

    /** The one that never is. */
    public static LocalServer twin() {
        startBoth();
        return twin.join();
    }

    private static synchronized void startBoth() {
        if (main == null) {
            main = CompletableFuture.supplyAsync(() -> withServiceAccount(start()));
            twin = CompletableFuture.supplyAsync(Servers::start);
        }
    }

    public static synchronized S3Server s3() {
        if (s3 == null) {
            s3 = new S3Server(temporaryFolder());
        }
        return s3;
    }

    /** A further server, for the caller to close. */
    public static LocalServer start(String... options) {
        List<String> all = Stream.concat(FAST.stream(), Stream.of(options)).toList();
        if (!isMySql()) {
            return LocalServer.mariaDb(temporaryFolder(), NO_SYNC, all);
        }
        List<String> mysqld = List.of(
                MYSQL + "/mysqld",
                "--no-defaults",
                "--innodb-use-native-aio=0",
                "--performance-schema=0",
                "--mysqlx=0",
                "--sync-binlog=0",
                "--log-bin-trust-function-creators=1");
        return new LocalServer(
                temporaryFolder(),
                Stream.of(
                                mysqld.stream(),
                                all.stream().filter(option -> option.startsWith("--lower-case-table-names")),
                                Stream.of("--initialize-insecure"))
                        .flatMap(words -> words)
                        .toList(),
                Stream.of(mysqld, List.of("--mysql-native-password=ON"), all)
                        .flatMap(List::stream)
                        .toList());
    }

    /** Gives the server Coldgate's account, with the documented global grants and no more. */
    public static LocalServer withServiceAccount(LocalServer server) {
        server.source("CREATE USER coldgate@'127.0.0.1' IDENTIFIED BY '" + SERVICE_PASSWORD
                + "'; GRANT SELECT, SHOW VIEW, TRIGGER, EVENT, PROCESS ON *.* TO coldgate@'127.0.0.1';");
        return server;
    }

    /** Oracle's or MariaDB's own program of this name. */
    public static String program(String mysqlName, String mariaDbName) {
        return isMySql()
                ? MYSQL + "/" + mysqlName
                : LocalServer.mariaDbPrograms().resolve(mariaDbName).toString();
    }

    public static Path temporaryFolder() {
        try {
            Path folder = Files.createTempDirectory("coldgate-test");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> LocalServer.deleteTree(folder)));
            return folder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String resource(String name) {
        try (InputStream in = Servers.class.getResourceAsStream("/" + name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for something that another thread or process is about to do. */
    public static void await(String what, BooleanSupplier done) {
        for (int tries = 0; !done.getAsBoolean(); tries++) {
            assertThat(tries).as("waiting for " + what).isLessThan(1200);
            Threads.sleep(Duration.ofMillis(50));
        }
    }
}
