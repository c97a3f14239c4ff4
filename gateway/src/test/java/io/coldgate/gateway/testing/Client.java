package io.coldgate.gateway.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JDBC connection for tests. With {@code useServerPrepStmts} in its options, every statement is prepared. */
public final class Client implements AutoCloseable {
    public static final String TEXT = "";
    public static final String BINARY = "useServerPrepStmts=true";

    private final Connection connection;
    private final boolean prepared;

    public Client(int port, String schema, String user, String password, String options) {
        try {
            // The pool sets a short limit for the whole process, and the first TLS login waits for an RSA key to be
            // made.
            DriverManager.setLoginTimeout(0);
            connection = DriverManager.getConnection(
                    "jdbc:mysql://127.0.0.1:" + port + "/" + schema + "?" + options, user, password);
        } catch (SQLException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
        prepared = options.contains(BINARY);
    }

    public Connection jdbc() {
        return connection;
    }

    /** The result or the error. */
    public Answer ask(String sql, Object... parameters) {
        try (Statement statement =
                prepared || parameters.length > 0 ? connection.prepareStatement(sql) : connection.createStatement()) {
            boolean rows;
            if (statement instanceof PreparedStatement bound) {
                for (int i = 0; i < parameters.length; i++) {
                    bound.setObject(i + 1, parameters[i]);
                }
                rows = bound.execute();
            } else {
                statement.setEscapeProcessing(false);
                rows = statement.execute(sql);
            }
            return rows
                    ? Answer.of(statement.getResultSet(), prepared)
                    : new Answer(0, "", List.of(), List.of(List.of(Long.toString(statement.getLargeUpdateCount()))));
        } catch (SQLException e) {
            assertThat(e.getErrorCode()).as(sql + ": " + e).isNotZero();
            return Answer.of(e);
        }
    }

    /** The rows of a statement that must succeed. */
    public List<List<String>> rows(String sql, Object... parameters) {
        Answer answer = ask(sql, parameters);
        assertThat(answer.message()).as(sql).isEmpty();
        return answer.rows();
    }

    public void run(String... statements) {
        Stream.of(statements).forEach(this::rows);
    }

    public String value(String sql, Object... parameters) {
        return rows(sql, parameters).get(0).get(0);
    }

    /** What the gateway says of the last statement, without the {@code Coldgate_} of each name. */
    public Map<String, String> status() {
        return rows("SHOW STATUS LIKE 'Coldgate%'").stream()
                .collect(Collectors.toMap(row -> row.get(0).substring("Coldgate_".length()), row -> row.get(1)));
    }

    public String path() {
        return status().get("path");
    }

    public long counter(String name) {
        return Long.parseLong(status().get(name));
    }

    @Override
    public void close() {
        try {
            // Unlike close, this does not wait for a statement that a failed test left running.
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
