package io.coldgate.gateway.config;

import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.archive.store.S3Store;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.rehearsal.RehearsalSettings;
import io.coldgate.jobs.PurgeSettings;
import io.coldgate.jobs.coordination.ScheduleLock;
import io.coldgate.plan.view.ViewSettings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The whole of {@code coldgate.yaml}.
 *
 * @param store opens the archive
 * @param acknowledged the stored programs that are accepted for every table, configured or not
 * @param directClients the accounts that are accepted likewise
 * @param exports those that SQL may validate against, by name
 * @param tls the gateway's own certificate
 * @param grace how long an object stays in the store after it was last needed
 */
public record Configuration(
        Supplier<ObjectStore> store,
        List<ShardSettings> shards,
        List<TableSettings> tables,
        Set<TableName> acknowledged,
        Set<String> directClients,
        PurgeSettings purge,
        @Nullable TlsIdentity tls,
        long cacheBytes,
        long diskCacheBytes,
        Limits limits,
        int scans,
        Duration grace,
        ScheduleLock.@Nullable Schedule schedule,
        Parallelism parallelism,
        S3Store.Settings s3,
        Map<String, StoreLocation> exports,
        List<ViewSettings> views,
        @Nullable RehearsalSettings rehearsal,
        MonitorSettings monitor,
        FixedSettings fixed) {
    /** A replica, and the address at which the gateway listens for it. */
    public record Reader(ServerSettings server, InetSocketAddress listen) {}

    /**
     * One server, and the address at which the gateway listens for it.
     *
     * @param readers those of the replicas that the gateway fronts too
     * @param operators its accounts that may ask about the other shards, as {@code user@host}
     */
    public record ShardSettings(
            String name,
            ServerSettings server,
            InetSocketAddress listen,
            List<ServerSettings> replicas,
            List<Reader> readers,
            Set<String> operators) {
        public Shard connect(ObjectStore store) {
            return Shard.connect(name, server, replicas, store);
        }

        private void takePasswordsOf(ShardSettings reloaded) {
            server.takePasswordOf(reloaded.server());
            for (int i = 0; i < replicas.size(); i++) {
                replicas.get(i).takePasswordOf(reloaded.replicas().get(i));
            }
        }
    }

    /**
     * The configuration to run with after a reload. It keeps this one's servers, which pools and running jobs refer to, and
     * gives them their new passwords.
     *
     * @param fresh must have the same {@link FixedSettings}
     */
    public Configuration reloadedFrom(Configuration fresh) {
        Map<String, ShardSettings> reloaded =
                fresh.shards.stream().collect(Collectors.toMap(ShardSettings::name, shard -> shard));
        shards.forEach(shard -> shard.takePasswordsOf(Objects.requireNonNull(reloaded.get(shard.name()))));
        return fresh.with(shards, fresh.tables, fresh.schedule, fresh.rehearsal, fresh.monitor);
    }

    /** For a gateway that a command starts for itself: this shard alone, on a free loopback port, and nothing beside it. */
    public Configuration forPrivateGateway(ShardSettings shard) {
        ShardSettings alone = new ShardSettings(
                shard.name(),
                shard.server(),
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                shard.replicas(),
                List.of(),
                shard.operators());
        return with(List.of(alone), tables, null, null, new MonitorSettings(null, true));
    }

    /** This configuration with its tables as one server spells them. */
    public Configuration withTables(List<TableSettings> spelled) {
        return with(shards, spelled, schedule, rehearsal, monitor);
    }

    private Configuration with(
            List<ShardSettings> shards,
            List<TableSettings> tables,
            ScheduleLock.@Nullable Schedule schedule,
            @Nullable RehearsalSettings rehearsal,
            MonitorSettings monitor) {
        return new Configuration(
                store,
                shards,
                tables,
                acknowledged,
                directClients,
                purge,
                tls,
                cacheBytes,
                diskCacheBytes,
                limits,
                scans,
                grace,
                schedule,
                parallelism,
                s3,
                exports,
                views,
                rehearsal,
                monitor,
                fixed);
    }

    /** Opens the archive and makes sure that it can be reached. */
    public ObjectStore openStore() {
        ObjectStore opened = store.get();
        try {
            opened.probe();
            return opened;
        } catch (RuntimeException e) {
            opened.close();
            throw e;
        }
    }
}
