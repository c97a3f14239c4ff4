package io.coldgate.gateway.faults;

import io.coldgate.core.mysql.ServerSettings;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** A connection that is opened when it is needed, and whose errors are the caller's to judge. */
final class Session implements AutoCloseable {
    private static final int DUPLICATE_KEY = 1062;

    private final int port;
    private final ServerSettings account;
    private final List<String> greeting;
    private Connection connection;

    /** @param greeting runs on each new connection */
    Session(int port, ServerSettings account, String... greeting) {
        this.port = port;
        this.account = account;
        this.greeting = List.of(greeting);
    }

    /** The rows or the count. A duplicate key is an answer like any other. */
    synchronized List<String> ask(String sql) throws SQLException {
        if (connection == null) {
            connection = DriverManager.getConnection(
                    "jdbc:mysql://127.0.0.1:" + port + "/" + Rig.SCHEMA
                            + "?sslMode=DISABLED&allowPublicKeyRetrieval=true&socketTimeout=180000",
                    account.user(),
                    account.password());
            for (String statement : greeting) {
                ask(statement);
            }
        }
        try (Statement statement = connection.createStatement()) {
            if (!statement.execute(sql)) {
                return List.of(statement.getUpdateCount() + " changed");
            }
            ResultSet result = statement.getResultSet();
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row.toString());
            }
            return rows;
        } catch (SQLException e) {
            if (e.getErrorCode() == DUPLICATE_KEY) {
                return List.of(e.getMessage());
            }
            throw e;
        }
    }

    /** For statements that must not fail, with no other thread's between them. */
    synchronized List<List<String>> run(List<String> statements) {
        List<List<String>> answers = new ArrayList<>();
        for (String sql : statements) {
            try {
                answers.add(ask(sql));
            } catch (SQLException e) {
                throw new AssertionError(sql + ": " + e.getMessage(), e);
            }
        }
        return answers;
    }

    List<String> run(String sql) {
        return run(List.of(sql)).get(0);
    }

    /** Whether the other end still answers. */
    synchronized boolean isAlive() {
        try {
            return connection != null && connection.isValid(60);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public synchronized void close() {
        try {
            if (connection != null) {
                connection.abort(Runnable::run);
            }
            connection = null;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
