package io.coldgate.execution.write;

import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;

/** Makes a thaw and the client's statement succeed or fail as one. */
final class StatementTransaction {
    private static final int NO_SAVEPOINT = 1305;

    private final StatementContext context;
    private boolean open;
    private boolean own;
    private boolean marked;
    private boolean wantsGapLocks;
    private boolean raised;

    StatementTransaction(StatementContext context) {
        this.context = context;
    }

    /** Makes sure of a transaction. Unlike START TRANSACTION, switching autocommit leaves LOCK TABLES in force. */
    void open() {
        if (context.autocommits()) {
            own = true;
            raised = wantsGapLocks && context.maybeUnrepeatable();
            if (raised) {
                run(RawSql.of("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
            }
            run(RawSql.of("SET autocommit = 0"));
        }
        open = true;
    }

    /** Asks for REPEATABLE READ at least, which only a transaction of the statement's own can be given. */
    void preferGapLocks() {
        wantsGapLocks = true;
    }

    /** Whether a locking read is certain to keep further rows from matching it until the transaction ends. */
    boolean locksGaps() {
        return raised || !context.maybeUnrepeatable();
    }

    /** Whether gap locks were asked for too late, and a new transaction would have them. */
    boolean openedTooLow() {
        return own && wantsGapLocks && !locksGaps();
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
            run(RawSql.of("SAVEPOINT _coldgate_statement"));
            marked = true;
        }
    }

    void commit() {
        if (own) {
            end("COMMIT");
        }
    }

    /**
     * Undoes everything since {@link #mark}, or else ends the session. Returns false if a change may remain, as it does
     * in a table that takes no part in transactions.
     */
    boolean rollBack() {
        for (int attempt = 0; attempt < 2; attempt++) {
            try {
                return own ? end("ROLLBACK") : marked && run(RawSql.of("ROLLBACK TO SAVEPOINT _coldgate_statement"));
            } catch (SqlError e) {
                // A deadlock has undone the whole transaction. Anything else may be a KILL QUERY that came late.
                if (e.code() == NO_SAVEPOINT) {
                    return false;
                }
            }
        }
        context.backend().abort();
        return false;
    }

    /** Switching autocommit would commit too, but leave what SET TRANSACTION chose for the next transaction. */
    private boolean end(String how) {
        boolean clean = run(RawSql.format("%s AND NO CHAIN NO RELEASE", how));
        run(RawSql.of("SET autocommit = 1"));
        return clean;
    }

    /** Returns whether the server gave no warning. */
    private boolean run(RawSql sql) {
        try (Reply reply = context.backend().query(sql)) {
            return reply.completion().warnings() == 0;
        }
    }
}
