package io.coldgate.gateway.testing;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.mysql.Sql;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.config.ConfigurationFile;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Some schemas on the shared servers, a configuration file and a store, as an operator would have them. */
public final class Installation implements AutoCloseable {
    private final LocalServer server;
    private final List<String> schemas;
    private final Path folder = Servers.temporaryFolder();
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private String store = "archive: ./archive";
    private boolean twinned;
    private int gatewayPort;

    public Installation(String... schemas) {
        this(Servers.main(), schemas);
    }

    public Installation(LocalServer server, String... schemas) {
        this.server = server;
        this.schemas = List.of(schemas);
        for (String schema : schemas) {
            server.source("CREATE DATABASE " + Sql.name(schema)
                    + "; GRANT CREATE, INSERT, UPDATE, DELETE, CREATE TEMPORARY TABLES, ALTER, DROP ON "
                    + Sql.name(schema) + ".* TO coldgate@'127.0.0.1';");
        }
    }

    public Installation onS3() {
        return onS3(Servers.s3());
    }

    public Installation onS3(S3Server s3) {
        store = s3.configuration(S3Server.BUCKET, folder.getFileName().toString());
        return this;
    }

    /** Runs a script on the archived server alone, in the first schema. */
    public Installation source(String script) {
        server.source("USE " + Sql.name(schemas.get(0)) + ";\n" + script);
        return this;
    }

    /** Runs a script on both servers, at the same stopped clock. */
    public Installation load(String script) {
        String create = twinned
                ? ""
                : schemas.stream()
                        .map(schema -> "CREATE DATABASE " + Sql.name(schema) + ";")
                        .collect(joining());
        twinned = true;
        String timed = "SET timestamp = 1750000000;\n" + script;
        CompletableFuture<Void> twin = CompletableFuture.runAsync(
                () -> Servers.twin().source(create + "USE " + Sql.name(schemas.get(0)) + ";\n" + timed));
        source(timed);
        twin.join();
        return this;
    }

    public Installation loadHistory(int rows) {
        return load("SET @rows = " + rows + ";\n" + Servers.resource("history.sql"));
    }

    /** Writes the configuration: the store, the shard, and then these lines. */
    public Installation configure(String rest) {
        return configure("", rest);
    }

    public Installation configure(String shardSettings, String rest) {
        try {
            Files.writeString(
                    file(),
                    "listen: 127.0.0.1:0\ndirect_clients: [admin]\n%s\nshards:\n  main: {host: 127.0.0.1, port: %d, user: coldgate, password: %s%s}\n%s"
                            .formatted(
                                    store,
                                    server.admin().port(),
                                    Servers.SERVICE_PASSWORD,
                                    shardSettings.isEmpty() ? "" : ", " + shardSettings,
                                    rest));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    public Path file() {
        return folder.resolve("coldgate.yaml");
    }

    public Configuration configuration() {
        return ConfigurationFile.read(file(), Map.of());
    }

    /** The Parquet files of a folder store, in the order that they were written. */
    public List<Path> parquetFiles() {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(path -> path.toString().endsWith(".parquet"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Program coldgate(String... words) {
        return coldgate(new StringWriter(), words);
    }

    /** @param err can be watched while the command runs */
    public Program coldgate(StringWriter err, String... words) {
        return Program.coldgate(
                err,
                Stream.concat(Stream.of(words), Stream.of("-c", file().toString()))
                        .toArray(String[]::new));
    }

    /** Archives and purges every table, all at once so that they share the wait for the gateways. */
    public Installation purge() {
        configuration().tables().stream()
                .map(table -> background(
                        () -> coldgate("archive", "--purge", table.name().sql())))
                .toList()
                .forEach(job -> job.join().succeeded());
        return this;
    }

    public static <T> CompletableFuture<T> background(Supplier<T> work) {
        return CompletableFuture.supplyAsync(
                work, task -> Threads.daemons("test").newThread(task).start());
    }

    /** The port of a gateway with the usual settings, started on first use. */
    public int gatewayPort() {
        if (gatewayPort == 0) {
            gatewayPort = serve(store -> store, EnumSet.allOf(Optimisation.class));
        }
        return gatewayPort;
    }

    /** Starts a further gateway, and returns its port. */
    public int serve(UnaryOperator<ObjectStore> wrap, Set<Optimisation> optimisations) {
        ObjectStore objects = keep(configuration().openStore());
        return keep(new GatewayService(configuration(), wrap.apply(objects), optimisations))
                .address("main")
                .getPort();
    }

    public Client gateway() {
        return gateway(gatewayPort(), Client.TEXT);
    }

    public Client gateway(int port, String options) {
        return keep(new Client(
                port, schemas.get(0), server.admin().user(), server.admin().password(), options));
    }

    /** The archived server, bypassing the gateway. */
    public Client direct() {
        return gateway(server.admin().port(), Client.TEXT);
    }

    public Client twin(String options) {
        ServerSettings admin = Servers.twin().admin();
        return keep(new Client(admin.port(), schemas.get(0), admin.user(), admin.password(), options));
    }

    public Pair pair(String options) {
        return new Pair(gateway(gatewayPort(), options), twin(options));
    }

    /** Makes an account whose password is its name, to be dropped with the installation. */
    public void account(String user, String options, String... grants) {
        String account = user + "@'127.0.0.1'";
        server.source("CREATE USER " + account + " IDENTIFIED " + options.replace("PASSWORD", "'" + user + "'") + ";"
                + Stream.of(grants)
                        .map(grant -> "GRANT " + grant + " TO " + account + ";")
                        .collect(joining()));
        keep(() -> server.source("DROP USER " + account));
    }

    public Client gatewayAs(String user, String options) {
        return keep(new Client(gatewayPort(), schemas.get(0), user, user, options));
    }

    public synchronized <T extends AutoCloseable> T keep(T resource) {
        opened.push(resource);
        return resource;
    }

    @Override
    public void close() {
        try {
            while (!opened.isEmpty()) {
                opened.pop().close();
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        String drop = schemas.stream()
                .map(schema -> "DROP DATABASE IF EXISTS " + Sql.name(schema) + ";")
                .collect(joining("", "SET foreign_key_checks = 0;", ""));
        server.source(drop);
        if (twinned) {
            Servers.twin().source(drop);
        }
    }
}
