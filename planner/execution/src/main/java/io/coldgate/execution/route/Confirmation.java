package io.coldgate.execution.route;

import io.coldgate.execution.diagnostics.CommandOutcome;
import io.coldgate.execution.session.Backend;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;

/**
 * What must show that a statement which is relayed on trial has missed no archived row. Until then the client gets none
 * of the response. No method blocks.
 */
public sealed interface Confirmation {
    /** The response is dropped, and {@link Router#answer} or a quick read will follow. */
    void withdraw(CommandOutcome dropped);

    /** The statement is by a unique key. A row in the response confirms it, and an error stands as it is. */
    non-sealed interface ByRow extends Confirmation {
        /** Whether the response stands though it shows no row, because the archive does not have the row either. */
        boolean standsWithoutRow();
    }

    /** The statement is a read. A query behind it shows whether the gateway was right about the archive and the time. */
    non-sealed interface ByGuard extends Confirmation {
        RawSql query();

        /** Whether the response stands. The session has the answer to the {@link #query} at hand, and may throw its error. */
        boolean holds(CommandOutcome outcome, Backend session);

        /** The client has the response, and {@link Router#relayed} has been called. */
        void delivered();

        /** The client is about to get this error of the statement or the query. {@link Router#release} must follow. */
        void failed(SqlError error);
    }
}
