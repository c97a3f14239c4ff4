package io.coldgate.gateway.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Forwarder;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Replicas;
import io.coldgate.gateway.testing.Servers;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** A database and a gateway that can be killed, a store that can be spoiled, and a twin that nothing happens to. */
final class Rig implements AutoCloseable {
    static final String SCHEMA = "faults";

    /** Tenants a, b and c never change; m's rows are moved about; writers have the ids from 1000. */
    private static final String TABLES = """
CREATE TABLE event (id INT AUTO_INCREMENT PRIMARY KEY, tenant VARCHAR(8) NOT NULL, ref VARCHAR(12) NOT NULL UNIQUE,
  age INT NOT NULL, amount DECIMAL(10, 2), note VARCHAR(40), KEY (tenant));
INSERT INTO event WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 180)
  SELECT i, IF(i > 120, 'm', ELT(1 + i % 3, 'a', 'b', 'c')), CONCAT('r', i), IF(i % 10, 50, 5), i / 4, MD5(i) FROM n;
CREATE TABLE other (id INT PRIMARY KEY, n INT);
INSERT INTO other VALUES (1, 10), (2, 20), (3, 30);
CREATE TABLE plain (id INT PRIMARY KEY, n INT);
INSERT INTO plain VALUES (1, 0);
""";

    /** An account that every server has. */
    static final ServerSettings ACCOUNT = new ServerSettings("the clients", "127.0.0.1", 0, "app", "app");

    private final LocalServer first = startServer();
    private final Forwarder address = new Forwarder(first.admin().port());
    private volatile LocalServer server = first;
    final Installation app = new Installation(first, SCHEMA).load(TABLES);
    final FaultyS3 s3 = new FaultyS3(Servers.s3().port());
    final Path folder = app.file().getParent();

