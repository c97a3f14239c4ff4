package io.coldgate.sql.error;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Every error that the gateway itself sends to a client. {@code docs/errors.md} is generated from these. */
public enum Refusal {
    THAW_LIMIT(
            1104,
            "42000",
            "this statement reaches more than %d archived rows of %s; narrow it, bring the rows back with `coldgate restore`, or remove them with `coldgate erase`"),
    THAW("archived rows of %s must return to the table for this statement, and %s"),
    THAW_GRANT(
            1142,
            "42000",
            "to reach archived rows, this account needs SELECT and INSERT on their table and its catalog, as in GRANT SELECT, INSERT ON schema.*: %s"),
    THAW_LOCKED(
            1100,
            "HY000",
            "this statement reaches an archived table that LOCK TABLES has left out; lock that table too, under its own name, for WRITE"),
    KEY(
            "the values that this statement gives to key %s of archived table %s cannot be known beforehand, to be checked against archived rows; docs/writes.md lists what can"),
    PARENTS(
            "the rows that this statement changes in %s cannot be listed beforehand, to find their archived children in %s; choose at most %d, by a condition that gives the same each time"),
    ISOLATION(
            "below REPEATABLE READ, this statement cannot be checked against the archived rows of %s; end the transaction, and run it after SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"),
    LOAD(
            "LOAD DATA could repeat a key that an archived row of %s holds; load into another table, and copy with INSERT ... SELECT"),
    UNSEEN("%s cannot see the archived rows of %s; use SELECT, or bring them back with `coldgate restore`"),
    INDIRECT_WRITE(
            "%s on %s could reach archived rows of %s through %s, inside the server; send those changes from the client"),
    ROUTINE(
            "%s may use archived table %s inside the server, where archived rows cannot be seen; run its statements from the client, or list it under `acknowledge` if it only builds SQL that leaves the table alone"),
    TRANSACTION_STATE(
            "%s reads @@autocommit or @@in_transaction, and would see the transaction that the gateway puts around a lone write to an archived table; run the statement in a transaction"),
    HIDDEN_SQL(
            "PREPARE and EXECUTE inside another statement could reach an archived table unseen; send them on their own"),
    CATALOG("%s belongs to Coldgate's catalog, and cannot be changed through the gateway"),
    CHANGED("%s was changed directly on the server, and %s"),
    SCHEMA_CHANGE("this change to archived table %s is refused: %s"),
    SYNTAX("the part of this statement near '%s' cannot be used with archived tables; write it another way"),
    VIEW("view %s reads an archived table, and %s"),
    TYPE_USE("this use of %s column %s cannot be given its exact meaning on archived rows; %s"),
    FULL_TEXT("archived rows of %s are in no FULLTEXT index; use LIKE or REGEXP"),
    ZERO_DATE(
            "%s holds zero or invalid dates, which this statement's date functions would treat differently once staged; select them without functions, or filter them out by key"),
    REPEATED_HOUR(
            "an archived value of %s falls in the hour that repeats when this session's clocks go back; SET time_zone = '+00:00' for this statement"),
    SESSION_SETTING("archived tables cannot be read with %s"),
    PREPARED_ELSEWHERE(
            "this statement was prepared under another schema, character set or sql_mode, and reads an archived table; prepare it again"),
    TOPOLOGY(
            "%s would lead this client past the gateway to the instances, where archived rows are missing; with AWS's JDBC wrapper, set wrapperDialect=mysql and an empty wrapperPlugins"),
    FOUND_ROWS(
            "FOUND_ROWS() is no longer known, since another statement has run after the SELECT; read it straight after the SELECT"),
    DIAGNOSTICS("the gateway's own queries have cleared %s of the previous statement on the server, and %s"),
    HASH_PLACE(
            "%s can only be a whole entry in the select list of the outermost query, and cannot be sorted or grouped by"),
    ARGUMENT("%s"),
    OTHER_SHARDS(
            1227,
            "42000",
            "account %s may see shard %s alone; to let it see the others, list it under `operators` in the configuration"),
    STATEMENT_SIZE("a statement on archived tables may have at most %d tokens and %d levels of parentheses"),
    STAGE_BUDGET(
            1104,
            "42000",
            "this statement needs more than %d MB of %s handed to MySQL; narrow it with a condition on %s, select fewer columns, or raise limits.stage_mb"),
    QUERY_MEMORY(
            1104,
            "42000",
            "this statement needs more than %d MB in the gateway; group by fewer columns, narrow it, or raise limits.query_memory_mb"),
    QUERY_SCAN(
            1104,
            "42000",
            "this statement scans more than %d MB of the archive; narrow it, select fewer columns, or raise limits.query_scan_mb"),
    QUERY_TIME(
            3024,
            "HY000",
            "this statement was still scanning the archive after %d s; narrow it, or raise limits.query_time"),
    MEMORY(
            1041,
            "HY000",
            "the %d MB that the gateway's sessions share have no room for this; try again, send less at once, or raise limits.memory_mb and the heap"),
    PACKET_SIZE(1153, "08S01", "a packet is larger than %d bytes; send less at once, or raise limits.packet_mb"),
    LOGIN_SIZE(1153, "08S01", "a packet is larger than %d bytes, which no login needs; connect with a MySQL client"),
    LONG_DATA("a statement on an archived table may have at most %d MB of streamed parameters"),
    NAMES("a statement may name at most %d different tables, functions and assigned columns; split it"),
    TOO_DEEP(
            1436, "HY000", "this statement is nested too deeply to be read, and its connection is closed; simplify it"),
    CONNECTIONS(1040, "08004", "too many connections: the gateway has %d; close some, or raise limits.connections"),
    LOGIN_TIME(1159, "08S01", "the login took more than %d s; connect again, or raise limits.login_time"),
    LOGIN(1045, "28000", "%s"),
    STOPPING(1053, "08S01", "the gateway is stopping, and has not run this statement; connect again"),
    ROW_SIZE(
            1104,
            "42000",
            "an archived row of %s is too large to hand to MySQL; leave out its large columns, select it by key without expressions, or raise max_allowed_packet"),
    CATALOG_GRANT(
            1142,
            "42000",
            "reading archived table %s needs the table itself and its catalog: GRANT SELECT ON %s.* to this account"),
    UNSTABLE(
            1105,
            "HY000",
            "%s changed while its archived rows were being handed to MySQL; try again, in a new transaction"),
    INTERNAL(1105, "HY000", "internal error (%s); the gateway's log has the details"),
    FAILURE(1105, "HY000", "%s"),

