package io.coldgate.jobs.coordination;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.store.ObjectKeys;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.RelayedSessions;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Waits for the clients' transactions that may have locked a range of rows before a fence. Loaded rows never pass through the
 * table, so its gap locks cannot keep them out. A statement after the fence knows of their files, and shares the guard if it
 * could match one. The server does not say which tables a transaction has locked, so locks on any table count.
 */
public final class RangeLockHolders {
    private static final int CONNECTIONS_NAMED = 10;

    /** INNODB_TRX is brought up to date only after it has gone unread for 100 ms. */
    private static final int UNREAD_MILLIS = 110;

    /** @param id null until the transaction has changed a row, since its id changes then */
    private record Transaction(
            long connection, String started, @Nullable String id, boolean locksRanges) {
        boolean continuesAs(Transaction later) {
            return connection == later.connection
                    && started.equals(later.started)
                    && (id == null || later.id == null || id.equals(later.id));
        }
    }

    private final DbConnection db;
    private final Set<Long> sessions;
    private @Nullable List<Transaction> holders;
    private boolean readBefore;

    private RangeLockHolders(DbConnection db) {
        this.db = db;
        this.sessions = RelayedSessions.all(db).stream()
                .map(RelayedSessions.Connection::id)
                .collect(Collectors.toSet());
    }

    /** Follows {@link Fence#pass}, and needs no open transaction. */
    public static void await(DbConnection db, Backoff backoff) {
        RangeLockHolders wait = new RangeLockHolders(db);
        if (!wait.sessions.isEmpty()) {
            backoff.awaitQuietly(wait::obstacle);
        }
    }

    private @Nullable String obstacle() {
        List<Transaction> open = read();
        if (open == null) {
            return "another client reads information_schema.INNODB_TRX so often that the server does not bring it up to date";
        }
        List<Transaction> left = holders == null
                ? open.stream()
                        .filter(each -> each.locksRanges() && sessions.contains(each.connection()))
                        .toList()
                : holders.stream()
                        .filter(holder -> open.stream().anyMatch(holder::continuesAs))
                        .toList();
        holders = left;
        return left.isEmpty()
                ? null
                : "an open transaction holds locks that may cover the new rows; wait, or KILL MySQL connection "
                        + left.stream()
                                .limit(CONNECTIONS_NAMED)
                                .map(holder -> Long.toString(holder.connection()))
                                .collect(joining(", "));
    }

    /** Null if the server gave an older list, which this very query is missing from. */
    private @Nullable List<Transaction> read() {
        if (readBefore) {
            // Jobs that read in step would keep the list from ever being renewed.
            Threads.sleep(Duration.ofMillis(ThreadLocalRandom.current().nextInt(UNREAD_MILLIS, 3 * UNREAD_MILLIS)));
        }
        readBefore = true;
        String mark = ObjectKeys.unique();
        db.update("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        try {
            boolean[] fresh = {false};
            List<Transaction> open = db.list(
                    "SELECT LOCATE('" + mark + "', trx_query) > 0, trx_mysql_thread_id, CAST(trx_started AS CHAR),"
                            + " IF(trx_rows_modified > 0, trx_id, NULL),"
                            + " trx_rows_locked > 0 AND trx_isolation_level IN ('REPEATABLE READ', 'SERIALIZABLE')"
                            + " FROM information_schema.INNODB_TRX",
                    row -> {
                        fresh[0] |= row.getBoolean(1);
                        return new Transaction(row.getLong(2), row.getString(3), row.getString(4), row.getBoolean(5));
                    });
            return fresh[0] ? open : null;
        } finally {
            db.update("ROLLBACK");
        }
    }
}
