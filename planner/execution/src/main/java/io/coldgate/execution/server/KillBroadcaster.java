package io.coldgate.execution.server;

import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries a {@code KILL QUERY} to the gateway that has the session. While a gateway scans, the session is idle and the
 * server has nothing to stop. So the gateway that relayed the KILL holds a named lock for a moment, and the others look
 * for it.
 */
public final class KillBroadcaster implements AutoCloseable {
    private static final Duration HELD_FOR = Duration.ofMillis(800);
    private static final Duration LOOK_EVERY = Duration.ofMillis(200);
    private static final Logger LOG = LoggerFactory.getLogger(KillBroadcaster.class);

    private final Server server;
    private final Set<Watch> running = ConcurrentHashMap.newKeySet();
    private final PeriodicTasks.Routine looks =
            new PeriodicTasks.Routine(LOOK_EVERY, () -> !running.isEmpty(), this::look);
    private @Nullable DbConnection holder;
    private int held;

    KillBroadcaster(Server server) {
        this.server = server;
        looks.start();
    }

    /** Tells other gateways that the server has let a client kill this session's statement. Never blocks. */
    public void announce(long connectionId) {
        PeriodicTasks.run(() -> {
            change(1, "GET_LOCK(?, 0)", connectionId);
            PeriodicTasks.after(HELD_FOR, () -> change(-1, "RELEASE_LOCK(?)", connectionId));
        });
    }

    private synchronized void change(int by, String call, long connectionId) {
        held += by;
        try {
            holder = holder == null ? server.connect() : holder;
            holder.number("SELECT " + call, name(connectionId));
        } catch (DatabaseException e) {
            LOG.debug("a KILL was not passed on: {}", e.getMessage());
        }
        if (held == 0 && holder != null) {
            DbConnection idle = holder;
            holder = null;
            idle.close();
        }
    }

    /** Whether one statement has been killed through another gateway. Close it when the statement ends. */
    public final class Watch implements AutoCloseable {
        private final long connectionId;
        private final long startNanos = System.nanoTime();
        // A lock that is already held at the first check was meant for an earlier statement.
        private boolean armed;
        private volatile boolean killed;

        private Watch(long connectionId) {
            this.connectionId = connectionId;
        }

        public boolean killed() {
            return killed;
        }

        @Override
        public void close() {
            running.remove(this);
        }
    }

    public Watch watch(long connectionId) {
        Watch watch = new Watch(connectionId);
        running.add(watch);
        return watch;
    }

    /** Asks the server about all long-running statements in one query. Short ones cost nothing. */
    private void look() {
        List<Watch> slow = running.stream()
                .filter(watch -> System.nanoTime() - watch.startNanos > LOOK_EVERY.toNanos() / 2)
                .toList();
        if (slow.isEmpty()) {
            return;
        }
        try {
            String locks = server.call(db -> db.strings(
                            "SELECT CONCAT('=', "
                                    + String.join(", ", Collections.nCopies(slow.size(), "IS_FREE_LOCK(?)")) + ")",
                            slow.stream().map(watch -> name(watch.connectionId)).toArray()))
                    .get(0);
            for (int i = 0; i < slow.size(); i++) {
                Watch watch = slow.get(i);
                boolean announced = locks.charAt(i + 1) == '0';
                watch.killed = watch.killed || (announced && watch.armed);
                watch.armed = !announced;
            }
        } catch (RuntimeException e) {
            LOG.debug("could not look for a KILL: {}", e.getMessage());
        }
    }

    private static String name(long connectionId) {
        return "coldgate kill " + connectionId;
    }

    @Override
    public void close() {
        looks.close();
    }
}
