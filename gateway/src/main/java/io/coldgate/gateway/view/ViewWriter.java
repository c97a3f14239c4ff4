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
import java.util.function.LongSupplier;

/**
 * The only writer of a view's table during one term, for both the stream of changes and the sweep.
 *
 * <p>A refresh takes a version number before it reads, so a refresh with a higher version has seen every commit that it
 * has. The version covers the refresh's whole scope of keys, including rows that it deleted or did not find. A refresh
 * leaves alone any scope that a newer one has already written.
 */
final class ViewWriter implements AutoCloseable {
    /** When the remembered scopes exceed this size, new refreshes wait for the oldest unfinished one. */
    private static final long MAX_REMEMBERED_CHARS = 8 << 20;

    private final ViewStateStore stateStore;
    private final ViewTable table;
    private final TableName name;
    private final NavigableSet<Long> reading = new TreeSet<>();

    /** The scopes that have been written since the oldest unfinished refresh began, as conditions, by version. */
    private final NavigableMap<Long, String> written = new TreeMap<>();

    private TableName target;
    private long lastVersion;
    private volatile boolean closed;

    ViewWriter(ViewStateStore stateStore, ViewTable table, TableName name, TableName target) {
        this.stateStore = stateStore;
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
        long changed = inTransaction(db, () -> rows.writeTo(target, scope));
        written.put(version, scope.on("v"));
        return changed;
    }

    /** Adds inserted rows to their keys, and returns how many keys that is. No refresh may be under way. */
    synchronized long add(DbConnection db, RecomputedRows rows, InsertedRows inserted) {
        requireOpen();
        return rows.load(inserted) == 0 ? 0 : inTransaction(db, () -> rows.addTo(target, inserted.plan()));
    }

    private long inTransaction(DbConnection db, LongSupplier write) {
        try {
            return db.transaction(() -> {
                stateStore.requireCurrentTerm(db);
                table.pin(db, target);
                return write.getAsLong();
            });
        } catch (DatabaseException e) {
            // If the connection was lost, the write may have been committed without being recorded in `written`. An
            // older refresh could then overwrite it with stale rows, so this writer stops.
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
            stateStore.requireCurrentTerm(db);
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
