package io.coldgate.sql.scan;

import java.util.Set;

/** The ways in which SQL can see a transaction that the gateway has begun on a client's session. */
public final class TransactionState {
    /** The names of system variables, in lower case. */
    public static final Set<String> VARIABLES = Set.of("autocommit", "in_transaction");

    /** The system table that has those variables as rows. */
    public static final String TABLE = "session_variables";

    private TransactionState() {}
}
