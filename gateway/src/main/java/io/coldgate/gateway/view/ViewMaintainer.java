package io.coldgate.gateway.view;

import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.function.ShardServer;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.gateway.binlog.BinlogRequirements;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Maintains one view on one shard whenever no other gateway does, and otherwise watches its state. */
final class ViewMaintainer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ViewMaintainer.class);
    private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);
    private static final Duration KEEP_ALIVE = Duration.ofSeconds(10);

    /** A look at a view that another gateway maintains takes five queries, so a shard's views share one in this time. */
    private static final Duration STANDBY_REST_PER_VIEW = Duration.ofMillis(1500);

    private record Observation(ViewStatus status, long nanos) {}

    private final Fleet.Member shard;
    private final ViewSettings view;
    private final List<TableName> views;
    private final Thread thread = Threads.daemons("coldgate-view").newThread(this::run);
    private volatile Observation last;
    private volatile @Nullable String problem;
    private volatile boolean closed;
    private Duration pause = FIRST_PAUSE;

    ViewMaintainer(Fleet.Member shard, ViewSettings view, List<TableName> views) {
        this.shard = shard;
        this.view = view;
        this.views = views;
        this.last = new Observation(ViewStatus.unknown(shard.shard(), view.name(), null), 0);
    }

    void start() {
        thread.start();
    }

    Fleet.Member shard() {
        return shard;
    }

    ViewSettings view() {
        return view;
    }

    /** As last read, with the time since added to the lag. Never blocks. */
    ViewStatus status() {
        Observation seen = last;
        return seen.status().later(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - seen.nanos()), problem);
    }

    /** As a server has it now. */
    ViewStatus read(DbConnection db) {
        return new ViewStateStore(view)
                .read(db, shard.shard())
                .map(ViewStateStore.Saved::status)
                .orElse(ViewStatus.unknown(shard.shard(), view.name(), problem));
    }

    private void observe(ViewStatus status) {
        last = new Observation(status, System.nanoTime());
    }

    private void run() {
        while (!closed) {
            try {
                try {
                    standBy(shard.reach().readContext().shard().server());
                } catch (RuntimeException e) {
                    if (!closed && !describe(e).equals(problem)) {
                        problem = report(shard, view, e);
                    }
                    Threads.sleep(pause);
                    pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
                }
            } catch (ColdgateException interrupted) {
                return;
            }
        }
    }

    private static String describe(RuntimeException failure) {
        return failure instanceof ColdgateException
                ? String.valueOf(failure.getMessage())
                : "internal error: " + failure;
    }

    /** Logs a failure, and returns the words for {@code coldgate.views}. */
    static String report(Fleet.Member shard, ViewSettings view, RuntimeException failure) {
        LOG.atWarn()
                .setCause(failure instanceof ColdgateException ? null : failure)
                .log(
                        "view {} on shard {} is failing, and will be tried again: {}",
                        view.name(),
                        shard.shard(),
                        describe(failure));
        return describe(failure);
    }

    /** After a restart or a failover the gateway has a new {@link Server}, though the old one may still answer. */
    static boolean isCurrent(Fleet.Member shard, Server server) {
        ShardServer engine = shard.started();
        return engine != null && engine.readContext().shard().server().equals(server);
    }

    private void standBy(Server server) {
        try (DbConnection lock = server.connect()) {
            while (!closed && isCurrent(shard, server)) {
                ViewStateStore stateStore = new ViewStateStore(view);
                stateStore.read(lock, shard.shard()).ifPresent(saved -> observe(saved.status()));
                if (!lock.isReadOnly() && TableLock.tryTake(lock, stateStore.lockName(), 1)) {
                    maintain(server, lock, stateStore);
                    return;
                }
                problem = null;
                Threads.sleep(STANDBY_REST_PER_VIEW.multipliedBy(views.size()));
            }
        }
    }

    private void maintain(Server server, DbConnection lock, ViewStateStore stateStore) {
        // The server takes the lock back from a gateway that has vanished without closing its connections.
        lock.update("SET wait_timeout = " + KEEP_ALIVE.multipliedBy(3).toSeconds());
        ViewChecks.requireNone(ViewChecks.grants(lock, server, view));
        stateStore.beginTerm(lock);
        try (PeriodicTasks.Routine alive = new PeriodicTasks.Routine(KEEP_ALIVE, () -> showLife(lock, stateStore))) {
            alive.start();
            ViewChecks.requireNone(BinlogRequirements.settings(lock));
            try (ViewConnections connections = ViewConnections.open(shard, server, view)) {
                new MaintenanceRun(shard, server, connections, stateStore, view, views).run(status -> {
                    observe(status);
                    problem = null;
                    pause = FIRST_PAUSE;
                });
            }
        } catch (RuntimeException e) {
            try {
                stateStore.endTerm(lock, closed ? null : describe(e));
            } catch (DatabaseException lost) {
                e.addSuppressed(lost);
            }
            throw e;
        }
    }

    private static void showLife(DbConnection lock, ViewStateStore stateStore) {
        try {
            stateStore.stillHere(lock);
        } catch (ColdgateException e) {
            LOG.debug("the term's next write fails too, if another has begun", e);
        }
    }

    /** Does not wait; {@link #awaitEnd} does. */
    @Override
    public void close() {
        closed = true;
        thread.interrupt();
    }

    void awaitEnd(long deadlineNanos) {
        try {
            TimeUnit.NANOSECONDS.timedJoin(thread, deadlineNanos - System.nanoTime());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
