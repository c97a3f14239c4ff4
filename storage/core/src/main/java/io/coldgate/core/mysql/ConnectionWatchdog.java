package io.coldgate.core.mysql;

import io.coldgate.core.concurrent.PeriodicTasks;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.slf4j.LoggerFactory;

/**
 * Ends the long-running connections to a server that has fallen silent. They have no time limit, since a statement may
 * take hours, so a job would otherwise keep its place from the other shards for ever.
 */
final class ConnectionWatchdog {
    private static final Duration ASK_EVERY = Duration.ofSeconds(5);

    private final BooleanSupplier serverAnswers;
    private final Set<Connection> open = new HashSet<>();
    private boolean watching;

    ConnectionWatchdog(BooleanSupplier serverAnswers) {
        this.serverAnswers = serverAnswers;
    }

    synchronized void watch(Connection connection) {
        open.add(connection);
        if (!watching) {
            watching = true;
            PeriodicTasks.after(ASK_EVERY, () -> look(false));
        }
    }

    /** One silence may be a hiccup, so it takes two in a row. */
    private void look(boolean silentBefore) {
        List<Connection> connections = stillOpen();
        if (connections.isEmpty()) {
            return;
        }
        boolean silent = !serverAnswers.getAsBoolean();
        if (silent && silentBefore) {
            connections.forEach(ConnectionWatchdog::abort);
        }
        PeriodicTasks.after(ASK_EVERY, () -> look(silent));
    }

    private synchronized List<Connection> stillOpen() {
        open.removeIf(ConnectionWatchdog::isClosed);
        watching = !open.isEmpty();
        return List.copyOf(open);
    }

    private static boolean isClosed(Connection connection) {
        try {
            return connection.isClosed();
        } catch (SQLException e) {
            return true;
        }
    }

    private static void abort(Connection connection) {
        try {
            connection.abort(PeriodicTasks::run);
        } catch (SQLException e) {
            LoggerFactory.getLogger(ConnectionWatchdog.class).debug("could not end a connection: {}", e.getMessage());
        }
    }
}
