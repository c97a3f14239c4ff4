package io.coldgate.gateway.server;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.view.MaterializedViews;
import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.model.Optimisation;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running gateway: a listener for each shard and reader, and the cache, planner and threads that they share. */
public final class GatewayService implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(GatewayService.class);

    private final CalcitePlanner planner = new CalcitePlanner();
    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final ScanStats scanned = new ScanStats();
    private final Map<String, TrafficMetrics> traffic = new HashMap<>();
    private final Capacity capacity;
    private final ProtocolServer gateway;
    private volatile Configuration configuration;
    private final ObjectStore store;
    private final Set<Optimisation> optimisations;
    private final ArchiveScanner scanner;
    private final Fleet fleet;
    private final MaterializedViews views;
    private final List<Endpoint> endpoints = new ArrayList<>();

    /**
     * Returns once every server has been tried. Each is served as soon as it has answered.
     *
     * @param store stays the caller's to close
     */
    public GatewayService(Configuration configuration, ObjectStore store, Set<Optimisation> optimisations) {
        configuration.limits().requireHeapBeside(configuration.cacheBytes());
        this.configuration = configuration;
        this.capacity = new Capacity(configuration.limits());
        this.gateway = new ProtocolServer(capacity);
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
        this.views = new MaterializedViews(fleet, meters);
        Threads.daemons("coldgate-warm-up").newThread(planner::warmUp).start();
        Gauge.builder("coldgate.memory.reserved", capacity.memory(), memory -> (double) memory.reservedBytes())
                .description("What sessions hold of limits.memory_mb")
                .baseUnit("bytes")
                .register(meters);
        Gauge.builder("coldgate.memory.limit", capacity.memory(), memory -> (double) memory.limitBytes())
                .description("limits.memory_mb")
                .baseUnit("bytes")
                .register(meters);
        try {
            for (Configuration.ShardSettings shard : configuration.shards()) {
                add(shard, shard.server(), shard.listen());
                shard.readers().forEach(reader -> add(shard, reader.server(), reader.listen()));
            }
            endpoints.forEach(endpoint -> endpoint.listen(gateway));
            connectAll();
            views.maintain(configuration.views());
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private void add(Configuration.ShardSettings shard, ServerSettings server, InetSocketAddress listen) {
        // A shard's readers share their meters.
        TrafficMetrics metered = traffic.computeIfAbsent(
                server.replica() + shard.name(),
                unused -> new TrafficMetrics(meters, shard.name(), server.replica(), scanned));
        Endpoint endpoint = new Endpoint(
                shard,
                server,
                listen,
                new TlsContexts(configuration.tls(), server),
                metered,
                connected -> start(shard, connected));
        endpoints.add(endpoint);
        fleet.add(endpoint);
    }

    private ServerContext start(Configuration.ShardSettings settings, Server server) {
        Shard shard = Shard.on(server, settings.name(), settings.replicas(), store);
        try {
            ServerContext serverContext = ServerContext.start(
                    new ReadContext(
                            shard,
                            scanner,
                            planner,
                            () -> capacity.limits().stageBytes(),
                            () -> capacity.limits().thawRows(),
                            optimisations),
                    configuration.tables(),
                    configuration.acknowledged(),
                    fleet);
            configure(serverContext);
            return serverContext;
        } catch (RuntimeException e) {
            shard.close();
            throw e;
        }
    }

    private void configure(ServerContext serverContext) {
        serverContext.configure(configuration.tables(), configuration.acknowledged());
        serverContext.rehearsal().configure(configuration.rehearsal());
    }

    /**
     * A server that is down may come back. But if no server works, and one of them gave an error, the configuration is
     * wrong.
     */
    private void connectAll() {
        List<CompletableFuture<ServerContext>> attempts =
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
        endpoints.forEach(endpoint -> endpoint.follow(failures.get(endpoint)));
    }

    public PrometheusMeterRegistry meters() {
        return meters;
    }

    /** What all statements have cost since the start. */
    public ScanStats scanned() {
        return scanned;
    }

    /** Whether clients should be sent here: it takes connections, and can relay to at least one server. */
    public boolean ready() {
        return !draining()
                && endpoints.stream()
                        .flatMap(endpoint -> Stream.ofNullable(endpoint.started()))
                        .anyMatch(serverContext -> serverContext.catalogCache().serverAnswers());
    }

    public boolean draining() {
        return capacity.draining();
    }

    /**
     * Applies all of a reloaded configuration, or logs why not and applies none of it. Returns whether it was applied.
     */
    public synchronized boolean reload(Supplier<Configuration> reader) {
        try {
            Configuration fresh = reader.get();
            List<String> fixed = configuration.fixed().changedIn(fresh.fixed());
            if (!fixed.isEmpty()) {
                throw new ConfigurationException("a change to " + String.join(", ", fixed) + " needs a restart");
            }
            fresh.limits().requireHeapBeside(fresh.cacheBytes());
            Map<Endpoint, TlsContexts> renewed = endpoints.stream()
                    .collect(Collectors.toMap(
                            endpoint -> endpoint, endpoint -> new TlsContexts(fresh.tls(), endpoint.server())));
            // The last step that can refuse, since it is also the first that changes anything.
            views.maintain(fresh.views());
            configuration = configuration.reloadedFrom(fresh);
            capacity.setLimits(fresh.limits());
            renewed.forEach(Endpoint::setTls);
            endpoints.stream()
                    .flatMap(endpoint -> endpoint.serverContexts().stream())
                    .forEach(this::configure);
        } catch (RuntimeException e) {
            meters.counter("coldgate.reloads", "outcome", "error").increment();
            if (e instanceof ColdgateException) {
                LOG.warn("the configuration was not reloaded, and the old one stands: {}", e.getMessage());
            } else {
                LOG.error(
                        "the configuration was not reloaded, after an internal error", StackTraces.withoutMessages(e));
            }
            return false;
        }
        meters.counter("coldgate.reloads", "outcome", "ok").increment();
        LOG.info("the configuration was reloaded");
        return true;
    }

    /**
     * Takes no more connections, and closes each one once it has no statement, transaction or cursor open. Returns how many
     * are left after {@code drain_time}, which {@link #close} then cuts off.
     *
     * @param impatient ends the wait sooner
     */
    public int drain(BooleanSupplier impatient) {
        capacity.startDraining();
        gateway.stopListening();
        views.close();
        Duration time = capacity.limits().drainTime();
        LOG.info("draining {} connections, for up to {} s", capacity.connections(), time.toSeconds());
        endpoints.forEach(endpoint -> endpoint.sessions().values().forEach(ClientConnection::checkDraining));
        long start = System.nanoTime();
        while (capacity.connections() > 0
                && (System.nanoTime() - start) / 1_000_000 < time.toMillis()
                && !impatient.getAsBoolean()) {
            Threads.sleep(Duration.ofMillis(20));
        }
        int left = capacity.connections();
        if (left > 0) {
            LOG.warn("cutting off {} connections; MySQL rolls back their transactions", left);
        }
        return left;
    }

    /** The configuration that is in effect. */
    public Configuration configuration() {
        return configuration;
    }

    public MaterializedViews views() {
        return views;
    }

    public ArchiveScanner scanner() {
        return scanner;
    }

    /** Each shard's writer, followed by its readers. */
    public List<Endpoint> endpoints() {
        return List.copyOf(endpoints);
    }

    /** The address at which the gateway listens for a shard's writer. */
    public InetSocketAddress address(String shard) {
        return endpoints.stream()
                .filter(endpoint -> endpoint.shard().equals(shard))
                .findFirst()
                .orElseThrow()
                .address();
    }

    @Override
    public void close() {
        views.close();
        gateway.close();
        endpoints.forEach(Endpoint::close);
        scanner.close();
    }
}
