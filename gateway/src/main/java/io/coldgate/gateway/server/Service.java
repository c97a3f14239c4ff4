package io.coldgate.gateway.server;

import static java.util.Objects.requireNonNull;

import io.coldgate.gateway.config.Configuration;
import io.coldgate.planner.plan.Planner;
import io.coldgate.planner.read.Optimisation;
import io.coldgate.planner.read.Reading;
import io.coldgate.planner.route.Engine;
import io.coldgate.storage.Threads;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.scan.ArchiveScanner;
import io.coldgate.storage.store.ObjectStore;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A running gateway with all that it needs: the cache, the planner, and a listener for each shard. */
public final class Service implements AutoCloseable {
    private final Gateway gateway = new Gateway();
    private final ArchiveScanner scanner;
    private final List<Shard> shards = new ArrayList<>();
    private final List<Engine> engines = new ArrayList<>();
    private final Map<String, InetSocketAddress> addresses = new HashMap<>();

    /** @param store stays the caller's to close */
    public Service(Configuration configuration, ObjectStore store, Set<Optimisation> optimisations) {
        scanner = new ArchiveScanner(store, new ArchiveCache(configuration.cacheBytes()));
        Planner planner = new Planner();
        Threads.daemons("coldgate-warm-up").newThread(planner::warmUp).start();
        try {
            for (Configuration.ShardSettings settings : configuration.shards()) {
                Shard shard = settings.connect(store);
                shards.add(shard);
                String name = settings.listen().getHostString() + ":"
                        + settings.listen().getPort() + " (process "
                        + ProcessHandle.current().pid() + ")";
                Engine engine = Engine.start(
                        new Reading(
                                shard,
                                scanner,
                                planner,
                                configuration.stageBytes(),
                                configuration.thawRows(),
                                optimisations),
                        configuration.tables(),
                        name);
                engines.add(engine);
                addresses.put(settings.name(), gateway.listen(settings.listen(), engine, configuration.tls()));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public InetSocketAddress address(String shard) {
        return requireNonNull(addresses.get(shard));
    }

    @Override
    public void close() {
        gateway.close();
        engines.forEach(Engine::close);
        shards.forEach(Shard::close);
        scanner.close();
    }
}
