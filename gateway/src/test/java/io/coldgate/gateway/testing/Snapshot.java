package io.coldgate.gateway.testing;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.Sql;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;

/** Writes tables of a server as RDS would export them, with DuckDB as the writer. */
public final class Snapshot {
    private record Field(String name, String original, String duck, String read, String cast) {}

    private final Path folder;
    private final Client source;
    private final List<Map<String, Object>> tables = new ArrayList<>();
    private String time = java.time.format.DateTimeFormatter.ofPattern("MMM d, yyyy h:mm:ss a", Locale.US)
            .format(LocalDateTime.now(ZoneOffset.UTC).plusSeconds(1));
    private String options = "COMPRESSION gzip";

    /** The folder's name is the task's. */
    public Snapshot(Path folder, Client source) {
        this.folder = folder;
        this.source = source;
        source.run("SET time_zone = '+00:00'");
    }

    public Snapshot takenAt(String when) {
        time = when;
        return this;
    }

    public Snapshot writtenWith(String copyOptions) {
        options = copyOptions;
        return this;
    }

    public Path folder() {
        return folder;
    }

    public String uri() {
        return folder.toString();
    }

    public Path folderOf(String table) {
        String schema = source.value("SELECT DATABASE()");
        return folder.resolve(schema).resolve((schema + "." + table).replace(' ', '_'));
    }

    /** Exports a whole table in the new layout, with this many rows a file and four files a batch. */
    public Snapshot table(String table, int fileRows) {
        return table(table, Sql.name(table), fileRows);
    }

    /** As {@link #table(String, int)}, with the rows of {@code from}. */
    public Snapshot table(String table, String from, int fileRows) {
        List<Field> fields = fields(table);
        String schema = source.value("SELECT DATABASE()");
        tables.add(Map.of(
                "target",
                schema + "." + schema + "." + table,
                "status",
                "COMPLETE",
                "tableStatistics",
                Map.of("partitioningInfo", Map.of("numberOfPartitions", 1, "numberOfCompletedPartitions", 1)),
                "schemaMetadata",
                Map.of(
                        "originalTypeMappings",
                        fields.stream()
                                .map(field -> Map.of("columnName", field.name(), "originalType", field.original()))
                                .toList())));
        write(
                folder.resolve(
                        "export_tables_info_%s_from_%d_to_%2$d.json".formatted(folder.getFileName(), tables.size())),
                Json.text(Map.of("perTableStatus", List.of(tables.get(tables.size() - 1)))));
        write(
                folder.resolve("export_info_" + folder.getFileName() + ".json"),
                Json.text(Map.of(
                        "exportTaskIdentifier",
                        folder.getFileName().toString(),
                        "sourceArn",
                        "arn:aws:rds:us-east-1:000000000000:snapshot:test",
                        "snapshotTime",
                        time,
                        "status",
                        "COMPLETE")));
        write(folderOf(table).resolve("1/_SUCCESS"), "");
        return files(table, from, fileRows, 1);
    }

    /** Adds files to a table, from this batch on. */
    public Snapshot files(String table, String from, int fileRows, int firstBatch) {
        List<Field> fields = fields(table);
        Properties offline = new Properties();
        offline.setProperty("autoinstall_known_extensions", "false");
        offline.setProperty("autoload_known_extensions", "false");
        offline.setProperty("threads", "1");
        List<List<String>> rows =
                source.rows(fields.stream().map(Field::read).collect(joining(", ", "SELECT ", " FROM " + from)));
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:", offline);
                java.sql.Statement statement = duck.createStatement()) {
            statement.execute(IntStream.range(0, fields.size())
                    .mapToObj(i -> ", c" + i + " VARCHAR")
                    .collect(joining("", "CREATE TABLE t (n INT", ")")));
            try (DuckDBAppender appender = ((DuckDBConnection) duck).createAppender("main", "t")) {
                for (int n = 0; n < rows.size(); n++) {
                    appender.beginRow().append(n);
                    for (String cell : rows.get(n)) {
                        appender.append(cell.equals("-") ? null : cell.substring(1));
                    }
                    appender.endRow();
                }
            }
            String select = IntStream.range(0, fields.size())
                    .mapToObj(i -> "TRY_CAST(%s AS %s) AS \"%s\""
                            .formatted(
                                    fields.get(i).cast().formatted("c" + i),
                                    fields.get(i).duck(),
                                    fields.get(i).name()))
                    .collect(joining(", "));
            for (int part = 0; part * fileRows < rows.size(); part++) {
                Path batch = folderOf(table).resolve(Integer.toString(firstBatch + part / 4));
                write(batch.resolve("_SUCCESS"), "");
                statement.execute("COPY (SELECT %s FROM t WHERE n // %d = %d ORDER BY n) TO '%s' (FORMAT parquet, %s)"
                        .formatted(
                                select,
                                fileRows,
                                part,
                                batch.resolve("part-%05d-%s-c000.gz.parquet".formatted(part % 4, UUID.randomUUID())),
                                options));
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        return this;
    }

    /** The type mapping of AWS's guide. A zero date, for which it has no place, becomes NULL. */
    private List<Field> fields(String table) {
        return source
                .rows(
                        "SELECT COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, IFNULL(NUMERIC_PRECISION, 0), IFNULL(NUMERIC_SCALE, 0) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION",
                        table)
                .stream()
                .map(column -> {
                    String name = Sql.name(column.get(0));
                    boolean unsigned = column.get(2).contains("unsigned");
                    String duck = switch (column.get(1)) {
                        case "tinyint" -> unsigned ? "SMALLINT" : "INTEGER";
                        case "smallint", "year" -> "INTEGER";
                        case "mediumint", "int" -> unsigned ? "BIGINT" : "INTEGER";
                        case "bigint" -> unsigned ? "DECIMAL(20,0)" : "BIGINT";
                        case "decimal" ->
                            Integer.parseInt(column.get(3)) > 38
                                    ? "VARCHAR"
                                    : "DECIMAL(%s,%s)".formatted(column.get(3), column.get(4));
                        case "float", "double" -> "DOUBLE";
                        case "datetime", "timestamp" -> "TIMESTAMP";
                        case "bit", "binary", "varbinary", "blob", "longblob", "point" -> "BLOB";
                        default -> "VARCHAR";
                    };
                    String text = switch (duck) {
                        case "BLOB" -> "HEX(CAST(" + name + " AS BINARY))";
                        case "DOUBLE" -> "CAST(" + name + " AS DOUBLE)";
                        case "VARCHAR" -> "HEX(CONVERT(" + name + " USING utf8mb4))";
                        default -> name;
                    };
                    return new Field(
                            column.get(0),
                            column.get(1),
                            duck,
                            "IFNULL(CONCAT('=', " + text + "), '-') AS v",
                            duck.equals("BLOB") ? "unhex(%s)" : duck.equals("VARCHAR") ? "decode(unhex(%s))" : "%s");
                })
                .toList();
    }

    /** The Parquet files, in the order of their keys. */
    public List<Path> parts() {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(path -> path.toString().endsWith(".parquet"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void write(Path file, String text) {
        try {
            Files.createDirectories(file.getParent());
            Files.writeString(file, text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Replaces text in the JSON files. */
    public Snapshot edit(String pattern, String replacement) {
        try (Stream<Path> all = Files.list(folder)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                write(file, Files.readString(file).replaceAll(pattern, replacement));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }
}
