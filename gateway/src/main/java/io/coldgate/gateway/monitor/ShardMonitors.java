package io.coldgate.gateway.monitor;

import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.server.ServerContext;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.GatewayService;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The monitors of all shards. Figures are read when someone asks, and otherwise only often enough for the size history.
 */
final class ShardMonitors implements AutoCloseable {
    static final Duration UNASKED_EVERY = Duration.ofMinutes(5);
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final List<ShardMonitor> shards;
    private final List<PeriodicTasks.Routine> routines;
    private final PolledValue<Boolean> store;

    ShardMonitors(GatewayService service) {
        store = new PolledValue<>(() -> {
            service.scanner().store().probe();
            return true;
        });
        shards = service.endpoints().stream()
                .filter(endpoint -> !endpoint.server().replica())
                .map(endpoint -> new ShardMonitor(service, endpoint))
                .toList();
        Duration recent = UNASKED_EVERY.dividedBy(2);
        routines = shards.stream()
                .map(shard -> new PeriodicTasks.Routine(
                        UNASKED_EVERY, () -> shard.keepHistory(recent).join()))
                .toList();
        routines.forEach(PeriodicTasks.Routine::start);
    }

    /** Reads again what is older than this, and waits briefly. A slow shard keeps its earlier figures. */
    List<ShardMonitor> refresh(Duration serverAge, Duration storeAge) {
        CompletableFuture.allOf(Stream.concat(
                                Stream.of(store.refresh(serverAge)),
                                shards.stream().map(shard -> shard.refresh(serverAge, storeAge)))
                        .toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        return shards;
    }

    /** The shards share the store, so one of them speaks for all. */
    Optional<String> storeFailure() {
        return Stream.concat(
                        Stream.ofNullable(store.latest().problem()),
                        shards.stream().flatMap(shard -> Stream.ofNullable(shard.storeFailure())))
                .findFirst();
    }

    Optional<String> historyProblem() {
        return shards.stream()
                .flatMap(shard -> Stream.ofNullable(shard.historyProblem()))
                .findFirst();
    }

    /** Whether everything that could stop a table has been looked at lately. */
    boolean checked() {
        return store.isRecent() && shards.stream().allMatch(ShardMonitor::checked);
    }

    /** Whether the gateway can answer for the server's tables. */
    static boolean isUp(Endpoint endpoint) {
        ServerContext serverContext = endpoint.started();
        return serverContext != null && serverContext.catalogCache().reachable();
    }

    @Override
    public void close() {
        routines.forEach(PeriodicTasks.Routine::close);
    }

    /** The tables that the gateway refuses for want of a sound catalog, with the reason. */
    static Map<TableName, String> lost(Endpoint endpoint) {
        ServerContext serverContext = endpoint.started();
        return serverContext == null ? Map.of() : serverContext.catalogCache().lost();
    }
}
