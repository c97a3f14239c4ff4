package io.coldgate.gateway.server;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** The meters of one listener. No name or tag comes from a client. */
final class TrafficMetrics {
    static final String RELAY = "relay";

    /** A statement that failed in the gateway, a schema change, or a listing. */
    static final String OTHER = "other";

    private static final Duration[] BUCKETS = LongStream.of(
                    250, 1_000, 2_500, 10_000, 25_000, 100_000, 250_000, 1_000_000, 10_000_000, 60_000_000)
            .mapToObj(micros -> Duration.ofNanos(micros * 1000))
            .toArray(Duration[]::new);

    private final MeterRegistry registry;
    private final Tags tags;
    private final ScanStats scanned;
    private final AtomicInteger connections = new AtomicInteger();
    private final Counter refusedConnections;
    private final Counter slowStatements;
    private final Map<String, Timer> succeeded = new ConcurrentHashMap<>();
    private final Map<String, Timer> failed = new ConcurrentHashMap<>();

    private final Map<Refusal, AtomicLong> lastRefusals = new ConcurrentHashMap<>();

    /** @param whole the totals of all listeners */
    TrafficMetrics(MeterRegistry registry, String shard, boolean reader, ScanStats whole) {
        this.registry = registry;
        this.tags = Tags.of("shard", shard, "role", reader ? "reader" : "writer");
        this.scanned = new ScanStats(whole);
        Gauge.builder("coldgate.connections", connections, AtomicInteger::get)
                .description("Client connections that are open")
                .tags(tags)
                .register(registry);
        refusedConnections = Counter.builder("coldgate.connections.refused")
                .description("Clients that were turned away before the server's greeting")
                .tags(tags)
                .register(registry);
        slowStatements = Counter.builder("coldgate.statements.slow")
                .description("Statements that took slow_query_ms or longer")
                .tags(tags)
                .register(registry);
        for (ScanStats.Counter counter : ScanStats.Counter.values()) {
            String name = counter.name().toLowerCase(Locale.ROOT);
            FunctionCounter.builder(
                            "coldgate.scan." + name.replace('_', '.'), scanned, stats -> (double) stats.get(counter))
                    .description("The sum of all statements' Coldgate_" + name)
                    .tags(tags)
                    .register(registry);
        }
    }

    ScanStats scanned() {
        return scanned;
    }

    void connected() {
        connections.incrementAndGet();
    }

    void disconnected() {
        connections.decrementAndGet();
    }

    void refusedConnection() {
        refusedConnections.increment();
    }

    /** Allocates nothing, after the first of its kind. */
    void statement(String path, boolean ok, long nanos) {
        Map<String, Timer> timers = ok ? succeeded : failed;
        Timer timer = timers.get(path);
        if (timer == null) {
            timer = Timer.builder("coldgate.statements")
                    .description("From a statement's last byte to the end of its answer")
                    .tags(tags.and("path", path, "outcome", ok ? "ok" : "error"))
                    .serviceLevelObjectives(BUCKETS)
                    .register(registry);
            timers.put(path, timer);
        }
        timer.record(nanos, TimeUnit.NANOSECONDS);
    }

    void slowStatement() {
        slowStatements.increment();
    }

    /** As {@link #sent}, for a command. The status page shows those that the server alone would not have failed. */
    void failed(SqlError error) {
        sent(error);
        Refusal refusal = error.refusal();
        if (refusal != null && refusal.words() == Refusal.Words.OWN && refusal != Refusal.STOPPING) {
            lastRefusals
                    .computeIfAbsent(refusal, this::lastRefusal)
                    .set(Instant.now().getEpochSecond());
        }
    }

    private AtomicLong lastRefusal(Refusal refusal) {
        AtomicLong seconds = new AtomicLong();
        Gauge.builder("coldgate.last.refusal.timestamp", seconds, AtomicLong::get)
                .description("When a statement last failed with this error of the gateway's own")
                .baseUnit("seconds")
                .tags(tags.and("name", refusal.name().toLowerCase(Locale.ROOT)))
                .register(registry);
        return seconds;
    }

    void sent(SqlError error) {
        Refusal refusal = error.refusal();
        if (refusal != null) {
            Counter.builder("coldgate.errors")
                    .description("The gateway's own errors, by their names in its reference page")
                    .tag("name", refusal.name().toLowerCase(Locale.ROOT))
                    .register(registry)
                    .increment();
        }
    }
}
