package io.coldgate.gateway.monitor;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.server.Endpoint;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.jobs.stats.TableStatsStore;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Adds the meters of servers, tables, jobs, caches and the process to those of the data path. */
final class Metrics {
    private static final Duration SERVER_AGE = Duration.ofSeconds(10);

    private final PrometheusMeterRegistry registry;
    private final ShardMonitors monitors;
    private final MultiGauge refusedTables;
    private final MultiGauge readOnly;
    private final MultiGauge directConnections;
    private final List<Consumer<List<TableReport>>> updates = new ArrayList<>();

    Metrics(GatewayService service, ShardMonitors monitors) {
        this.registry = service.meters();
        this.monitors = monitors;
        List.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new FileDescriptorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
        for (Endpoint endpoint : service.endpoints()) {
            Tags tags = Tags.of(
                    "shard",
                    endpoint.shard(),
                    "role",
                    endpoint.server().replica() ? "reader" : "writer",
                    "server",
                    endpoint.server().address());
            Gauge.builder("coldgate.server.up", () -> ShardMonitors.isUp(endpoint) ? 1 : 0)
                    .description("Whether the gateway can read the server's catalog")
                    .tags(tags)
                    .register(registry);
            Gauge.builder(
                            "coldgate.server.lost.tables",
                            () -> ShardMonitors.lost(endpoint).size())
                    .description("Tables that are refused because their catalog is lost or damaged")
                    .tags(tags)
                    .register(registry);
        }
        ArchiveCache cache = service.scanner().cache();
        addCache("memory", cache, ArchiveCache::memoryUsage);
        if (cache.diskUsage() != null) {
            addCache("disk", cache, both -> requireNonNull(both.diskUsage()));
        }
        Gauge.builder("coldgate.store.up", () -> monitors.storeFailure().isEmpty() ? 1 : 0)
                .description("Whether the store can be read")
                .register(registry);
        refusedTables =
                gauges("server.refused.tables", "Tables that cannot be read or written; the status page says why");
        readOnly = gauges("server.read.only", "Whether the shard's writer refuses writes");
        directConnections =
                gauges("direct.connections", "Connections that bypass the gateway, and can use an archived table");
        addTables();
        addJobs();
    }

    private void addCache(String tier, ArchiveCache cache, Function<ArchiveCache, ArchiveCache.Usage> usage) {
        Tags tags = Tags.of("cache", tier);
        Gauge.builder("coldgate.cache.used.bytes", () -> usage.apply(cache).usedBytes())
                .description("What the cache holds")
                .tags(tags)
                .register(registry);
        Gauge.builder("coldgate.cache.limit.bytes", () -> usage.apply(cache).limitBytes())
                .description("What the cache may hold")
                .tags(tags)
                .register(registry);
        FunctionCounter.builder(
                        "coldgate.cache.hits", cache, both -> usage.apply(both).hits())
                .description("Look-ups that found their part of a file")
                .tags(tags)
                .register(registry);
        FunctionCounter.builder(
                        "coldgate.cache.misses",
                        cache,
                        both -> usage.apply(both).misses())
                .description("Look-ups that did not")
                .tags(tags)
                .register(registry);
    }

    private void addTables() {
        add(
                "table.hot.rows",
                "Rows in MySQL, by InnoDB's estimate",
                table -> table.totals().hotRows());
        add(
                "table.hot.bytes",
                "Data and indexes in MySQL",
                table -> table.totals().hotBytes());
        add(
                "table.copied.rows",
                "Rows that are copied and not purged",
                table -> table.totals().copiedRows());
        add(
                "table.archived.rows",
                "Rows that are served from the archive",
                table -> table.totals().archivedRows());
        add(
                "table.archive.bytes",
                "The size of the files in use",
                table -> table.totals().archiveBytes());
        add("table.files", "Files in use", table -> table.totals().files());
        add(
                "table.monthly.saving.dollars",
                "At list prices, once the space is reclaimed",
                TableReport::monthlySavingDollars);
        add(
                "validation.differences",
                "What the last validation found",
                table -> Optional.ofNullable(table.validation())
                        .map(TableStatsStore.Validation::differences)
                        .orElse(null));
        add(
                "validation.timestamp.seconds",
                "When the last validation ended",
                table -> Optional.ofNullable(table.validation())
                        .map(TableStatsStore.Validation::at)
                        .orElse(null));
    }

    private void addJobs() {
        add("job.running", "Whether any job is working on the table", table -> table.working() ? 1 : 0);
        add("job.paused", "Whether the archive job is waiting", table -> table.paused() != null ? 1 : 0);
        add("job.interrupted", "Whether the archive job stopped halfway", table -> table.interrupted() ? 1 : 0);
        add(
                "job.purged.rows",
                "Rows that the last archive job has purged",
                table -> Optional.ofNullable(table.job())
                        .map(JobRecord::purgedRows)
                        .orElse(null));
        add(
                "job.updated.timestamp.seconds",
                "When the last archive job last changed its state",
                table -> Optional.ofNullable(table.job())
                        .map(job -> PageFormats.instant(job.updatedAt()).getEpochSecond())
                        .orElse(null));
    }

    private MultiGauge gauges(String name, String description) {
        return MultiGauge.builder("coldgate." + name).description(description).register(registry);
    }

    private void updateShards(List<ShardMonitor> shards) {
        List<MultiGauge.Row<?>> refused = new ArrayList<>();
        List<MultiGauge.Row<?>> writers = new ArrayList<>();
        Map<Tags, Long> connections = new HashMap<>();
        for (ShardMonitor shard : shards) {
            Tags tags = Tags.of("shard", shard.endpoint().shard());
            refused.add(MultiGauge.Row.of(
                    tags,
                    shard.refused().stream()
                            .map(ShardMonitor.Refused::table)
                            .distinct()
                            .count()));
            writers.add(MultiGauge.Row.of(tags, shard.readOnly() ? 1 : 0));
            shard.directClients()
                    .forEach(client -> connections.merge(
                            tags.and(
                                    "server",
                                    client.server(),
                                    "user",
                                    client.user(),
                                    "acknowledged",
                                    Boolean.toString(client.acknowledged())),
                            client.connections(),
                            Long::sum));
        }
        refusedTables.register(refused, true);
        readOnly.register(writers, true);
        List<MultiGauge.Row<?>> direct = new ArrayList<>();
        connections.forEach((tags, count) -> direct.add(MultiGauge.Row.of(tags, count)));
        directConnections.register(direct, true);
    }

    /** A table for which the figure is null has no sample. */
    private void add(String name, String description, Function<TableReport, @Nullable Number> figure) {
        MultiGauge gauge = gauges(name, description);
        updates.add(tables -> {
            List<MultiGauge.Row<?>> rows = new ArrayList<>();
            for (TableReport table : tables) {
                Number value = figure.apply(table);
                TableName of = table.totals().name();
                if (value != null) {
                    rows.add(MultiGauge.Row.of(
                            Tags.of("shard", table.shard(), "schema", of.schema(), "table", of.name()), value));
                }
            }
            gauge.register(rows, true);
        });
    }

    /** A shard that is down has no figures for its tables, rather than old ones. */
    String scrape() {
        List<ShardMonitor> shards = monitors.refresh(SERVER_AGE, ShardMonitors.UNASKED_EVERY);
        List<TableReport> tables = shards.stream()
                .flatMap(shard -> shard.tables().stream())
                .filter(TableReport::current)
                .toList();
        synchronized (this) {
            updates.forEach(update -> update.accept(tables));
            updateShards(shards);
            return registry.scrape();
        }
    }
}
