package io.coldgate.gateway.testing;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.plan.model.Optimisation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Shards {@code a}, {@code b} and {@code c} on three servers, with a replica of {@code b}. Each has the same keys with
 * other values, so that one shard's page or file cannot pass for another's. The twin has each as {@code fleet_<shard>}.
 */
public final class ThreeShards implements AutoCloseable {
    public static final List<String> NAMES = List.of("a", "b", "c");
    public static final String TABLES =
            "tables: {fleet.events: {archive_when: id <= 500, tenant: tenant, file_rows: 100}}\n";

    /** Tenant {@code a0} has the first 150 rows of shard a, and {@code nomad} a few of every shard. */
    private static final String ROWS = """
            INSERT INTO %2$s WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 600)
            SELECT n, IF(n IN (7, 8, 420, 590), 'nomad', CONCAT('%1$s', (n - 1) DIV 150)), CRC32(CONCAT('%1$s', n)) %% 1000 / 8,
                   TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n HOUR, IF(n %% 9 = 0, NULL, CONCAT('é %1$s', n)) FROM s;
            """;

    private static final String COLUMNS =
            "id INT NOT NULL, tenant VARCHAR(20) NOT NULL, cost DECIMAL(8, 3), at TIMESTAMP NULL, note VARCHAR(30)";

    private final Map<String, LocalServer> servers = new LinkedHashMap<>();
    private final LocalServer replica;
    private final Installation first = new Installation("fleet");

    public ThreeShards() {
        CompletableFuture<LocalServer> logging =
                Installation.background(() -> Servers.start("--log-bin=binlog", "--server-id=2"));
        CompletableFuture<LocalServer> third = Installation.background(() -> Servers.start());
        replica = first.keep(Servers.start("--server-id=3", "--max-connections=1000"));
        servers.put("a", Servers.main());
        servers.put("b", Servers.withServiceAccount(first.keep(logging.join())));
        servers.put("c", Servers.withServiceAccount(first.keep(third.join())));
        first.keep(() -> NAMES.forEach(name -> Servers.twin().source("DROP DATABASE IF EXISTS fleet_" + name)));
        for (String name : NAMES) {
            String script = "CREATE TABLE events (" + COLUMNS + ", PRIMARY KEY (id)) CHARSET utf8mb4;"
                    + ROWS.formatted(name, "events");
            (name.equals("a") ? first : new Installation(servers.get(name), "fleet")).source(script);
            Servers.twin().source("CREATE DATABASE fleet_%1$s; USE fleet_%1$s;".formatted(name) + script);
        }
        first.source("CREATE TABLE everything (" + COLUMNS + ") CHARSET utf8mb4;"
                + NAMES.stream().map(name -> ROWS.formatted(name, "everything")).collect(joining()));
        ServerSettings source = servers.get("b").admin();
        replica.source((Servers.isMySql() ? "CHANGE REPLICATION SOURCE TO " : "CHANGE MASTER TO ")
                + "X_HOST = '127.0.0.1', X_PORT = %d, X_USER = 'admin', X_SSL = %d, X_PASSWORD = '%s'; START REPLICA;"
                        .replace("X_", Servers.isMySql() ? "SOURCE_" : "MASTER_")
                        .formatted(source.port(), Servers.isMySql() ? 1 : 0, source.password()));
        configure(Map.of(), TABLES);
    }

    public LocalServer server(String shard) {
        return servers.get(shard);
    }

    public LocalServer replica() {
        return replica;
    }

    /** For commands, shard a's accounts, and whatever must be closed. */
    public Installation installation() {
        return first;
    }

    /** Writes the configuration: the store, the shards with these further settings, and then the rest. */
    public ThreeShards configure(Map<String, String> shardSettings, String rest) {
        String shards = NAMES.stream()
                .map(name -> "  %s: {host: 127.0.0.1, port: %d, user: coldgate, password: %s, %s}\n"
                        .formatted(
                                name,
                                server(name).admin().port(),
                                Servers.SERVICE_PASSWORD,
                                shardSettings.getOrDefault(name, "")))
                .collect(joining());
        try {
            Files.writeString(
                    first.file(),
                    "listen: 127.0.0.1:0\narchive: ./archive\ndirect_clients: [admin]\nshards:\n" + shards + rest);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    /** An entry of {@code replicas} that the gateway fronts. */
    public static String reader(LocalServer server) {
        return "{host: 127.0.0.1, port: %d, listen: 0}".formatted(server.admin().port());
    }

    public Program coldgate(String... words) {
        return first.coldgate(words);
    }

    /** A gateway under the present configuration, for the caller to close. */
    public GatewayService serve() {
        return new GatewayService(
                first.configuration(),
                first.keep(first.configuration().openStore()),
                EnumSet.allOf(Optimisation.class));
    }

    /** Logs in, at this port, as the server's administrator. */
    public Client client(int port, LocalServer server, String options) {
        return first.keep(new Client(port, "fleet", "admin", server.admin().password(), options));
    }

    public Client through(GatewayService gateway, String shard, String options) {
        return client(gateway.address(shard).getPort(), server(shard), options);
    }

    public Client direct(LocalServer server) {
        return client(server.admin().port(), server, Client.TEXT);
    }

    public Client twin(String shard, String options) {
        ServerSettings admin = Servers.twin().admin();
        return first.keep(new Client(admin.port(), "fleet_" + shard, admin.user(), admin.password(), options));
    }

    @Override
    public void close() {
        first.close();
    }
}
