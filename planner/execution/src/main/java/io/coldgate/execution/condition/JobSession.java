package io.coldgate.execution.condition;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.execution.session.SessionStateReader;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A job's own connection, as the planner sees a client's session. Its clock must already stand at the job's cutoff. */
final class JobSession implements SessionProbe {
    private final DbConnection db;
    private final SessionState state;

    JobSession(DbConnection db, ServerVersion version) {
        this.db = db;
        this.state = SessionStateReader.read(
                version,
                sql -> db.list(Dialect.standard(version).decode(sql), JobSession::cells).stream()
                        .findFirst()
                        .orElse(null));
    }

    @Override
    public SessionState state() {
        return state;
    }

    /** A job's condition is never prepared. */
    @Override
    public @Nullable Parameter parameter(int index) {
        return null;
    }

    @Override
    public List<ResultColumn> describe(RawSql sql) {
        return run(RawSql.format("SELECT * FROM (%s) AS described LIMIT 0", sql), this::columns);
    }

    @Override
    public @Nullable List<ResultColumn> tryDescribe(RawSql sql) {
        try {
            return describe(sql);
        } catch (SqlError e) {
            return null;
        }
    }

    @Override
    public int evaluate(RawSql sql, BiConsumer<List<ResultColumn>, byte[][]> rows) {
        run(sql, result -> {
            List<ResultColumn> columns = columns(result);
            while (result.next()) {
                rows.accept(columns, cells(result));
            }
            return columns;
        });
        return (int) db.number("SHOW COUNT(*) WARNINGS");
    }

    @Override
    public void stopClock() {
        // The job has stopped it for the life of the connection.
    }

    /** Throws a {@link SqlError} only if the server rejects the query. Any other failure is the job's to handle. */
    private <T> T run(RawSql sql, DbConnection.RowReader<T> reader) {
        try {
            return db.result(state.dialect().decode(sql), reader);
        } catch (DatabaseException e) {
            SqlError rejected = SqlError.of(e);
            throw (e.unreachable() || e.contended() || rejected.fatal()) ? e : rejected;
        }
    }

    private static byte[][] cells(ResultSet row) throws SQLException {
        byte[][] cells = new byte[row.getMetaData().getColumnCount()][];
        for (int i = 0; i < cells.length; i++) {
            cells[i] = row.getBytes(i + 1);
        }
        return cells;
    }

    /** JDBC does not tell a column's character set or flags, so only its name and type are filled in. */
    private List<ResultColumn> columns(ResultSet result) throws SQLException {
        ResultSetMetaData metadata = result.getMetaData();
        List<ResultColumn> columns = new ArrayList<>();
        for (int i = 1; i <= metadata.getColumnCount(); i++) {
            List<RawSql> names = ResultColumn.namesOfExpression(state.dialect().encode(metadata.getColumnLabel(i)));
            columns.add(new ResultColumn(names, 0, 0, fieldType(metadata.getColumnTypeName(i)), 0, 0));
        }
        return columns;
    }

    /** The protocol's code for the driver's name of a type. An unknown one counts as a geometry, which is never compared. */
    static int fieldType(String name) {
        return switch (name.replace(" UNSIGNED", "")) {
            case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT" -> FieldType.LONGLONG;
            case "DECIMAL" -> FieldType.NEWDECIMAL;
            case "FLOAT" -> FieldType.FLOAT;
            case "DOUBLE" -> FieldType.DOUBLE;
            case "BIT" -> FieldType.BIT;
            case "YEAR" -> FieldType.YEAR;
            case "DATE" -> FieldType.DATE;
            case "TIME" -> FieldType.TIME;
            case "DATETIME" -> FieldType.DATETIME;
            case "TIMESTAMP" -> FieldType.TIMESTAMP;
            case "JSON" -> FieldType.JSON;
            default -> name.matches(".*(CHAR|BINARY|TEXT|BLOB)|ENUM|SET") ? FieldType.VAR_STRING : FieldType.GEOMETRY;
        };
    }
}
