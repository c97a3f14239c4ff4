package io.coldgate.gateway.view;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.view.KeyScope;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The one way into a view's table, for the stream and the sweep of one term.
 *
 * <p>A refresh draws a version before it reads, so one with a higher version has seen every commit that it has. The
 * version belongs to the whole scope, and so also covers rows that the refresh deleted or did not find. A refresh that is
 * overtaken leaves the newer scopes as they are.
 */
final class ViewWriter implements AutoCloseable {
    /** Past this, new refreshes wait for the slow one that the scopes are kept for. */
    private static final long MAX_REMEMBERED_CHARS = 8 << 20;

    private final ViewStateStore ledger;
    private final ViewTable table;
    private final TableName name;
    private final NavigableSet<Long> reading = new TreeSet<>();

    /** The scopes that have been written since the oldest unfinished refresh began, as conditions, by version. */
    private final NavigableMap<Long, String> written = new TreeMap<>();

    private TableName target;
    private long lastVersion;
    private volatile boolean closed;

    ViewWriter(ViewStateStore ledger, ViewTable table, TableName name, TableName target) {
        this.ledger = ledger;
        this.table = table;
        this.name = name;
        this.target = target;
    }

    /** Computes some keys again. Returns how many rows of the view that changed. */
    long refresh(DbConnection db, RecomputedRows rows, KeyScope scope) {
        long version = draw();
        try {
            rows.load(scope);
            return write(db, rows, scope, version);
        } finally {
            release(version);
        }
    }

    synchronized long draw() {
        try {
            while (written.values().stream().mapToLong(String::length).sum() > MAX_REMEMBERED_CHARS) {
                wait();
            }
        } catch (InterruptedException e) {
            throw Threads.interrupted(e);
        }
        reading.add(++lastVersion);
        return lastVersion;
    }

    synchronized long write(DbConnection db, RecomputedRows rows, KeyScope scope, long version) {
        requireOpen();
        written.tailMap(version, false).values().forEach(newer -> rows.yieldTo(target, scope, newer));
        try {
            long changed = db.transaction(() -> {
                ledger.fence(db);
                table.pin(db, target);
                return rows.writeTo(target, scope);
            });
            written.put(version, scope.on("v"));
            return changed;
        } catch (DatabaseException e) {
            // It may have been committed, and then no later write knows what to leave alone.
            if (e.unreachable()) {
                close();
            }
            throw e;
        }
    }

    private synchronized void release(long version) {
        reading.remove(version);
        written.headMap(reading.isEmpty() ? Long.MAX_VALUE : reading.first()).clear();
        notifyAll();
    }

    synchronized boolean isBuilding() {
        return !target.equals(name);
    }

    /** Gives a table that has been built the view's name. */
    synchronized void publish(DbConnection db) {
        requireOpen();
        if (isBuilding()) {
            ledger.fence(db);
            target = table.swapIn(db);
        }
        table.dropReplaced(db);
    }

    private void requireOpen() {
        if (closed) {
            throw new ColdgateException("a connection that wrote to view " + name + " has ended");
        }
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void close() {
        closed = true;
    }
}
