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
 * Closes the long-running connections to a server that has stopped responding. They have no timeout, since a statement
 * may take hours. Without this, a job on a dead shard would keep other shards from their turn for ever.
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
            PeriodicTasks.after(ASK_EVERY, () -> probe(false));
        }
    }

    /** One failed probe may be a passing fault, so it takes two in a row. */
    private void probe(boolean silentBefore) {
        List<Connection> connections = stillOpen();
        if (connections.isEmpty()) {
            return;
        }
        boolean silent = !serverAnswers.getAsBoolean();
        if (silent && silentBefore) {
            connections.forEach(ConnectionWatchdog::abort);
        }
        PeriodicTasks.after(ASK_EVERY, () -> probe(silent));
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
