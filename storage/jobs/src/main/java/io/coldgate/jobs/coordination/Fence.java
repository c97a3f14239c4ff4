package io.coldgate.jobs.coordination;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.catalog.CatalogPoll;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.CatalogUpgrade;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.schema.IdentityCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.DdlCounters;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Waits until every gateway has seen a change to the catalog, and has ended the statements that began before it. There
 * is no timeout: a gateway is waited for until it answers, or until it has no connection left on the server.
 *
 * <ol>
 * <li>The fence's id is committed to the catalog, after the change that gateways must know of.
 * <li>Each gateway sees it there, routes new statements by what it has just read, and answers for its control
 *     connection.
 * <li>It answers for each of its sessions, once that has ended any earlier statement that matters to the table.
 * </ol>
 *
 * <p>The answers are {@linkplain RelayedSessions named locks}. A session that logs in after the second step need not be
 * waited for: its gateway has either answered, or finds that its control connection was lost and does not trust what it
 * had read.
 */
public final class Fence implements AutoCloseable {
    /** What gateways must learn of. */
    public enum Change {
        /** Files whose rows are about to be archived. Only writes depend on this, so replicas are not waited for. */
        FILES,
        /** The table's columns, the end of its archive, or the erasure of its files. */
        TABLE,
        /** A name that gateways have so far taken for a plain table's. */
        NAME
    }

    private static final int CONNECTIONS_NAMED = 10;

    private final Shard shard;
    private final long id;
    private final Change change;
    private final String shown;
    private final Deque<ServerSettings> replicas;
    private boolean primaryPassed;
    private @Nullable Server replica;
    private boolean replicaIsDown;
    private boolean announced;
    private Runnable lower = () -> {};
    private @Nullable List<RelayedSessions.Connection> sessions;

    /** @param shown a query that counts the catalog rows by which a server shows the fence */
    private Fence(Shard shard, long id, Change change, String shown) {
        this.shard = shard;
        this.id = id;
        this.change = change;
        this.shown = shown;
        this.replicas = new ArrayDeque<>(change == Change.FILES ? List.of() : shard.replicas());
    }

    /** Waits for as long as it takes, and says for what. Needs the {@link TableLock}, and no open transaction. */
    public static void pass(Shard shard, DbConnection db, ArchivedTable table, Change change, Backoff backoff) {
        long id = DdlIntent.newId();
        String fences = table.catalog(CatalogTables.FENCES);
        backoff.transaction(() -> {
            new IdentityCatalog(db, table).recordJobServer();
            db.update("INSERT INTO " + fences + " VALUES (?, 0, ?, NULL, NULL, NULL)", id, table.id());
        });
        try (Fence fence = new Fence(shard, id, change, "SELECT COUNT(*) FROM " + fences + " WHERE fence_id = " + id)) {
            backoff.awaitQuietly(fence::obstacle);
        }
        // This also deletes any fence that a killed job has left.
        backoff.transaction(() -> db.update("DELETE FROM " + fences + " WHERE table_id = ?", table.id()));
    }

    /**
     * Has gateways hold back the statements that use some names, until the fence is closed or the connection ends.
     *
     * @param any an archived table, in whose catalog the fence is kept
     */
    public static Fence holding(Shard shard, DbConnection db, ArchivedTable any, Set<BlockedName> names) {
        long id = DdlIntent.newId();
        String fences = any.catalog(CatalogTables.FENCES);
        String delete = "DELETE FROM " + fences + " WHERE fence_id = ?";
        CatalogUpgrade.run(db, any.name().schema());
        db.list(
                        "SELECT fence_id FROM " + fences + " WHERE table_id = 0 AND " + CatalogPoll.ABANDONED,
                        row -> row.getLong(1))
                .forEach(abandoned -> db.update(delete, abandoned));
        db.update("SET wait_timeout = 2147483");
        db.update("DO GET_LOCK(?, 0)", CatalogPoll.LOCK + id);
        db.inTransaction(() -> {
            int position = 0;
            for (BlockedName held : names) {
                db.update(
                        "INSERT INTO " + fences + " VALUES (?, ?, 0, LEFT(?, 64), LEFT(?, 64), ?)",
                        id,
                        position++,
                        held.name().schema(),
                        held.name().name(),
                        held.reads());
            }
        });
        Fence fence = new Fence(shard, id, Change.FILES, "");
        fence.lower = () -> db.update(delete, id);
        return fence;
    }

