package io.coldgate.execution.session;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.Supplier;

/**
 * The client's own MySQL session, borrowed for one statement. Calls block, and throw {@code SqlError} for
 * the server's errors. One {@link Reply} may be open at a time.
 */
public interface Backend {
    /** Runs a statement over the text protocol. */
    Reply query(RawSql sql);

    /** Prepares a statement, runs it over the binary protocol, and drops it. */
    Reply execute(RawSql sql, List<Parameter> parameters);

    /** Runs the statement whose result is the client's, as opposed to a query of Coldgate's own. */
    default Reply answer(Supplier<Reply> statement) {
        return statement.get();
    }

    /** The columns that a statement would return. The server checks its syntax, names and privileges. */
    List<ResultColumn> describe(RawSql sql);

    /** How many warnings the server raised for the last {@link #describe}. */
    default int describeWarnings() {
        return 0;
    }

    /** The status flags of the last reply. */
    int status();

    boolean multiStatements();

    void setMultiStatements(boolean allowed);

    /** Throws if the statement has been killed or the client has gone. */
    void checkWanted();

    /** What the statement may use. */
    default MemoryReservation memory() {
        return MemoryReservation.unlimited();
    }

    /** Counts the heap that the session keeps between statements, until it is reset. */
    default MemoryReservation.Hold kept() {
        return MemoryReservation.unlimited().hold();
    }

    /** Where the cost of everything that is done for the client's command is added up. */
    default ScanStats cost() {
        return new ScanStats();
    }

    /** Ends the connection, because the session is in an unknown state. */
    void abort();
}
