package io.coldgate.bench.rig;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** One connection to MariaDB, a proxy or DuckDB, whose answers can be compared as text. */
public final class JdbcClient implements AutoCloseable {
    /** An answer, and the time from sending the statement to holding its last value. */
    public record Timed(List<List<String>> rows, double millis) {}

    private final Connection connection;
    private final Map<String, PreparedStatement> statements = new HashMap<>();
    private int timeoutSeconds;

    private JdbcClient(Connection connection) {
        this.connection = connection;
    }

    public static JdbcClient mysql(int port) throws SQLException {
        return new JdbcClient(DriverManager.getConnection(
                "jdbc:mysql://127.0.0.1:" + port + "/app?sslMode=DISABLED&characterEncoding=UTF-8",
                MariaDb.USER,
                MariaDb.PASSWORD));
    }

    static boolean accepts(int port) {
        try {
            mysql(port).close();
            return true;
        } catch (SQLException e) {
            return false;
        }
    }

    /** An empty DuckDB that downloads nothing. */
    public static Connection offlineDuckDb(Workspace workspace) throws SQLException {
        Properties settings = new Properties();
        settings.setProperty("autoinstall_known_extensions", "false");
        settings.setProperty("autoload_known_extensions", "false");
        settings.setProperty("temp_directory", workspace.scratch("duckdb").toString());
        return DriverManager.getConnection("jdbc:duckdb:", settings);
    }

    /** DuckDB, with a view of this name over the Parquet files below a folder, without Coldgate's own columns. */
    public static JdbcClient duckDb(Workspace workspace, String table, Path folder) throws SQLException, IOException {
        JdbcClient duck = new JdbcClient(offlineDuckDb(workspace));
        duck.execute("SET parquet_metadata_cache = true");
        duck.execute(ParquetFiles.below(folder).stream()
                .map(JdbcClient::literal)
                .collect(joining(
                        ", ", "CREATE VIEW " + table + " AS SELECT COLUMNS('^[^_]') FROM read_parquet([", "])")));
        return duck;
    }

    public static String literal(Path file) {
        return "'" + file.toString().replace("'", "''") + "'";
    }

    /** Limits the statements that have not been used yet. Its timer costs each of them a little. */
    public void setTimeout(int seconds) {
        timeoutSeconds = seconds;
    }

    public void execute(String sql, Object... arguments) throws SQLException {
        bound(sql, arguments).execute();
    }

    public Timed timed(String sql, Object... arguments) throws SQLException {
        List<@Nullable Object[]> values = new ArrayList<>();
        PreparedStatement statement = bound(sql, arguments);
        long start = System.nanoTime();
        try (ResultSet result = statement.executeQuery()) {
            int width = result.getMetaData().getColumnCount();
            while (result.next()) {
                @Nullable Object[] row = new Object[width];
                for (int i = 0; i < width; i++) {
                    row[i] = result.getObject(i + 1);
                }
                values.add(row);
            }
        }
        double millis = (System.nanoTime() - start) / 1e6;
        return new Timed(
                values.stream()
                        .map(row -> Arrays.stream(row).map(JdbcClient::text).toList())
                        .toList(),
                millis);
    }

    public List<List<String>> rows(String sql, Object... arguments) throws SQLException {
        return timed(sql, arguments).rows();
    }

    public long number(String sql, Object... arguments) throws SQLException {
        return Long.parseLong(rows(sql, arguments).get(0).get(0));
    }

    private PreparedStatement bound(String sql, Object[] arguments) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            statement.setQueryTimeout(timeoutSeconds);
            statements.put(sql, statement);
        }
        for (int i = 0; i < arguments.length; i++) {
            statement.setObject(i + 1, arguments[i]);
        }
        return statement;
    }

    private static String text(@Nullable Object value) {
        return String.valueOf(value instanceof Timestamp time ? time.toLocalDateTime() : value);
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
