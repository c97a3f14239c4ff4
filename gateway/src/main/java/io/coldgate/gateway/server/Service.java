package io.coldgate.gateway.server;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.planner.function.Fleet;
import io.coldgate.planner.plan.Planner;
import io.coldgate.planner.read.Optimisation;
import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Engine;
import io.coldgate.storage.Threads;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.mysql.DatabaseException;
import io.coldgate.storage.mysql.ServerSettings;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.scan.ArchiveScanner;
import io.coldgate.storage.store.ObjectStore;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A running gateway: a listener for each shard and reader, and the cache, planner and threads that they share. */
public final class Service implements AutoCloseable {
    private final Gateway gateway = new Gateway();
    private final Planner planner = new Planner();
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Configuration configuration;
    private final ObjectStore store;
    private final Set<Optimisation> optimisations;
    private final ArchiveScanner scanner;
    private final Fleet fleet;
    private final List<Endpoint> endpoints = new ArrayList<>();

    /**
     * Returns once every server has been tried. Each is served as soon as it has answered.
     *
     * @param store stays the caller's to close
     */
    public Service(Configuration configuration, ObjectStore store, Set<Optimisation> optimisations) {
        this.configuration = configuration;
        this.store = store;
        this.optimisations = optimisations;
        this.scanner = new ArchiveScanner(
                store,
                new ArchiveCache(configuration.cacheBytes(), store.isRemote() ? configuration.diskCacheBytes() : 0),
                configuration.scans());
        this.fleet = new Fleet(
                configuration.parallelism().shards(),
                configuration.parallelism().jobsBeside(configuration.cacheBytes()),
                configuration.exports());
        Threads.daemons("coldgate-warm-up").newThread(planner::warmUp).start();
        for (Configuration.ShardSettings shard : configuration.shards()) {
            add(shard, shard.server(), shard.listen());
            shard.readers().forEach(reader -> add(shard, reader.server(), reader.listen()));
        }
        try {
            endpoints.forEach(endpoint -> endpoint.listen(gateway, configuration.tls()));
            connectAll();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private void add(Configuration.ShardSettings shard, ServerSettings server, InetSocketAddress listen) {
        Endpoint endpoint = new Endpoint(shard, server, listen, self -> start(shard, self));
        endpoints.add(endpoint);
        fleet.add(endpoint);
    }

    private Engine start(Configuration.ShardSettings settings, Endpoint endpoint) {
        Shard shard = Shard.connect(settings.name(), endpoint.server(), settings.replicas(), store);
        try {
            return Engine.start(
                    new Reading(
                            shard,
                            scanner,
                            planner,
                            configuration.stageBytes(),
                            configuration.thawRows(),
                            optimisations),
                    configuration.tables(),
                    endpoint.listening() + " (process "
                            + ProcessHandle.current().pid() + ")",
                    fleet);
        } catch (RuntimeException e) {
            shard.close();
            throw e;
        }
    }

    /** A server that is down may come back. But if none works and one says why not, the configuration is wrong. */
    private void connectAll() {
        List<CompletableFuture<Engine>> attempts =
                endpoints.stream().map(Endpoint::connect).toList();
        Map<Endpoint, RuntimeException> failures = new LinkedHashMap<>();
        for (int i = 0; i < attempts.size(); i++) {
            try {
                Threads.await(attempts.get(i));
            } catch (RuntimeException e) {
                failures.put(endpoints.get(i), e);
            }
        }
        for (RuntimeException failure : failures.values()) {
            if (failures.size() == endpoints.size() && !(failure instanceof DatabaseException e && e.unreachable())) {
                throw failure;
            }
        }
        failures.forEach(Endpoint::retryAfter);
    }

    public PrometheusMeterRegistry meters() {
        return meters;
    }

    public Configuration configuration() {
        return configuration;
    }

    public ArchiveScanner scanner() {
        return scanner;
    }

    /** Each shard's writer, followed by its readers. */
    public List<Endpoint> endpoints() {
        return List.copyOf(endpoints);
    }

    /** Where a shard's writer is fronted. */
    public InetSocketAddress address(String shard) {
        return endpoints.stream()
                .filter(endpoint -> endpoint.shard().equals(shard))
                .findFirst()
                .orElseThrow()
                .address();
    }

    @Override
    public void close() {
        gateway.close();
        endpoints.forEach(Endpoint::close);
        scanner.close();
    }
}
