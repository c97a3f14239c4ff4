package io.coldgate.plan.session;

import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The questions that planning may put to the client's session, since only MySQL may type and evaluate an expression.
 * All SQL has numbered parameters. A method that takes SQL blocks.
 */
public interface SessionProbe {
    /** Keeps {@code sql_select_limit} away from Coldgate's own queries. */
    String NO_LIMIT = " LIMIT 18446744073709551615";

    SessionState state();

    /** Null if the statement has a placeholder but was not prepared. */
    @Nullable
    Parameter parameter(int index);

    /** The columns that a query would return. Throws the server's error if it rejects the query. */
    List<ResultColumn> describe(RawSql sql);

    /** Null if the server rejects the query. */
    @Nullable
    List<ResultColumn> tryDescribe(RawSql sql);

    /** Runs a query, hands over each row with the result's columns, and returns the number of warnings. */
    int evaluate(RawSql sql, BiConsumer<List<ResultColumn>, byte[][]> rows);

    /** Makes {@code NOW()} the same in Coldgate's own queries as in the client's statement. */
    void stopClock();
}
