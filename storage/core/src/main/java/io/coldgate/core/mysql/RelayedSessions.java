package io.coldgate.core.mysql;

import io.coldgate.core.concurrent.Threads;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The named locks by which a server's connections show that they belong to a gateway. Locks need no privilege and no write, so
 * they work on a replica and during a backup, and they last exactly as long as their connections.
 */
public final class RelayedSessions {
    /**
     * Followed by the session's id, a lock that a relayed session holds itself. If the gateway dies, the lock lasts for
     * as long as the session's statement runs.
     */
    public static final String CLIENT = "coldgate client ";

    /**
     * Followed by a relayed session's id, a lock that its gateway holds, in case a routine releases all of the
     * session's own locks.
     */
    public static final String SESSION = "coldgate session ";

    /** Followed by the connection's id, a lock that a gateway's control connection holds. */
    public static final String CONTROL = "coldgate control ";

    private static final String IS_RELAYED = "(" + isUsed(CLIENT) + " OR " + isUsed(SESSION) + ")";

    /** The direct connections of one account from one host, to one default schema. */
    public record Client(String user, String host, @Nullable String schema, long connections) {}

    /** A gateway's connection to the server. */
    public record Connection(long id, String user, String host) {
        @Override
        public String toString() {
            return id + " (" + user + "@" + host + ")";
        }
    }

    private RelayedSessions() {}

    private static String isUsed(String prefix) {
        return "IS_USED_LOCK(CONCAT('" + prefix + "', ID)) IS NOT NULL";
    }

    /** Followed by a connection's id, the lock by which a gateway says that the connection has passed a fence. */
    public static String passed(long fenceId) {
        return "coldgate fence " + fenceId + " ";
    }

    /** The control connections of gateways that have yet to learn of a fence. */
    public static List<Connection> gatewaysBehind(DbConnection db, long fenceId) {
        return behind(db, isUsed(CONTROL), fenceId);
    }

    /** The relayed sessions that may be running a statement from before a fence. */
    public static List<Connection> sessionsBehind(DbConnection db, long fenceId) {
        return behind(db, IS_RELAYED, fenceId);
    }

    public static List<Connection> all(DbConnection db) {
        return connections(db, IS_RELAYED);
    }

    /** Whether a relayed session is running a statement, or has ended one within the last two seconds. */
    public static boolean anyActive(DbConnection db) {
        return db.number("SELECT 1 FROM information_schema.PROCESSLIST WHERE (COMMAND <> 'Sleep' OR TIME < 2) AND "
                        + IS_RELAYED + " LIMIT 1")
                > 0;
    }

    private static List<Connection> behind(DbConnection db, String condition, long fenceId) {
        return connections(db, condition + " AND NOT (" + isUsed(passed(fenceId)) + ")");
    }

    private static List<Connection> connections(DbConnection db, String condition) {
        return db.list(
                "SELECT ID, USER, HOST FROM information_schema.PROCESSLIST WHERE " + condition + " ORDER BY ID",
                row -> new Connection(row.getLong(1), row.getString(2), withoutPort(row.getString(3))));
    }

    /** Throws if the account lacks PROCESS, without which the server would silently leave out other accounts' connections. */
    public static void requireVisible(DbConnection db) {
        db.strings("SELECT 1 FROM information_schema.INNODB_CMP LIMIT 1");
    }

    /** Leaves out replicas, the server's own threads, and Coldgate's user. */
    public static List<Client> direct(Server server) {
        return direct(server, client -> true);
    }

    /** As {@link #direct(Server)}, for the clients that pass a test. */
    public static List<Client> direct(Server server, Predicate<Client> wanted) {
        Map<Long, Client> unmarked = unmarked(server);
        unmarked.values().removeIf(wanted.negate());
        if (!unmarked.isEmpty()) {
            // A relayed session is marked just after its login.
            Threads.sleep(Duration.ofMillis(500));
            unmarked.keySet().retainAll(unmarked(server).keySet());
        }
        Map<Client, Long> counts = new LinkedHashMap<>();
        unmarked.values().forEach(client -> counts.merge(client, 1L, Long::sum));
        return counts.entrySet().stream()
                .map(same -> new Client(
                        same.getKey().user(),
                        same.getKey().host(),
                        same.getKey().schema(),
                        same.getValue()))
                .toList();
    }

    private static Map<Long, Client> unmarked(Server server) {
        Map<Long, Client> found = new LinkedHashMap<>();
        server.call(db -> db.list(
                        "SELECT ID, USER, HOST, DB FROM information_schema.PROCESSLIST WHERE COMMAND NOT IN ('Daemon', 'Connect', 'Killed') AND COMMAND NOT LIKE 'Binlog Dump%'"
                                + " AND USER NOT IN ('system user', 'unauthenticated user', 'event_scheduler', 'rdsadmin') AND CAST(USER AS BINARY) <> ?"
                                + " AND NOT " + IS_RELAYED + " ORDER BY USER, HOST, DB",
                        row -> Map.entry(
                                row.getLong(1),
                                new Client(row.getString(2), withoutPort(row.getString(3)), row.getString(4), 1)),
                        server.settings().user()))
                .forEach(entry -> found.put(entry.getKey(), entry.getValue()));
        return found;
    }

    private static String withoutPort(String host) {
        return host.replaceFirst(":\\d+$", "");
    }
}
