package io.coldgate.gateway.e2e.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Another reader's opinion of the files. */
class DuckDbTest {
    private static Installation app;
    private static Connection duck;

    @BeforeAll
    static void archive() throws SQLException {
        app = new Installation("duck")
                .source("SET @rows = 5000;" + Servers.resource("history.sql") + Servers.resource("edge_values.sql"))
                .configure("""
                tables:
                  duck.action_log: {archive_when: 'TRUE', tenant: base_id}
                  duck.edge_values: {archive_when: 'TRUE'}
                """);
        app.coldgate("archive").succeeded();
        Properties offline = new Properties();
        offline.setProperty("autoinstall_known_extensions", "false");
        offline.setProperty("autoload_known_extensions", "false");
        duck = DriverManager.getConnection("jdbc:duckdb:", offline);
    }

    @AfterAll
    static void close() throws SQLException {
        duck.close();
        app.close();
    }

    private static List<List<String>> duck(String sql) throws SQLException {
        String files = sql.replace("$log", "'" + app.parquetFiles().get(0) + "'")
                .replace("$edge", "'" + app.parquetFiles().get(1) + "'");
        try (java.sql.Statement statement = duck.createStatement();
                ResultSet result = statement.executeQuery(files)) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row);
            }
            return rows;
        }
    }

    @Test
    void readsTheHistoryInTenantAndKeyOrder() throws SQLException {
        assertThat(
                        duck(
                                "SELECT id, base_id, record_id, user_id, action, request_id, cost, strftime(created_at, '%Y-%m-%d %H:%M:%S.%f'), md5(payload) FROM $log"))
                .hasSize(5000)
                .isEqualTo(
                        app.direct()
                                .rows(
                                        "SELECT id, base_id, record_id, user_id, action, request_id, cost, DATE_FORMAT(created_at, '%Y-%m-%d %H:%i:%s.%f'), MD5(payload) FROM action_log ORDER BY base_id, id"));
    }

    @Test
    void readsEveryAwkwardValue() throws SQLException {
        List<List<String>> expected = app.direct().rows("""
                SELECT id, flag, padded + 0, big, ubig, mask + 0, y + 0, CAST(day AS CHAR), SIGN(span) * ((HOUR(span) * 3600 + MINUTE(span) * 60 + SECOND(span)) * 1000000 + MICROSECOND(span)),
                  CAST(moment AS CHAR), CAST(UNIX_TIMESTAMP(stamp) * 1000000 AS SIGNED), HEX(ci), HEX(uca), HEX(bin), HEX(CONVERT(legacy USING utf8mb4)), HEX(fixed),
                  MD5(bytes), state, tags, MD5(doc), HEX(place), year, `two words`, doubled
                FROM edge_values ORDER BY id""");
        assertThat(duck("""
                SELECT id, flag, padded, big, ubig, mask, y, coalesce(strftime(day, '%Y-%m-%d'), _coldgate_literal_day), span,
                  coalesce(strftime(moment, '%Y-%m-%d %H:%M:%S.%f'), _coldgate_literal_moment),
                  CASE WHEN _coldgate_literal_stamp LIKE '0000%' THEN 0 ELSE epoch_us(stamp) END, hex(ci), hex(uca), hex(bin), hex(legacy), hex(fixed),
                  md5(bytes), state, tags, md5(doc::VARCHAR), hex(place), year, "two words", doubled
                FROM $edge""")).hasSize(10).isEqualTo(expected);
        assertThat(numbers(duck("SELECT f::DOUBLE, d FROM $edge")))
                .isEqualTo(numbers(app.direct().rows("SELECT CAST(f AS DOUBLE), d FROM edge_values ORDER BY id")));
    }

    private static List<Double> numbers(List<List<String>> rows) {
        return rows.stream()
                .flatMap(List::stream)
                .map(text -> text == null ? null : Double.valueOf(text))
                .toList();
    }

    @Test
    void findsNaturalTypesFieldIdsAndStandardBloomFilters() throws SQLException {
        assertThat(duck("SELECT column_type FROM (DESCRIBE FROM $log) WHERE column_name <> 'payload'").stream()
                        .map(row -> row.get(0)))
                .containsExactly(
                        "UBIGINT", "VARCHAR", "INTEGER", "INTEGER", "VARCHAR", "VARCHAR", "DECIMAL(10,2)", "TIMESTAMP");
        assertThat(duck("SELECT field_id FROM parquet_schema($log) WHERE name = 'cost'"))
                .containsExactly(List.of("7"));
        assertThat(duck("SELECT DISTINCT compression FROM parquet_metadata($log)"))
                .containsExactly(List.of("ZSTD"));
        // A filter over collation weights would mislead DuckDB, so only the integer key's is shown to it.
        assertThat(duck("SELECT path_in_schema FROM parquet_metadata($log) WHERE bloom_filter_offset IS NOT NULL"))
                .containsExactly(List.of("id"));
        assertThat(duck("SELECT bloom_filter_excludes FROM parquet_bloom_probe($log, 'id', 77::UBIGINT)"))
                .containsExactly(List.of("false"));
        assertThat(duck("SELECT bloom_filter_excludes FROM parquet_bloom_probe($log, 'id', 7777777::UBIGINT)"))
                .containsExactly(List.of("true"));
        assertThat(duck("SELECT ubig FROM $edge WHERE id = 2")).containsExactly(List.of("9223372036854775808"));
    }

    @Test
    void theFooterPointsToAPageIndexForEachColumn() throws IOException {
        byte[] file = Files.readAllBytes(app.parquetFiles().get(0));
        int length = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt(file.length - 8);
        assertThat(org.apache.parquet.format.Util.readFileMetaData(
                                new ByteArrayInputStream(file, file.length - 8 - length, length))
                        .getRow_groups()
                        .get(0)
                        .getColumns())
                .hasSize(9)
                .allSatisfy(column -> {
                    assertThat(org.apache.parquet.format.Util.readColumnIndex(new ByteArrayInputStream(
                                            file,
                                            (int) column.getColumn_index_offset(),
                                            column.getColumn_index_length()))
                                    .getMin_values())
                            // Long strings have 512 or 256 rows to a page, and the rest 2,048.
                            .hasSize(Map.of("request_id", 10, "payload", 20)
                                    .getOrDefault(
                                            column.getMeta_data()
                                                    .getPath_in_schema()
                                                    .get(0),
                                            3));
                    assertThat(column.getOffset_index_length()).isPositive();
                });
    }
}
