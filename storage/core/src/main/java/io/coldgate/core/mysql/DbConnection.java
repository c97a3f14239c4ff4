package io.coldgate.core.mysql;

import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.exceptions.SQLExceptionsMapping;
import com.mysql.cj.protocol.Resultset;
import com.mysql.cj.protocol.ResultsetRows;
import com.mysql.cj.result.Row;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connection of Coldgate's own account. Arguments fill the {@code ?} of a statement. */
public final class DbConnection implements AutoCloseable {
    /** A function's result passed {@code max_allowed_packet} and was replaced by NULL. */
    public static final int RESULT_TOO_LARGE = 1301;

    /** A condition in SQL. */
    public static final String READ_ONLY = "(CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only)";

    private static final int DEADLOCK = 1213;
    private static final int MAX_ATTEMPTS = 8;

    /** Reads the current row. */
    public interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    /** Uses the current row. */
    public interface RowVisitor {
        void visit(ResultSet row) throws SQLException;
    }

    private final ServerSettings settings;
    private final Connection connection;
    private boolean transactionOpen;

    DbConnection(ServerSettings settings, Connection connection) {
        this.settings = settings;
        this.connection = connection;
    }

    /** Returns the rows that the statement matched. */
    public long update(String sql, @Nullable Object... arguments) {
        Supplier<Long> once = () -> {
            try (Statement statement = run(sql, arguments)) {
                return statement.getLargeUpdateCount();
            } catch (SQLException e) {
                throw new DatabaseException(settings, e);
            }
        };
        return transactionOpen ? once.get() : retryingDeadlocks(once);
    }

    /**
     * Retries work after a deadlock. Jobs on different tables share the catalog's pages, so the server may pick one to
     * roll back.
     */
    private static <T> T retryingDeadlocks(Supplier<T> work) {
        for (int attempt = 1; ; attempt++) {
            try {
                return work.get();
            } catch (DatabaseException e) {
                if (e.code() != DEADLOCK || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
                Threads.sleep(Duration.ofMillis(20L * attempt));
            }
        }
    }

    public <T> List<T> list(String sql, RowReader<T> reader, @Nullable Object... arguments) {
        try (Statement statement = run(sql, arguments);
                ResultSet rows = statement.getResultSet()) {
            List<T> result = new ArrayList<>();
            while (rows.next()) {
                result.add(reader.read(rows));
            }
            return result;
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** Gives the reader the result before its first row, so that it can describe an empty one too. */
    public <T> T result(String sql, RowReader<T> reader) {
        try (Statement statement = run(sql, new Object[0]);
                ResultSet rows = statement.getResultSet()) {
            return reader.read(rows);
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** The first column of each row. */
    public List<String> strings(String sql, @Nullable Object... arguments) {
        return list(sql, row -> row.getString(1), arguments);
    }

    /** The first column of the first row; 0 for NULL or no row. */
    public long number(String sql, @Nullable Object... arguments) {
        return list(sql, row -> row.getLong(1), arguments).stream().findFirst().orElse(0L);
    }

    /** A replica's rows must come from its source alone, even for an account that could write there. */
    public boolean isReadOnly() {
        return settings.replica() || number("SELECT " + READ_ONLY) != 0;
    }

    /** Reads a result of any size, a row at a time. Fails if the server cut a value short. */
    public void stream(String sql, RowVisitor visitor) {
        streaming(sql, rows -> {
            while (rows.next()) {
                visitor.visit(rows);
            }
        });
    }

    /**
     * As {@link #stream}, with each cell as the server sent it. The array is used again for the next row. JDBC's getters
     * take the connection's lock for each cell, which slows the reading of a whole table.
     */
    public void streamCells(String sql, Consumer<byte[] @Nullable []> visitor) {
        streaming(sql, result -> {
            ResultsetRows rows = result.unwrap(Resultset.class).getRows();
            byte[][] cells = new byte[result.getMetaData().getColumnCount()][];
            try {
                for (Row row = rows.next(); row != null; row = rows.next()) {
                    for (int i = 0; i < cells.length; i++) {
                        cells[i] = row.getBytes(i);
                    }
                    visitor.accept(cells);
                }
            } catch (CJException e) {
                throw SQLExceptionsMapping.translateException(e);
            }
        });
    }

    private void streaming(String sql, RowVisitor whole) {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.setFetchSize(Integer.MIN_VALUE);
            try (ResultSet rows = statement.executeQuery(sql)) {
                whole.visit(rows);
            }
            for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
                if (warning.getErrorCode() == RESULT_TOO_LARGE) {
                    throw new ColdgateException("a value is larger than max_allowed_packet on " + settings.address()
                            + "; raise that setting and run the command again");
                }
            }
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }

    /** Commits if the work returns, and rolls back if it throws. After a deadlock it does the work again. Inside
     * another transaction it is part of that one. */
    public <T> T transaction(Supplier<T> work) {
        return transactionOpen ? work.get() : retryingDeadlocks(() -> once(work));
    }

    private <T> T once(Supplier<T> work) {
        update("START TRANSACTION");
        transactionOpen = true;
        try {
            T result = work.get();
            update("COMMIT");
            return result;
        } catch (RuntimeException e) {
            try {
                update("ROLLBACK");
            } catch (DatabaseException lost) {
                e.addSuppressed(lost);
            }
            throw e;
        } finally {
            transactionOpen = false;
        }
    }

    public void inTransaction(Runnable work) {
        transaction(() -> {
            work.run();
            return true;
        });
    }

    private Statement run(String sql, @Nullable Object[] arguments) throws SQLException {
        Statement statement = arguments.length == 0 ? connection.createStatement() : connection.prepareStatement(sql);
        try {
            if (statement instanceof PreparedStatement prepared) {
                for (int i = 0; i < arguments.length; i++) {
                    prepared.setObject(i + 1, arguments[i]);
                }
                prepared.execute();
            } else {
                statement.setEscapeProcessing(false);
                statement.execute(sql);
            }
            return statement;
        } catch (SQLException e) {
            statement.close();
            throw e;
        }
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (SQLException e) {
            throw new DatabaseException(settings, e);
        }
    }
}
