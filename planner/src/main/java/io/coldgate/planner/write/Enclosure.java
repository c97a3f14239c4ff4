package io.coldgate.planner.write;

import io.coldgate.planner.session.Execution;
import io.coldgate.planner.session.SqlError;

/** Makes a thaw and the client's statement succeed or fail as one. */
final class Enclosure {
    private static final int NO_SAVEPOINT = 1305;

    private final Execution execution;
    private boolean open;
    private boolean own;
    private boolean marked;

    Enclosure(Execution execution) {
        this.execution = execution;
    }

    /** Makes sure of a transaction. Unlike START TRANSACTION, switching autocommit leaves LOCK TABLES in force. */
    void open() {
        if (execution.autocommits()) {
            own = true;
            run("SET autocommit = 0");
        }
        open = true;
    }

    boolean isOpen() {
        return open;
    }

    /** Whether the transaction is this statement's alone. */
    boolean isOwn() {
        return own;
    }

    /** Called before a row is changed. */
    void mark() {
        if (!own && !marked) {
            run("SAVEPOINT _coldgate_statement");
            marked = true;
        }
    }

    void commit() {
        if (own) {
            end("COMMIT");
        }
    }

    /** Undoes everything since {@link #mark}, or else ends the session. */
    void rollBack() {
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                if (own) {
                    end("ROLLBACK");
                } else if (marked) {
                    run("ROLLBACK TO SAVEPOINT _coldgate_statement");
                }
                return;
            } catch (SqlError e) {
                // A deadlock has undone the whole transaction. Anything else may be a KILL QUERY that came late.
                if (e.code() == NO_SAVEPOINT) {
                    return;
                }
            }
        }
        execution.backend().abort();
    }

    /** Switching autocommit would commit too, but leave what SET TRANSACTION chose for the next transaction. */
    private void end(String how) {
        run(how + " AND NO CHAIN NO RELEASE");
        run("SET autocommit = 1");
    }

    private void run(String sql) {
        execution.backend().query(sql).close();
    }
}
