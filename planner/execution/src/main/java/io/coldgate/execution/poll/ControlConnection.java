package io.coldgate.execution.poll;

import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.mysql.Server;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.LoggerFactory;

/**
 * The connection on which a gateway polls the catalog and answers fences. Every fence waits for it, so for as long as it is
 * open, no job has moved a row that the gateway does not know of. It never writes, and so no backup holds it up. Not thread-safe.
 */
public final class ControlConnection implements AutoCloseable {
    private static final int LOCKS_AT_ONCE = 500;

    private final DbConnection db;
    private final String token = "coldgate gateway " + ObjectKeys.unique();
    private Set<String> held = Set.of();
    private final long id;

    public ControlConnection(Server server) {
        db = server.connectForShortWork();
        try {
            // The server ends the connection of a gateway that has vanished. One that was only paused finds that out.
            db.update("SET wait_timeout = 30, lock_wait_timeout = 2");
            id = db.number("SELECT CONNECTION_ID()");
            db.update("DO GET_LOCK(?, 0), GET_LOCK(?, 0)", RelayedSessions.CONTROL + id, token);
        } catch (DatabaseException e) {
            close();
            throw e;
        }
    }

    public long id() {
        return id;
    }

    public DbConnection db() {
        return db;
    }

    /** A lock that only this connection ever holds. A session that sees it in use is on the same run of the same server. */
    public String token() {
        return token;
    }

    /** Takes these named locks in their order, and releases any others. The names need no quoting. */
    public void hold(List<String> locks) {
        Set<String> wanted = new HashSet<>(locks);
        List<String> calls = new ArrayList<>();
        locks.stream().filter(lock -> !held.contains(lock)).forEach(lock -> calls.add("GET_LOCK('" + lock + "', 0)"));
        held.stream().filter(lock -> !wanted.contains(lock)).forEach(lock -> calls.add("RELEASE_LOCK('" + lock + "')"));
        for (int i = 0; i < calls.size(); i += LOCKS_AT_ONCE) {
            db.update("DO " + String.join(", ", calls.subList(i, Math.min(calls.size(), i + LOCKS_AT_ONCE))));
        }
        held = wanted;
    }

    @Override
    public void close() {
        try {
            db.close();
        } catch (DatabaseException e) {
            LoggerFactory.getLogger(ControlConnection.class).debug("could not close a connection: {}", e.getMessage());
        }
    }
}
