package io.coldgate.gateway.config;

import io.coldgate.archive.shard.TableSettings;
import io.coldgate.archive.store.S3Store;
import io.coldgate.archive.store.StoreLocation;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.rehearsal.RehearsalSettings;
import io.coldgate.jobs.PurgeSettings;
import io.coldgate.jobs.coordination.ScheduleLock;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads {@code coldgate.yaml}. Each mistake is reported with its line and its fix. */
public final class ConfigurationFile {
    private static final Pattern TIME = Pattern.compile("([01]?\\d|2[0-3]):([0-5]\\d)");
    private static final int MAX_BYTES = 4 << 20;

    /** RDS keeps automated backups for up to 35 days. */
    private static final Duration DEFAULT_GRACE = Duration.ofDays(40);

    private ConfigurationFile() {}

    public static Configuration read(Path file, Map<String, String> environment) {
        if (file.toFile().length() > MAX_BYTES) {
            throw new ConfigurationException(file + " is larger than " + (MAX_BYTES >> 20)
                    + " MB, so it is not a configuration file; name another with -c");
        }
        Setting root = Setting.read(file, environment)
                .allowing(
                        "listen",
                        "archive",
                        "s3",
                        "tls",
                        "shards",
                        "tables",
                        "acknowledge",
                        "direct_clients",
                        "views",
                        "purge",
                        "limits",
                        "compact",
                        "schedule",
                        "operators",
                        "exports",
                        "rehearsal",
                        "monitor",
                        "slow_query_ms",
                        "drain_time");
        Setting purge =
                root.get("purge").allowing("batch_rows", "max_replica_lag_seconds", "max_threads_running", "max_pause");
        Setting limits = root.get("limits")
                .allowing(
                        "cache_mb",
                        "disk_cache_mb",
                        "stage_mb",
                        "thaw_rows",
                        "scans",
                        "parallel_shards",
                        "connections",
                        "login_time",
                        "packet_mb",
                        "memory_mb",
                        "query_memory_mb",
                        "query_time",
                        "query_scan_mb",
                        "nesting");
        Setting tls = root.get("tls").allowing("certificate", "key");
        S3Store.Settings s3 = s3(root.get("s3").allowing("endpoint", "region", "path_style"));
        return new Configuration(
                location(file, root.get("archive"), s3)::open,
                ShardsSection.read(root),
                tables(root),
                programs(root).collect(Collectors.toSet()),
                directClients(root).collect(Collectors.toSet()),
                new PurgeSettings(
                        purge.get("batch_rows").number(PurgeSettings.DEFAULT.batchRows(), 1, 10_000),
                        purge.get("max_replica_lag_seconds")
                                .number(PurgeSettings.DEFAULT.maxReplicaLagSeconds(), 0, 86_400),
                        purge.get("max_threads_running").number(PurgeSettings.DEFAULT.maxThreadsRunning(), 1, 100_000)),
                tls.isSet()
                        ? new TlsIdentity(
                                tls.get("certificate").path("gateway.pem"),
                                tls.get("key").path("gateway.key"))
                        : null,
                Limits.cacheBytes(root),
                (long) limits.get("disk_cache_mb").number(512, 0, 1 << 20) << 20,
                Limits.read(root),
                limits.get("scans").number(Math.max(1, Runtime.getRuntime().availableProcessors() - 1), 1, 1024),
                root.get("compact").allowing("grace").get("grace").duration(DEFAULT_GRACE),
                root.get("schedule").isSet() ? schedule(root.get("schedule").allowing("every", "at", "purge")) : null,
                new Parallelism(
                        limits.get("parallel_shards").number(8, 1, 1024),
                        purge.get("max_pause").duration(Duration.ofMinutes(10))),
                s3,
                root.get("exports").entries().entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, export -> location(file, export.getValue(), s3))),
                ViewsSection.read(root),
                root.entries().containsKey("rehearsal")
                        ? rehearsal(root.get("rehearsal").allowing("percent", "max_time"))
                        : null,
                MonitorSettings.read(root.get("monitor")),
                new FixedSettings(root));
    }

    private static ScheduleLock.Schedule schedule(Setting schedule) {
        Duration every = schedule.get("every").duration(Duration.ofDays(1));
        if (every.isZero()) {
            throw schedule.get("every").error("must be longer than 0; to run nothing, remove `schedule`");
        }
        Matcher at =
                TIME.matcher(schedule.get("at").isSet() ? schedule.get("at").text("") : "00:00");
        if (!at.matches()) {
            throw schedule.get("at").error("write a time of day in UTC, such as 02:30");
        }
        return new ScheduleLock.Schedule(
                every,
                Duration.ofHours(Integer.parseInt(at.group(1))).plusMinutes(Integer.parseInt(at.group(2))),
                schedule.get("purge").flag(false));
    }

    private static RehearsalSettings rehearsal(Setting rehearsal) {
        Duration maxTime = rehearsal.get("max_time").duration(Duration.ofSeconds(2));
        if (maxTime.isZero()) {
            throw rehearsal.get("max_time").error("must be longer than 0; to rehearse nothing, remove `rehearsal`");
        }
        return new RehearsalSettings(rehearsal.get("percent").number(1, 1, 100), maxTime);
    }

    private static StoreLocation location(Path file, Setting setting, S3Store.Settings s3) {
        String text = setting.text("./archive or s3://bucket/prefix");
        return StoreLocation.parse(text, file.toAbsolutePath().resolveSibling(""), s3)
                .orElseThrow(() -> setting.error("'" + text + "' " + StoreLocation.UNKNOWN));
    }

    private static S3Store.Settings s3(Setting s3) {
        String endpoint = s3.get("endpoint").optionalText();
        if (endpoint != null
                && !endpoint.matches("https?://([\\p{Alnum}.-]+|\\[[\\p{XDigit}:]+])(:\\d{1,5})?(/[\\w/-]*)?")) {
            throw s3.get("endpoint")
                    .error("'" + endpoint + "' is not a URL; write it like https://s3.example.com:9000");
        }
        return new S3Store.Settings(
                endpoint == null ? null : URI.create(endpoint),
                s3.get("region").optionalText(),
                s3.get("path_style").flag(false));
    }

    private static List<TableSettings> tables(Setting root) {
        Map<TableName, TableSettings> all = new LinkedHashMap<>();
        root.get("tables").entries().forEach((key, table) -> {
            table.allowing(
                    "archive_when", "expire_when", "tenant", "lookup", "acknowledge", "direct_clients", "file_rows");

            TableName name = name(table, key);
            TableSettings settings = new TableSettings(
                    name,
                    condition(table.get("archive_when")),
                    table.get("expire_when").isSet() ? condition(table.get("expire_when")) : null,
                    table.get("tenant").isSet() ? table.get("tenant").text("") : null,
                    table.get("lookup").list().stream()
                            .map(column -> column.text("a column's name"))
                            .toList(),
                    Stream.of(root, table).flatMap(ConfigurationFile::programs).collect(Collectors.toSet()),
                    Stream.of(root, table)
                            .flatMap(ConfigurationFile::directClients)
                            .collect(Collectors.toSet()),
                    table.get("file_rows").number(TableSettings.DEFAULT_FILE_ROWS, 1, TableSettings.DEFAULT_FILE_ROWS));
            if (all.put(name, settings) != null) {
                throw table.error("is set twice; remove one");
            }
        });
        return List.copyOf(all.values());
    }

    private static Stream<TableName> programs(Setting owner) {
        return owner.get("acknowledge").list().stream().map(program -> name(program, program.text("app.my_procedure")));
    }

    private static Stream<String> directClients(Setting owner) {
        return owner.get("direct_clients").list().stream().map(ShardsSection::account);
    }

    private static String condition(Setting condition) {
        return condition.text("created_at < NOW() - INTERVAL 90 DAY").replaceFirst("\\s*;$", "");
    }

    private static TableName name(Setting where, String text) {
        return TableName.parse(text)
                .orElseThrow(() -> where.error(
                        "write the name with its schema, as schema.name; a part with a dot in it goes in backticks"));
    }
}
