package io.coldgate.planner.route;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Threads;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.FileCatalog;
import io.coldgate.storage.catalog.GuardRow;
import io.coldgate.storage.catalog.Inserters;
import io.coldgate.storage.catalog.Leases;
import io.coldgate.storage.mysql.Server;
import io.coldgate.storage.store.ObjectKeys;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Lets a gateway relay INSERTs into one archived table without the guard, by taking part in {@link Inserters}. It runs on a
 * thread of its own, and only while such INSERTs keep coming.
 */
final class InsertLease {
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);
    private static final Duration RENEW_EVERY = Leases.DURATION.dividedBy(8);
    /** An INSERT that is let through at the last moment still has as long again before a job stops waiting for it. */
    private static final Duration TRUSTED_FOR = Leases.DURATION.dividedBy(2);

    private static final Duration IDLE_AFTER = Duration.ofSeconds(30);

    /**
     * One look at the catalog, and the INSERTs that go by it.
     *
     * @param pending the files whose rows a job may archive without asking again
     */
    record Horizon(List<ArchiveFile> pending, TableUse use) {}

    private final Server server;
    private final Archive archive;
    private final AtomicBoolean running = new AtomicBoolean();
    private final List<TableUse> uses = new CopyOnWriteArrayList<>();
    private volatile @Nullable Horizon horizon;
    private volatile @Nullable String holder;
    private volatile long trustedUntilNanos = System.nanoTime();
    private volatile long wantedNanos;
    private volatile boolean closed;

    InsertLease(Server server, Archive archive) {
        this.server = server;
        this.archive = archive;
    }

    /** Null while there is no lease. The caller must leave the horizon's use when its INSERT has ended. Never blocks. */
    @SuppressWarnings("FutureReturnValueIgnored")
    @Nullable
    Horizon enter() {
        wantedNanos = System.nanoTime();
        if (!closed && !running.get() && running.compareAndSet(false, true)) {
            Threads.start("coldgate-inserts", this::run);
        }
        Horizon now = horizon;
        return now != null && isTrusted() && now.use().enter() ? now : null;
    }

    boolean isTrusted() {
        return !closed && System.nanoTime() - trustedUntilNanos < 0;
    }

    private boolean run() {
        try {
            if (server.call(db -> !db.isReadOnly() && Inserters.canWatch(db))) {
                hold(ObjectKeys.unique());
            }
        } catch (ColdgateException e) {
            LoggerFactory.getLogger(InsertLease.class)
                    .debug("INSERTs into {} take the guard: {}", archive.name(), e.getMessage());
        } finally {
            supersede();
            trustedUntilNanos = System.nanoTime();
            Threads.sleep(Leases.DURATION);
            running.set(false);
        }
        return true;
    }

    private <T> T inserters(Function<Inserters, T> work) {
        return server.call(db -> work.apply(new Inserters(db, archive.table())));
    }

    private void hold(String name) {
        holder = name;
        inserters(rows -> rows.join(name));
        long seen = -1;
        long answered = 0;
        for (long renewed = System.nanoTime() - RENEW_EVERY.toNanos(); ; Threads.sleep(LOOK_EVERY)) {
            long start = System.nanoTime();
            long asked = inserters(rows -> rows.asked(name));
            if (closed || start - wantedNanos > IDLE_AFTER.toNanos()) {
                supersede();
            } else if (asked != seen || horizon == null) {
                look();
                seen = asked;
            }
            uses.removeIf(TableUse::ended);
            if (uses.isEmpty()) {
                inserters(rows -> rows.leave(name));
                return;
            }
            long answer = horizon != null && uses.size() == 1 ? seen : answered;
            if (answer != answered || start - renewed >= RENEW_EVERY.toNanos()) {
                if (!inserters(rows -> rows.renew(name, answer))) {
                    return;
                }
                answered = answer;
                renewed = start;
                trustedUntilNanos = start + TRUSTED_FOR.toNanos();
            }
        }
    }

    private void look() {
        // In this order, a file that is purged meanwhile is among the one or the other.
        List<ArchiveFile> pending = server.call(db -> new FileCatalog(db, archive.table()).pending());
        archive.refresh(GuardRow.ABSENT, 0);
        // An event loop must not wait for another thread to load these.
        archive.layout().columns().forEach(archive::order);
        Horizon fresh = new Horizon(pending, new TableUse());
        horizon = fresh;
        uses.forEach(TableUse::supersede);
        uses.add(fresh.use());
    }

    private void supersede() {
        horizon = null;
        uses.forEach(TableUse::supersede);
    }

    /** Spares jobs the wait for the row to expire, if no INSERT is running. */
    void close() {
        closed = true;
        supersede();
        String name = holder;
        try {
            if (name != null && running.get() && uses.stream().allMatch(TableUse::ended)) {
                inserters(rows -> rows.leave(name));
            }
        } catch (ColdgateException e) {
            LoggerFactory.getLogger(InsertLease.class)
                    .debug("a lease on {} is left to expire: {}", archive.name(), e.getMessage());
        }
    }
}
