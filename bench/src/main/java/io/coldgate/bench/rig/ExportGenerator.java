package io.coldgate.bench.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Writes snapshot exports of a history, one for each shard, as RDS lays them out: small GZIP files of consecutive ids.
 * A second set of exports has rows planted that an import of the first must differ from.
 */
public final class ExportGenerator {
    public static final List<String> SHARDS = List.of("s1", "s2", "s3");
    public static final int FILE_ROWS = 4000;

    private static final int BATCH_FILES = 500;
    private static final int PLANTED_EACH = 4;
    private static final long PLANTED_FROM = 100;
    private static final String COLUMNS =
            "id bigint,base_id char,record_id int,user_id int,action enum,request_id char,cost decimal,created_at datetime,payload json";

    /** The same mix of values as history.sql, over 2023 to 2025, with 2,000 tenants on each shard. */
    private static final String ROWS = """
            SELECT i::DECIMAL(20, 0) AS id,
                   'app' || left(md5('%1$s' || a * a * a // 500000000), 14) AS base_id,
                   (b %% 200)::INT AS record_id,
                   if(c %% 20 = 0, NULL, a // 10 + c %% 7)::INT AS user_id,
                   ['update', 'update', 'update', 'update', 'update', 'update', 'create', 'create', 'delete', 'comment', 'undo'][1 + b %% 11] AS action,
                   h AS request_id,
                   if(c %% 10 = 1, NULL, c %% 5000 / 100)::DECIMAL(10, 2) AS cost,
                   TIMESTAMP '2023-01-01' + to_milliseconds((i - 1) %% %2$d * (94694400000 // %2$d)) AS created_at,
                   if(c %% 50 = 2, NULL, '{"new": "' || ['Waiting for review', 'In progress', 'Done ✅', 'Blocked by vendor', 'Déjà vu'][1 + c %% 5] || ' ' || c %% 1000
                      || '", "old": "' || ['Not started', 'In progress', 'Waiting for review', 'Needs an owner'][1 + b %% 4]
                      || '", "field": "fld' || left(md5((a // 10 + b %% 12)::VARCHAR), 14)
                      || '", "client": {"app": "' || ['web', 'ios', 'api'][1 + c %% 3] || '", "build": ' || 4000 + i * 300 // %2$d || '}}') AS payload
            FROM (SELECT i, md5('%1$s' || i) AS h, (hash(h, 1) %% 10000)::BIGINT AS a, (hash(h, 2) %% 100000000)::BIGINT AS b, (hash(h, 3) %% 100000000)::BIGINT AS c
                  FROM range(%3$d, %4$d) AS ids(i))
            """;

    private final long rows;
    private final Path root;

    ExportGenerator(long rows, Path root) {
        this.rows = rows;
        this.root = root;
    }

    /** The folder of each shard's export. */
    public Path untouched() {
        return root.resolve("untouched");
    }

    public Path planted() {
        return root.resolve("planted");
    }

    private long rowsOf(String shard) {
        return (rows + SHARDS.indexOf(shard)) / SHARDS.size();
    }

    private long filesOf(String shard) {
        return Math.max(1, (rows / FILE_ROWS + SHARDS.indexOf(shard)) / SHARDS.size());
    }

    public long files() {
        return SHARDS.stream().mapToLong(this::filesOf).sum();
    }

    /** What a validation against the planted export must report, as {@code problem: key}. */
    public Set<String> differences(String shard) {
        return LongStream.range(0, PLANTED_EACH)
                .boxed()
                .flatMap(n -> Stream.of(
                        "extra: " + (PLANTED_FROM + n),
                        "changed: " + (2 * PLANTED_FROM + n),
                        "missing: " + (rowsOf(shard) + 1 + n)))
                .collect(Collectors.toSet());
    }

    void write(Workspace workspace) throws IOException {
        try (Connection duck = JdbcClient.offlineDuckDb(workspace);
                java.sql.Statement statement = duck.createStatement()) {
            for (String shard : SHARDS) {
                describe(untouched().resolve(shard), shard);
                describe(planted().resolve(shard), shard);
                for (long part = 0; part < filesOf(shard); part++) {
                    writePart(statement, shard, part);
                }
            }
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }

    private void writePart(java.sql.Statement duck, String shard, long part) throws IOException, SQLException {
        long count = rowsOf(shard);
        String batch = shard + "/app/app.action_log/" + (1 + part / BATCH_FILES);
        String name = String.format(
                Locale.ROOT,
                "%s/part-%05d-%s-c000.gz.parquet",
                batch,
                part % BATCH_FILES,
                UUID.nameUUIDFromBytes(batch.getBytes(UTF_8)));
        for (Path export : List.of(untouched(), planted())) {
            Files.writeString(Files.createDirectories(export.resolve(batch)).resolve("_SUCCESS"), "");
        }
        String select = ROWS.formatted(
                shard, count, 1 + part * count / filesOf(shard), 1 + (part + 1) * count / filesOf(shard));
        copy(duck, select, untouched().resolve(name));
        if (part > 0) {
            Files.createLink(planted().resolve(name), untouched().resolve(name));
            return;
        }
        copy(
                duck,
                "SELECT * REPLACE (record_id + (id BETWEEN %d AND %d)::INT AS record_id) FROM (%s) WHERE id NOT BETWEEN %d AND %d UNION ALL %s"
                        .formatted(
                                2 * PLANTED_FROM,
                                2 * PLANTED_FROM + PLANTED_EACH - 1,
                                select,
                                PLANTED_FROM,
                                PLANTED_FROM + PLANTED_EACH - 1,
                                ROWS.formatted(shard, count, count + 1, count + 1 + PLANTED_EACH)),
                planted().resolve(name));
    }

    private static void copy(java.sql.Statement duck, String select, Path file) throws SQLException {
        duck.execute("COPY (" + select + ") TO " + JdbcClient.literal(file) + " (FORMAT parquet, COMPRESSION gzip)");
    }

    private static void describe(Path folder, String shard) throws IOException {
        Files.createDirectories(folder);
        Files.write(
                folder.resolve("export_info_" + shard + ".json"),
                Json.bytes(Map.of(
                        "exportTaskIdentifier",
                        shard,
                        "sourceArn",
                        "arn:aws:rds:us-east-1:000000000000:snapshot:" + shard,
                        "snapshotTime",
                        "Jan 1, 2026 12:00:00 AM",
                        "status",
                        "COMPLETE")));
        List<Map<String, String>> columns = Stream.of(COLUMNS.split(","))
                .map(column -> Map.of(
                        "columnName", column.replaceFirst(" .*", ""), "originalType", column.replaceFirst(".* ", "")))
                .toList();
        Files.write(
                folder.resolve("export_tables_info_" + shard + "_from_1_to_1.json"),
                Json.bytes(Map.of(
                        "perTableStatus",
                        List.of(Map.of(
                                "target",
                                "app.app.action_log",
                                "status",
                                "COMPLETE",
                                "schemaMetadata",
                                Map.of("originalTypeMappings", columns))))));
    }
}