    /** An intent that is in the catalog is a fence too, for every table that has it. */
    public static Fence of(Shard shard, ArchivedTable table, DdlIntent intent) {
        return new Fence(
                shard,
                intent.id(),
                intent.kind() == DdlIntent.Kind.RENAME ? Change.NAME : Change.TABLE,
                "SELECT COUNT(*) FROM " + table.catalog(CatalogTables.TABLES) + " WHERE intent_id = " + intent.id());
    }

    /** What is still to be waited for, or null once the fence has been passed. */
    public @Nullable String obstacle() {
        if (!primaryPassed) {
            String obstacle = shard.server().call(this::obstacleOn);
            if (obstacle != null) {
                return obstacle;
            }
            primaryPassed = true;
            startAfresh();
        }
        for (; !replicas.isEmpty(); replicas.remove()) {
            String obstacle = obstacleOnReplica(replicas.element());
            if (obstacle != null) {
                return "replica " + replicas.element().address() + ": " + obstacle;
            }
            startAfresh();
        }
        return null;
    }

    /** Whether the last obstacle was a replica that cannot be asked. */
    public boolean replicaIsDown() {
        return replicaIsDown;
    }

    private @Nullable String obstacleOnReplica(ServerSettings settings) {
        replicaIsDown = false;
        try {
            replica = replica == null ? new Server(settings) : replica;
            return replica.call(db -> announced || isShown(db) || hasNoGateway(db)
                    ? obstacleOn(db)
                    : "it has yet to show the catalog's last change");
        } catch (DatabaseException e) {
            replicaIsDown = true;
            startAfresh();
            return e.getMessage();
        }
    }

    private boolean isShown(DbConnection db) {
        try {
            return db.number(shown) > 0;
        } catch (DatabaseException e) {
            if (!e.missingTable()) {
                throw e;
            }
            return false;
        }
    }

    /** Such a replica may be far behind, or leave the schema out. A gateway that comes later checks its reads for itself. */
    private boolean hasNoGateway(DbConnection db) {
        return RelayedSessions.gatewaysBehind(db, id).isEmpty()
                && RelayedSessions.sessionsBehind(db, id).isEmpty();
    }

    private @Nullable String obstacleOn(DbConnection db) {
        if (!announced) {
            RelayedSessions.requireVisible(db);
            if (change == Change.NAME) {
                DdlCounters.announce(db);
            }
            announced = true;
        }
        List<RelayedSessions.Connection> gateways =
                sessions == null ? RelayedSessions.gatewaysBehind(db, id) : List.of();
        if (!gateways.isEmpty()) {
            return "a gateway has not confirmed that it knows of the change; if it is stuck, stop it, or KILL its MySQL "
                    + describe(gateways);
        }
        List<RelayedSessions.Connection> behind = new ArrayList<>(RelayedSessions.sessionsBehind(db, id));
        if (sessions != null) {
            Set<Long> earlier =
                    sessions.stream().map(RelayedSessions.Connection::id).collect(toSet());
            behind.removeIf(session -> !earlier.contains(session.id()));
        }
        sessions = behind;
        return behind.isEmpty()
                ? null
                : "a client is still running a statement from before the change, or its gateway cannot read the catalog; wait, or KILL MySQL "
                        + describe(behind);
    }

    private static String describe(List<RelayedSessions.Connection> connections) {
        return (connections.size() == 1 ? "connection " : "connections ")
                + connections.stream()
                        .limit(CONNECTIONS_NAMED)
                        .map(Object::toString)
                        .collect(joining(", "))
                + (connections.size() > CONNECTIONS_NAMED
                        ? " and " + (connections.size() - CONNECTIONS_NAMED) + " more"
                        : "");
    }

    private void startAfresh() {
        announced = false;
        sessions = null;
        if (replica != null) {
            replica.close();
            replica = null;
        }
    }

    @Override
    public void close() {
        startAfresh();
        lower.run();
    }
}
