package io.coldgate.gateway.view;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.gateway.binlog.BinlogPosition;
import io.coldgate.gateway.binlog.BinlogReader;
import io.coldgate.plan.view.ViewPlan;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One term of a gateway as the maintainer of a view. It applies the binlog's changes on the caller's thread, and runs
 * sweeps on another. Any failure ends the term, and the next one resumes from the checkpoint.
 */
final class MaintenanceRun {
    private static final Logger LOG = LoggerFactory.getLogger(MaintenanceRun.class);

    /**
     * The least time for which changes are collected, so that a key that changes often is recomputed once for many
     * changes.
     */
    private static final Duration SHORTEST_ROUND = Duration.ofMillis(200);

    /**
     * After a slow round, changes are collected for as long as that round took, up to this limit. The pause leaves
     * the server time for its clients.
     */
    private static final Duration LONGEST_GATHERING = Duration.ofMillis(400);

    private static final Duration LONGEST_REST = Duration.ofMillis(800);
    /**
     * How long a view with no changes rests, for each view of the shard: with three views, each rests three times
     * this. A round costs four queries even when idle, and this keeps their total rate constant.
     */
    private static final Duration QUIET_REST_PER_VIEW = Duration.ofMillis(1600);

    private static final Duration LONGEST_RETRY = Duration.ofMinutes(1);

    private final Fleet.Member shard;
    private final Server server;
    private final ViewSettings view;
    private final ViewStateStore stateStore;

    private final DbConnection db;
    private final ViewPlan plan;
    private final ViewTable table;
    private final ViewWriter writer;
    private final ChangeApplier applier;
    private final BinlogPosition start;
    private final Duration quietRest;
    private final @Nullable Long resumesAt;
    private @Nullable Thread sweeper;
    private Duration retry = Duration.ofSeconds(1);

    MaintenanceRun(
            Fleet.Member shard,
            Server server,
            ViewConnections connections,
            ViewStateStore stateStore,
            ViewSettings view,
            Collection<TableName> views) {
        this.shard = shard;
        this.server = server;
        this.view = view;
        this.stateStore = stateStore;
        this.quietRest = QUIET_REST_PER_VIEW.multipliedBy(views.size());

        this.db = connections.direct();
        // The position is read before the tables' definitions, so that a change to one is either seen now or read from
        // the binlog.
        BinlogPosition now = BinlogPosition.current(db, server.version());
        this.plan = new ViewPlan(new ViewConnection(db), server.version(), view, views);
        ViewChecks.requireNone(ViewChecks.filters(db, server, plan));
        this.table = new ViewTable(plan);
        this.writer = new ViewWriter(stateStore, table, view.name(), table.prepare(db, this::startOver));
        stateStore.setBuilding(db, writer.isBuilding());
        ViewStateStore.Saved saved = saved(db);
        ViewStateStore.Checkpoint checkpoint = saved.checkpoint();
        if (checkpoint == null
                || checkpoint.position().mariaDb() != now.mariaDb()
                || !saved.fingerprint().equals(table.fingerprint())
                || (writer.isBuilding() && !saved.owesSweep())) {
            startOver();
            checkpoint = null;
        }
        this.start = checkpoint == null ? now : checkpoint.position();
        this.resumesAt = checkpoint == null ? null : checkpoint.heartbeat();
        this.applier = new ChangeApplier(connections, plan, stateStore, writer);
    }

    private void startOver() {
        stateStore.startOver(db, table.fingerprint());
    }

    private ViewStateStore.Saved saved(DbConnection on) {
        return stateStore
                .read(on, shard.shard())
                .orElseThrow(() -> new ColdgateException("its row of " + ViewStateStore.TABLE + " is gone"));
    }