    private final int port = LocalServer.freePort();
    private final Session twin =
            new Session(Servers.twin().admin().port(), Servers.twin().admin());
    private final List<String> java = new ArrayList<>(List.of(
            Program.JAVA,
            "-Xmx400m",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-Djava.io.tmpdir=" + folder));
    private Child gateway;

    /** @param manyProcesses whether it pays to let them share their loaded classes */
    Rig(boolean manyProcesses) {
        configure(app.file(), address.port(), port, "0s");
        java.addAll(List.of("-cp", manyProcesses ? classPathOfJars() : System.getProperty("java.class.path")));
        if (manyProcesses) {
            Path shared = folder.resolve("classes.jsa");
            java.add("-XX:ArchiveClassesAtExit=" + shared);
            Child first = job(0, "archive", "--purge");
            assertThat(first.status()).withFailMessage(first::output).isZero();
            java.set(java.size() - 1, "-XX:SharedArchiveFile=" + shared);
        }
        gateway = serve();
        app.purge();
        gateway.awaitListening();
    }

    private static LocalServer startServer() {
        return Replicas.server("--innodb-flush-log-at-trx-commit=2");
    }

    LocalServer server() {
        return server;
    }

    /** One with the schema and its grants, and no tables. */
    LocalServer newServer() {
        LocalServer another = startServer();
        new Installation(another, SCHEMA).source("DO 0");
        return another;
    }

    /** Kills the server, and gives its address to a replica. */
    void failOverTo(LocalServer replica) {
        kill();
        Replicas.promote(replica);
        address.moveTo(replica.admin().port());
        if (!server.equals(first)) {
            server.close();
        }
        server = replica;
    }

    /** A copy of the configuration, with a further entry under {@code tables}. */
    Path configurationWith(String table) {
        Path file = folder.resolve("more.yaml");
        try {
            write(file, Files.readString(app.file()).replace("tables:\n", "tables:\n  " + table + "\n"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return file;
    }

    /** Classes can be shared only from jars. */
    private String classPathOfJars() {
        List<String> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (Files.isDirectory(Path.of(entry)) && !entry.isEmpty()) {
                String jar = folder.resolve(entries.size() + ".jar").toString();
                assertThat(ToolProvider.findFirst("jar")
                                .orElseThrow()
                                .run(System.out, System.err, "c0Mf", jar, "-C", entry, "."))
                        .isZero();
                entries.add(jar);
            } else if (!entry.isEmpty()) {
                entries.add(entry);
            }
        }
        return String.join(File.pathSeparator, entries);
    }

    /** With no cache in the heap, every read goes to the disk cache or to the store. */
    void configure(Path file, int database, int listen, String grace) {
        write(
                file,
                s3.configuration(folder.getFileName().toString())
                        + """
listen: 127.0.0.1:%d
direct_clients: [admin, app]
shards:
  main: {host: 127.0.0.1, port: %d, user: coldgate, password: %s, tls: disabled}
tables:
  faults.event: {archive_when: age > 30, expire_when: age > 900, tenant: tenant, file_rows: 120}
  faults.other: {archive_when: id < 3}
purge: {batch_rows: 60}
compact: {grace: %s}
limits: {cache_mb: 0, disk_cache_mb: 16}
""".formatted(listen, database, Servers.SERVICE_PASSWORD, grace));
    }

    void setGrace(String grace) {
        configure(app.file(), address.port(), port, grace);
    }

    static void write(Path file, String text) {
        try {
            Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The archive's objects, as the S3 server keeps them. */
    Path bucket() {
        return Servers.s3().bucketFolder().resolve(folder.getFileName());
    }

    private List<String> command(Class<?> main, String... words) {
        return Stream.of(
                        java,
                        List.of(main.getName()),
                        List.of(words),
                        List.of("-c", app.file().toString()))
                .flatMap(List::stream)
                .toList();
    }

    /** Starts a job that is killed at this step, or with 0 at none. Each change in the store is a step too. */
    Child job(int lastStep, String... words) {
        return job(lastStep, Child::kill, words);
    }

    Child job(int step, Consumer<Child> atStep, String... words) {
        Child child = new Child(command(SteppedMain.class, words), step, atStep);
        s3.afterChange(child::step);
        return child;
    }

    /** Runs a job to its end, in this process. The server may take a moment to notice that its last holder has died. */
    Program finish(String... words) {
        s3.afterChange(() -> {});
        Program run = app.coldgate(words);
        for (int tries = 0; tries < 20 && run.status() != 0 && run.err().contains("another job is working"); tries++) {
            run = app.coldgate(words);
        }
        return run.succeeded();
    }

    private Child serve() {
        return new Child(command(io.coldgate.gateway.cli.Main.class, "serve"), 0, Child::kill);
    }

    Child gateway() {
        return gateway;
    }

    void killAndRestartGateway() {
        gateway.kill();
        assertThat(gateway.output()).doesNotContain("internal error");
        gateway = serve();
        gateway.awaitListening();
    }

    /** Kills MySQL, lets the caller at its data folder, and starts it again. */
    void killAndRestartMySql(Consumer<Path> meanwhile) {
        meanwhile.accept(kill());
        server.restart();
    }

    /** Returns the data folder. */
    private Path kill() {
        try {
            List<String> paths = direct("SELECT @@pid_file UNION ALL SELECT @@datadir");
            ProcessHandle process = ProcessHandle.of(Long.parseLong(
                            Files.readString(Path.of(paths.get(0))).strip()))
                    .orElseThrow();
            process.destroyForcibly();
            process.onExit().join();
            return Path.of(paths.get(1));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Session gatewaySession(String... greeting) {
        return new Session(port, ACCOUNT, greeting);
    }

    Session twin() {
        return twin;
    }

    Session directSession() {
        return new Session(server.admin().port(), server.admin());
    }

    List<String> direct(String sql) {
        try (Session session = directSession()) {
            return session.run(sql);
        }
    }

    /** Through the gateway, as soon as it answers. Only for a statement that may be repeated. */
    List<String> eventually(String sql) {
        for (int tries = 1; ; tries++) {
            try (Session session = gatewaySession()) {
                return session.ask(sql);
            } catch (SQLException e) {
                Workload.requireClear(e);
                assertThat(tries).as(sql + ": " + e.getMessage()).isLessThan(200);
                Threads.sleep(Duration.ofMillis(200));
            }
        }
    }

    /** A write through the gateway and on the twin. */
    void both(String sql) {
        assertThat(eventually(sql)).as(sql).isEqualTo(twin.run(sql));
    }

    @Override
    public void close() throws IOException {
        gateway.kill();
        twin.close();
        s3.close();
        address.close();
        first.restart();
        app.close();
        first.close();
        server.close();
    }
}
