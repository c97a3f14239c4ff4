package io.coldgate.execution.poll;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.Manifest;
import io.coldgate.archive.schema.IdentityCatalog;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.archive.schema.TableIdentity;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works out the {@link ServerRole} at each poll, from the server that each table's identity names as that of its jobs. After a
 * failover, the identities still name the old server. If this one has no source and the manifest's owner leads here, the next
 * job will run here too, and the tracker records that in the background. Not thread-safe.
 */
public final class ServerRoleTracker {
    private static final Logger LOG = LoggerFactory.getLogger(ServerRoleTracker.class);
    private static final Duration CLAIM_EVERY = Duration.ofSeconds(10);

    /** @param foreign those of the tables whose jobs last ran on another server */
    private record Reading(List<ArchivedTable> tables, List<ArchivedTable> foreign) {}

    private final Shard shard;

    /** By key prefix. If this database adopts such an archive, that command records it. */
    private final Set<String> ownedElsewhere = ConcurrentHashMap.newKeySet();

    private Map<String, Reading> bySchema = Map.of();
    private CompletableFuture<Void> claim = CompletableFuture.completedFuture(null);
    private long nextClaimNanos = System.nanoTime();
    private @Nullable String logged;

    public ServerRoleTracker(Shard shard) {
        this.shard = shard;
    }

    /**
     * Sends a query only for a schema whose definitions have changed, and never waits for the store.
     *
     * @param ids null while no schema has a catalog
     */
    @SuppressWarnings("ReferenceEquality")
    public ServerRole follow(DbConnection db, CatalogReader.Catalogs catalogs, @Nullable InnoDbIds ids) {
        if (catalogs.readOnly()) {
            nextClaimNanos = System.nanoTime();
            return new ServerRole(true, catalogs.hasSource(), Set.of());
        }
        Map<String, Reading> now = new HashMap<>();
        for (CatalogReader.Schema schema : catalogs.schemas()) {
            Reading known = bySchema.get(schema.parts().schema());
            now.put(
                    schema.parts().schema(),
                    known != null && known.tables() == schema.tables()
                            ? known
                            : new Reading(
                                    schema.tables(),
                                    foreignIn(db, schema, requireNonNull(ids).server())));
        }
        bySchema = now;
        List<ArchivedTable> foreign =
                now.values().stream().flatMap(read -> read.foreign().stream()).toList();
        // A replica can have the owner's address too, as when each host calls its own server localhost.
        if (!catalogs.hasSource()) {
            claimIfDue(foreign.stream()
                    .filter(table -> !ownedElsewhere.contains(table.prefix()))
                    .toList());
        }
        log(catalogs.hasSource(), foreign);
        return new ServerRole(
                false,
                catalogs.hasSource(),
                foreign.stream().map(ArchivedTable::prefix).collect(Collectors.toSet()));
    }

    private static List<ArchivedTable> foreignIn(DbConnection db, CatalogReader.Schema schema, String here) {
        try {
            Map<Long, TableIdentity> recorded =
                    IdentityCatalog.inSchema(db, schema.parts().schema());
            return schema.tables().stream()
                    .filter(table -> {
                        TableIdentity identity = recorded.get(table.id());
                        return identity != null && !identity.jobServer().equals(here);
                    })
                    .toList();
        } catch (ColdgateException e) {
            if (e instanceof DatabaseException failure && (failure.unreachable() || failure.contended())) {
                throw e;
            }
            return schema.tables();
        }
    }

    private void claimIfDue(List<ArchivedTable> tables) {
        if (!tables.isEmpty() && claim.isDone() && System.nanoTime() - nextClaimNanos >= 0) {
            nextClaimNanos = System.nanoTime() + CLAIM_EVERY.toNanos();
            claim = CompletableFuture.runAsync(() -> claim(tables), PeriodicTasks::run);
        }
    }

    /** The gateway's own connections stay with this server after its name has moved, so a new one shows where that leads. */
    private void claim(List<ArchivedTable> tables) {
        try (Server named = new Server(shard.server().settings())) {
            if (!named.run().equals(shard.server().run())) {
                return;
            }
            String address = shard.owner();
            for (ArchivedTable table : tables) {
                Manifest.head(shard.store(), table.prefix()).ifPresent(head -> {
                    if (head.owner().equals(address)) {
                        named.call(db -> new IdentityCatalog(db, table).recordJobServer());
                    } else {
                        ownedElsewhere.add(table.prefix());
                    }
                });
            }
        } catch (ColdgateException e) {
            LOG.debug("shard {}: cannot tell whether jobs run on this server: {}", shard.name(), e.getMessage());
        }
    }

    private void log(boolean hasSource, List<ArchivedTable> foreign) {
        String reason = hasSource
                ? "it has a replication source; if it should not, run STOP REPLICA and RESET REPLICA ALL there"
                : foreign.stream().anyMatch(table -> ownedElsewhere.contains(table.prefix()))
                        ? "jobs run on another server; if this one has taken its place, run `coldgate adopt`"
                        : null;
        if (reason != null && !reason.equals(logged)) {
            LOG.info("shard {}: statements on hot rows are slower on this server, because {}", shard.name(), reason);
        }
        logged = reason;
    }
}