    /**
     * Returns if the view has to be planned again.
     *
     * @param observer is given the view's state after each round
     */
    void run(Consumer<ViewStatus> observer) {
        try (writer;
                ChangeFeed feed = new ChangeFeed(server, plan, start, resumesAt)) {
            for (long began = System.nanoTime(); round(feed); began = System.nanoTime()) {
                ViewStateStore.Saved saved = saved(db);
                observer.accept(saved.status());
                sweepIfDue(saved);
                Duration worked = Duration.ofNanos(System.nanoTime() - began);
                Threads.sleep(Collections.min(
                        List.of(Collections.max(List.of(worked, SHORTEST_ROUND.minus(worked))), LONGEST_GATHERING)));
                rest(feed, saved.owesSweep());
            }
        } catch (BinlogReader.PositionLost e) {
            if (saved(db).checkpoint() == null) {
                throw e;
            }
            LOG.warn(
                    "view {} on shard {} will be reconciled: {}; RDS and Aurora keep the binlog only for their `binlog retention hours`",
                    view.name(),
                    shard.shard(),
                    e.getMessage());
        } finally {
            if (sweeper != null) {
                sweeper.interrupt();
            }
        }
        // This starts a new term, so that a sweep that is still running cannot write its progress back.
        ViewStateStore next = new ViewStateStore(view);
        next.beginTerm(db);
        next.startOver(db, table.fingerprint());
    }

    /**
     * Pauses between rounds. A change ends the pause at once, so a long one delays only the proof that nothing changed.
     */
    private void rest(ChangeFeed feed, boolean sweeping) {
        long began = System.nanoTime();
        while (!feed.awaitChanges(LONGEST_REST)
                && !sweeping
                && feed.isQuiet()
                && System.nanoTime() - began < quietRest.toNanos()) {
            requireCurrentServer();
        }
    }

    /** Returns false if the view has to be planned again. */
    private boolean round(ChangeFeed feed) {
        return applier.round(feed, this::requireCurrentServer) && !writer.isClosed();
    }

    /** The view's rows are read through the gateway, so they must not be written to a server that it has left. */
    private void requireCurrentServer() {
        if (!ViewMaintainer.isCurrent(shard, server)) {
            throw new ColdgateException(
                    "the server at " + server.settings().address() + " has restarted or been replaced");
        }
    }

    private void sweepIfDue(ViewStateStore.Saved saved) {
        boolean scheduled =
                !view.reconcileEvery().isZero() && saved.sinceSweep().compareTo(view.reconcileEvery()) >= 0;
        if (!saved.owesSweep() && scheduled) {
            stateStore.requestSweep(db);
        } else if (saved.owesSweep() && (sweeper == null || !sweeper.isAlive())) {
            sweeper = Threads.daemons("coldgate-view-sweep").newThread(this::sweepOrRest);
            sweeper.start();
            applier.noteSweep(sweeper::isAlive);
        }
    }

    private void sweepOrRest() {
        try (ViewConnections own = ViewConnections.open(shard, server, view)) {
            sweep(own);
            retry = Duration.ofSeconds(1);
        } catch (RuntimeException e) {
            try {
                if (!writer.isClosed()) {
                    String problem = ViewMaintainer.report(shard, view, e);
                    server.call(pooled -> {
                        stateStore.sweepFailed(pooled, problem);
                        return true;
                    });
                    Threads.sleep(retry);
                    retry = Collections.min(List.of(retry.multipliedBy(2), LONGEST_RETRY));
                }
            } catch (ColdgateException ending) {
                LOG.debug("the term is ending, and reports why", ending);
            }
        }
    }

    private void sweep(ViewConnections own) {
        DbConnection direct = own.direct();
        RecomputedRows fresh = new RecomputedRows(own, plan);
        if (!saved(direct).owesSweep()) {
            return;
        }
        stateStore.beginSweep(direct);
        KeyRangeScan.run(own.gateway(), plan, saved(direct).sweptTo(), (scope, bound) -> {
            long differed = writer.refresh(direct, fresh, scope);
            stateStore.swept(direct, bound, writer.isBuilding() ? 0 : differed);
        });
        writer.publish(direct);
        stateStore.endSweep(direct);
    }
}
