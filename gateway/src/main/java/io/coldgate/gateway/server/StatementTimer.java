package io.coldgate.gateway.server;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.StatementShape;
import java.util.Locale;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Times one connection's statements for the meters and the slow-query log. */
final class StatementTimer {
    private static final Logger LOG = LoggerFactory.getLogger("io.coldgate.slow");

    /** An event loop must not wait for whatever reads the log, so lines are dropped once this many are waiting. */
    private static final Executor WRITER = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1000),
            Threads.daemons("coldgate-slow-log"),
            new ThreadPoolExecutor.DiscardPolicy());

    private final ListenerContext listener;
    private final LoginRelay login;
    private final Function<RawSql, String> shaper;
    private @Nullable RawSql sql;
    private @Nullable ScanStats cost;
    private long startNanos;
    private boolean counted = true;

    StatementTimer(ListenerContext listener, LoginRelay login, Function<RawSql, String> shaper) {
        this.listener = listener;
        this.login = login;
        this.shaper = shaper;
    }

    /** The meters are about clients, so they leave out what Coldgate's own account sends to keep up a view. */
    void setCounted(boolean isClient) {
        counted = isClient;
    }

    void begin(RawSql statement) {
        sql = statement;
        cost = null;
        startNanos = System.nanoTime();
    }

    ScanStats cost() {
        if (cost == null) {
            cost = counted ? new ScanStats(listener.traffic().scanned()) : new ScanStats();
        }
        return cost;
    }

    /** Ends a command with an error that was not relayed as the server sent it. */
    void fail(SqlError error) {
        if (counted) {
            listener.traffic().failed(error);
        }
        end(TrafficMetrics.OTHER, false);
    }

    /** Does nothing unless a statement has begun. */
    void end(String path, boolean ok) {
        RawSql ended = sql;
        if (ended == null) {
            return;
        }
        sql = null;
        long nanos = System.nanoTime() - startNanos;
        boolean slow = nanos >= listener.capacity().limits().slowQuery().toNanos();
        if (counted) {
            listener.traffic().statement(path, ok, nanos);
        }
        if (counted && slow) {
            listener.traffic().slowStatement();
        }
        if (slow) {
            String line = String.format(
                    Locale.ROOT,
                    "slow statement: ms=%d path=%s outcome=%s bytes=%d requests=%d files=%d archived_rows=%d shard=%s connection=%d shape=%s",
                    TimeUnit.NANOSECONDS.toMillis(nanos),
                    path,
                    ok ? "ok" : "error",
                    cost().get(ScanStats.Counter.BYTES),
                    cost().get(ScanStats.Counter.REQUESTS),
                    cost().get(ScanStats.Counter.FILES_READ),
                    cost().get(ScanStats.Counter.ARCHIVED_ROWS),
                    listener.endpoint().shard(),
                    login.connectionId(),
                    shape(ended, ok));
            WRITER.execute(() -> LOG.info(line));
        }
    }

    private String shape(RawSql statement, boolean ok) {
        RawSql start = StatementShape.safePrefix(statement, ok);
        try {
            return shaper.apply(start) + (start.length() < statement.length() ? " ..." : "");
        } catch (SqlError unknownCharacterSet) {
            return "...";
        }
    }
}
