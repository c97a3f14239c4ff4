package io.coldgate.gateway.testing;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.demo.LocalServer;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Real binlog replication between servers of a test's own. */
public final class Replicas {
    private static final AtomicInteger IDS = new AtomicInteger(100);

    private Replicas() {}

    /** A server that can be a source or a replica, with Coldgate's account and with {@code app}, whose password is its name. */
    public static LocalServer server(String... options) {
        LocalServer server = Servers.start(Stream.concat(
                        Stream.of(
                                "--log-bin=log",
                                "--binlog-format=ROW",
                                "--log-slave-updates",
                                "--innodb-buffer-pool-size=32M",
                                "--innodb-log-file-size=8M",
                                "--server-id=" + IDS.incrementAndGet()),
                        Stream.of(options))
                .toArray(String[]::new));
        server.source("CREATE USER app@'127.0.0.1' IDENTIFIED BY 'app'; GRANT ALL ON *.* TO app@'127.0.0.1'");
        return Servers.withServiceAccount(server);
    }

    public static Client connect(LocalServer server, String schema) {
        ServerSettings admin = server.admin();
        return new Client(admin.port(), schema, admin.user(), admin.password(), Client.TEXT);
    }

    private static List<String> position(LocalServer source) {
        try (Client client = connect(source, "")) {
            return client.rows(Servers.isMySql() ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS")
                    .get(0);
        }
    }

    /** Has a read-only server apply what the source does from now on. */
    public static void follow(LocalServer replica, LocalServer source) {
        List<String> at = position(source);
        ServerSettings admin = source.admin();
        String change = Servers.isMySql()
                ? "CHANGE REPLICATION SOURCE TO GET_SOURCE_PUBLIC_KEY = 1, "
                : "CHANGE MASTER TO MASTER_USE_GTID = no, ";
        replica.source("SET GLOBAL read_only = 1;" + change
                + "@HOST = '127.0.0.1', @PORT = %d, @USER = '%s', @PASSWORD = '%s', @LOG_FILE = '%s', @LOG_POS = %s;"
                        .replace("@", Servers.isMySql() ? "SOURCE_" : "MASTER_")
                        .formatted(admin.port(), admin.user(), admin.password(), at.get(0), at.get(1))
                + "START REPLICA;");
    }

    public static void awaitCaughtUp(LocalServer replica, LocalServer source) {
        List<String> at = position(source);
        try (Client client = connect(replica, "")) {
            Servers.await(
                    "the replica",
                    () -> Long.parseLong(client.value(
                                    "SELECT COALESCE(" + (Servers.isMySql() ? "SOURCE" : "MASTER")
                                            + "_POS_WAIT(?, ?, 1), -1)",
                                    at.get(0),
                                    Long.parseLong(at.get(1))))
                            >= 0);
        }
    }

    public static void promote(LocalServer replica) {
        replica.source("STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = 0");
    }
}
