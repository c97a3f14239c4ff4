package io.coldgate.execution.session;

import io.coldgate.plan.session.ResultColumn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The server's answer to a statement, read as it arrives. A cell is a value's text, or its binary-protocol bytes
 * without a length before them; NULL is null. Closing it reads and drops whatever is left.
 */
public interface Reply extends AutoCloseable {
    /** None for a statement that returns no rows. */
    List<ResultColumn> columns();

    /** Null after the last. Throws {@code SqlError} if the server fails part-way. */
    byte @Nullable [] @Nullable [] nextRow();

    /** Known once the rows have been read. */
    Completion completion();

    /** Moves to the statement's next result, if it has one. */
    boolean nextResult();

    /** Sends this and all further results to a sink. Nothing is sent of a result that fails before its first row. */
    default void forwardTo(ResultSink sink) {
        do {
            byte[][] row = nextRow();
            if (!columns().isEmpty()) {
                sink.columns(columns());
            }
            for (; row != null; row = nextRow()) {
                sink.row(row);
            }
            sink.end(completion());
        } while (nextResult());
    }

    @Override
    void close();
}
