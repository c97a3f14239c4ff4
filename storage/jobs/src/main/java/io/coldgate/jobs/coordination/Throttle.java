package io.coldgate.jobs.coordination;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.jobs.PurgeSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says whether the servers can take another purge batch. */
public final class Throttle implements AutoCloseable {
    private static final Duration TRUSTED_FOR = Duration.ofMillis(250);
    private static final Duration SAMPLE_CLIENTS_EVERY = Duration.ofSeconds(1);

    private final Shard shard;
    private final PurgeSettings settings;
    private final Map<ServerSettings, Server> replicas = new HashMap<>();
    private final Map<ServerSettings, CatalogLag> sharingStorage = new HashMap<>();
    private long clearUntilNanos = System.nanoTime();
    private long sampleClientsNanos = System.nanoTime();
    private boolean clientsActive;

    public Throttle(Shard shard, PurgeSettings settings) {
        this.shard = shard;
        this.settings = settings;
    }

    /** Why the purge must wait, or null if it need not. */
    public @Nullable String reasonToWait() {
        if (System.nanoTime() - clearUntilNanos < 0) {
            return null;
        }
        for (ServerSettings replica : shard.replicas()) {
            String reason = lagOf(replica);
            if (reason != null) {
                return reason;
            }
        }
        long running = shard.server()
                .call(db -> db.list("SHOW GLOBAL STATUS LIKE 'Threads_running'", row -> row.getLong(2)))
                .get(0);
        if (running > settings.maxThreadsRunning()) {
            return "the server is busy: Threads_running is " + running + " (purge.max_threads_running is "
                    + settings.maxThreadsRunning() + ")";
        }
        clearUntilNanos = System.nanoTime() + TRUSTED_FOR.toNanos();
        return null;
    }

    /** Whether a client has lately sent the server a statement through a gateway. */
    public boolean clientsActive() {
        if (System.nanoTime() - sampleClientsNanos >= 0) {
            clientsActive = shard.server().call(RelayedSessions::anyActive);
            sampleClientsNanos = System.nanoTime() + SAMPLE_CLIENTS_EVERY.toNanos();
        }
        return clientsActive;
    }

    private @Nullable String lagOf(ServerSettings replica) {
        String unknown = "the lag of replica " + replica.address() + " cannot be read: ";
        List<Long> lags;
        try {
            Server server = replicas.computeIfAbsent(replica, Server::new);
            boolean mariaDb = server.version().mariaDb();
            lags = server.call(db -> db.list(mariaDb ? "SHOW ALL REPLICAS STATUS" : "SHOW REPLICA STATUS", row -> {
                long seconds = row.getLong(mariaDb ? "Seconds_Behind_Master" : "Seconds_Behind_Source");
                return row.wasNull() ? -1 : seconds;
            }));
        } catch (DatabaseException e) {
            // The replica may have restarted by the time it is back, so its connections are made afresh.
            Optional.ofNullable(replicas.remove(replica)).ifPresent(Server::close);
            sharingStorage.remove(replica);
            return unknown
                    + (e.denied()
                            ? "the account needs REPLICATION CLIENT there (SLAVE MONITOR on MariaDB)"
                            : e.getMessage());
        }
        if (lags.isEmpty()) {
            boolean keepsUp = sharingStorage
                    .computeIfAbsent(replica, unused -> new CatalogLag(shard, requireNonNull(replicas.get(replica))))
                    .isWithin(Duration.ofSeconds(settings.maxReplicaLagSeconds()));
            return keepsUp ? null : unknown + "it is not a replica, or shares the writer's storage and is behind";
        }
        if (lags.contains(-1L)) {
            return unknown + "its replication is stopped";
        }
        long lag = Collections.max(lags);
        return lag > settings.maxReplicaLagSeconds()
                ? "replica " + replica.address() + " is " + lag + " s behind (purge.max_replica_lag_seconds is "
                        + settings.maxReplicaLagSeconds() + ")"
                : null;
    }

    @Override
    public void close() {
        replicas.values().forEach(Server::close);
    }
}