    BAD_HANDSHAKE(Words.SERVERS, 1043, "08S01", "Bad handshake"),
    UNKNOWN_COMMAND(Words.SERVERS, 1047, "08S01", "Unknown command"),
    LOCK_WAIT(Words.SERVERS, 1205, "HY000", "Lock wait timeout exceeded; try restarting transaction"),
    WRONG_ARGUMENTS(Words.SERVERS, 1210, "HY000", "Incorrect arguments to %s"),
    UNKNOWN_STATEMENT(Words.SERVERS, 1243, "HY000", "Unknown prepared statement handler given to mysqld_stmt_execute"),
    INTERRUPTED(Words.SERVERS, 1317, "70100", "Query execution was interrupted"),
    CONDITION_NUMBER(Words.SERVERS, 1758, "35000", "Invalid condition number"),
    STATEMENT_TIME(Words.SERVERS, 1969, "70100", "Query execution was interrupted (max_statement_time exceeded)"),
    EXECUTION_TIME(
            Words.SERVERS, 3024, "HY000", "Query execution was interrupted, maximum statement execution time exceeded"),
    NOWAIT(
            Words.SERVERS,
            3572,
            "HY000",
            "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.");

    /** Whose words a message is in. */
    public enum Words {
        /** They follow {@code Coldgate: }. */
        OWN,
        /** For what the server would have refused too. */
        SERVERS
    }

    private final Words words;

    private final int code;
    private final String sqlState;
    private final String template;

    Refusal(String template) {
        this(1235, "42000", template);
    }

    Refusal(int code, String sqlState, String template) {
        this(Words.OWN, code, sqlState, template);
    }

    Refusal(Words words, int code, String sqlState, String template) {
        this.words = words;
        this.code = code;
        this.sqlState = sqlState;
        this.template = template;
    }

    @SuppressWarnings("AnnotateFormatMethod")
    public SqlError of(@Nullable Object... details) {
        String message = (words == Words.OWN ? "Coldgate: " : "") + String.format(Locale.ROOT, template, details);
        return new SqlError(code, sqlState, message.getBytes(UTF_8), this);
    }

    public Words words() {
        return words;
    }

    public String sqlState() {
        return sqlState;
    }

    public int code() {
        return code;
    }

    public String template() {
        return template;
    }
}
