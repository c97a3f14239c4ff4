package io.coldgate.sql.error;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.mysql.DatabaseException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An error for the client: the server's own, or a {@link Refusal}. The connection stays usable. */
public final class SqlError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int code;
    private final String sqlState;
    private final byte[] text;
    private final @Nullable Refusal refusal;

    /**
     * One that the server has sent.
     *
     * @param text in the session's result character set
     */
    public SqlError(int code, String sqlState, byte[] text) {
        this(code, sqlState, text, null);
    }

    SqlError(int code, String sqlState, byte[] text, @Nullable Refusal refusal) {
        super(new String(text, UTF_8), null, false, false);
        this.code = code;
        this.sqlState = sqlState;
        this.text = text;
        this.refusal = refusal;
    }

    /** One that the server has sent to Coldgate's own account. */
    public static SqlError of(DatabaseException failure) {
        return new SqlError(
                failure.code(), "HY000", String.valueOf(failure.getMessage()).getBytes(UTF_8));
    }

    public static SqlError interrupted() {
        return Refusal.INTERRUPTED.of();
    }

    /** Null if it is the server's own. */
    public @Nullable Refusal refusal() {
        return refusal;
    }

    public int code() {
        return code;
    }

    public String sqlState() {
        return sqlState;
    }

    public byte[] text() {
        return text;
    }

    /** Whether the statement was stopped from outside or by a limit, or its transaction was lost: nothing may swallow that. */
    public boolean fatal() {
        return Set.of(1020, 1317, 1213, 1205, 1969, 3024, 1927).contains(code)
                || refusal == Refusal.MEMORY
                || refusal == Refusal.QUERY_MEMORY
                || refusal == Refusal.QUERY_SCAN;
    }

    public boolean denied() {
        return code == 1142 || code == 1143 || code == 1044;
    }
}
