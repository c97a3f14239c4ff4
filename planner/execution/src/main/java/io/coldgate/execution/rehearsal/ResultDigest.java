package io.coldgate.execution.rehearsal;

import io.coldgate.core.value.RowHasher;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.RawSql;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes a result in place of the client, and keeps only what is needed to compare it with another. */
final class ResultDigest implements ResultSink {
    private final List<RawSql> names = new ArrayList<>();
    private long rows;
    private long unordered;
    private long ordered;

    @Override
    public void columns(List<ResultColumn> columns) {
        columns.forEach(column -> names.add(column.names().get(4)));
    }

    @Override
    public void row(byte[] @Nullable [] cells) {
        long hash = 0;
        for (byte[] cell : cells) {
            hash = chain(hash, cell == null ? 0 : RowHasher.hashBytes(cell));
        }
        rows++;
        unordered += hash;
        ordered = chain(ordered, hash);
    }

    private static long chain(long before, long next) {
        return RowHasher.hashBytes(ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(before)
                .putLong(next)
                .array());
    }

    @Override
    public void end(Completion completion) {}

    boolean hasRowsOf(ResultDigest other) {
        return names.equals(other.names) && rows == other.rows && unordered == other.unordered;
    }

    boolean hasOrderOf(ResultDigest other) {
        return ordered == other.ordered;
    }

    /** Describes the difference without quoting any value. */
    String differenceFrom(ResultDigest mysql) {
        return !names.equals(mysql.names)
                ? "other column names"
                : rows == mysql.rows
                        ? "other values in as many rows (" + rows + ")"
                        : rows + " rows, where MySQL gave " + mysql.rows;
    }
}
