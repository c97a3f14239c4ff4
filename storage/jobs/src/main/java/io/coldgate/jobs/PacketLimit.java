package io.coldgate.jobs;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;

/**
 * Checks a statement against {@code max_allowed_packet} before it is sent. The server answers one that is too long by
 * closing the connection, which would hide the cause.
 */
public final class PacketLimit {
    /** Any server in practice takes this much. */
    private static final int SMALL_BYTES = 1 << 20;

    private static final int SPARE_BYTES = 4096;

    private PacketLimit() {}

    /** Returns the statement, or throws if the server would not take it. */
    public static String fitting(DbConnection db, String sql) {
        long needed = (long) sql.length() + SPARE_BYTES;
        if (needed > SMALL_BYTES && needed > db.number("SELECT @@max_allowed_packet")) {
            throw new ColdgateException("a row is too large for one statement; raise max_allowed_packet to "
                    + ((needed >> 20) + 1) + "M and run the command again");
        }
        return sql;
    }
}
