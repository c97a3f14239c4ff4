package io.coldgate.gateway.view;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.function.Fleet;
import io.coldgate.execution.view.ViewConnection;
import io.coldgate.execution.view.ViewStatus;
import io.coldgate.gateway.binlog.BinlogPosition;
import io.coldgate.gateway.binlog.BinlogReader;
import io.coldgate.plan.view.KeyLookupPath;
import io.coldgate.plan.view.ViewPlan;
import io.coldgate.plan.view.ViewSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One gateway's time as the maintainer of a view. It applies the binlog's changes on the caller's thread, and runs sweeps
 * beside that. Whatever goes wrong ends it, and the next term resumes from the checkpoint.
 */
final class MaintenanceRun {
    private static final Logger LOG = LoggerFactory.getLogger(MaintenanceRun.class);

    /** Changes gather for this long at least, so that a busy key is not computed for each. */
    private static final Duration SHORTEST_ROUND = Duration.ofMillis(200);

    /** After a longer round they gather for as long as it took, up to this, which leaves the server to its clients. */
    private static final Duration LONGEST_GATHERING = Duration.ofMillis(400);

    private static final Duration LONGEST_REST = Duration.ofMillis(800);
    /** An idle round takes four queries, so a shard's quiet views share one round in this time. */
    private static final Duration QUIET_REST_PER_VIEW = Duration.ofMillis(1600);

    private static final Duration LONGEST_RETRY = Duration.ofMinutes(1);

    private final Fleet.Member shard;
    private final Server server;
    private final ViewSettings view;
    private final ViewStateStore ledger;

    private final DbConnection db;
    private final ViewPlan plan;
    private final ViewTable table;
    private final ViewWriter writer;
    private final RecomputedRows rows;
    private final AffectedKeyFinder finder;
    private final BinlogPosition start;
    private final Duration quietRest;
    private final @Nullable Long resumesAt;
    private @Nullable Thread sweeper;
    private Duration retry = Duration.ofSeconds(1);

    MaintenanceRun(
            Fleet.Member shard,
            Server server,
            ViewConnections sessions,
            ViewStateStore ledger,
            ViewSettings view,
            Collection<TableName> views) {
        this.shard = shard;
        this.server = server;
        this.view = view;
        this.ledger = ledger;
        this.quietRest = QUIET_REST_PER_VIEW.multipliedBy(views.size());

        this.db = sessions.direct();
        // Before the tables are looked at, so that a change to one is either seen or read from the binlog.
        BinlogPosition now = BinlogPosition.current(db, server.version());
        this.plan = new ViewPlan(new ViewConnection(db), server.version(), view, views);
        ViewChecks.requireNone(ViewChecks.filters(db, server, plan));
        this.table = new ViewTable(plan);
        this.writer = new ViewWriter(ledger, table, view.name(), table.prepare(db, this::startOver));
        ledger.setBuilding(db, writer.isBuilding());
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
        this.resumesAt = checkpoint == null ? null : checkpoint.beat();
        this.rows = new RecomputedRows(sessions, plan);
        this.finder = new AffectedKeyFinder(sessions);
    }

    private void startOver() {
        ledger.startOver(db, table.fingerprint());
    }

    private ViewStateStore.Saved saved(DbConnection on) {
        return ledger.read(on, shard.shard())
                .orElseThrow(() -> new ColdgateException("its row of " + ViewStateStore.TABLE + " is gone"));
    }

    /**
     * Returns if the view has to be planned again.
     *
     * @param observer hears of the state after each round
     */
    void run(Consumer<ViewStatus> observer) {
        try (writer;
                ChangeFeed feed = new ChangeFeed(server.settings(), plan, start, resumesAt)) {
            for (long began = System.nanoTime(); round(feed); began = System.nanoTime()) {
                ViewStateStore.Saved saved = saved(db);
                observer.accept(saved.status());
                sweepIfDue(saved);
                Duration worked = Duration.ofNanos(System.nanoTime() - began);
                Threads.sleep(Collections.min(
                        List.of(Collections.max(List.of(worked, SHORTEST_ROUND.minus(worked))), LONGEST_GATHERING)));
                rest(feed, saved.owesSweep());
            }
        } catch (BinlogReader.Lost e) {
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
        // Under a new term, so that the sweeper cannot put its place back.
        ViewStateStore next = new ViewStateStore(view);
        next.claim(db);
        next.startOver(db, table.fingerprint());
    }

    /** A change ends the rest at once, so a long one delays only the proof that there was none. */
    private void rest(ChangeFeed feed, boolean sweeping) {
        long began = System.nanoTime();
        while (!feed.awaitNews(LONGEST_REST)
                && !sweeping
                && feed.isQuiet()
                && System.nanoTime() - began < quietRest.toNanos()) {
            requireCurrentServer();
        }
    }

    /** Applies everything up to a new beat. False if a table has been redefined. */
    private boolean round(ChangeFeed feed) {
        long beat = ledger.beat(db);
        long changes = 0;
        long keys = 0;
        while (true) {
            ChangeBatch batch = feed.next(this::requireCurrentServer);
            if (batch.redefined) {
                return false;
            }
            changes += batch.rows;
            keys += apply(batch);
            if (batch.end != null && batch.end.beat() == beat) {
                ledger.save(db, batch.end, changes, keys);
                return !writer.isClosed();
            }
        }
    }

    /** The view's rows are read through the gateway, so they must not be written to a server that it has left. */
    private void requireCurrentServer() {
        if (!ViewMaintainer.isCurrent(shard, server)) {
            throw new ColdgateException(
                    "the server at " + server.settings().address() + " has restarted or been replaced");
        }
    }

    /** Returns how many keys it has refreshed. */
    private long apply(ChangeBatch batch) {
        boolean unmapped = batch.unmapped || batch.archives.stream().anyMatch(this::mayBeSource);
        long refreshed = 0;
        for (Map.Entry<KeyLookupPath, Set<List<String>>> images : batch.images.entrySet()) {
            try {
                Set<List<String>> keys = finder.keys(images.getKey(), images.getValue());
                unmapped |= keys == null;
                if (keys != null) {
                    images.getKey().scopes(keys).forEach(scope -> writer.refresh(db, rows, scope));
                    refreshed += keys.size();
                }
            } catch (DatabaseException e) {
                if (e.code() != RecomputedRows.TOO_LARGE) {
                    throw e;
                }
                unmapped = true;
            }
        }
        if (unmapped) {
            ledger.doubt(db);
        }
        return refreshed;
    }

    /** An archive that has ended since has no name any more. */
    private boolean mayBeSource(ChangeBatch.ArchiveId archive) {
        return !CatalogTables.anyIn(db, archive.schema())
                || db
                        .strings("SELECT name FROM " + CatalogTables.sql(archive.schema(), CatalogTables.TABLES)
                                + " WHERE table_id = " + archive.tableId())
                        .stream()
                        .allMatch(name -> plan.watch(new TableName(archive.schema(), name)) != null);
    }

    private void sweepIfDue(ViewStateStore.Saved saved) {
        boolean scheduled =
                !view.reconcileEvery().isZero() && saved.sinceSweep().compareTo(view.reconcileEvery()) >= 0;
        if (!saved.owesSweep() && scheduled) {
            ledger.ask(db);
        } else if (saved.owesSweep() && (sweeper == null || !sweeper.isAlive())) {
            sweeper = Threads.daemons("coldgate-view-sweep").newThread(this::sweepOrRest);
            sweeper.start();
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
                        ledger.sweepFailed(pooled, problem);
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
        ledger.beginSweep(direct);
        KeyRangeScan.run(own.gateway(), plan, saved(direct).sweptTo(), (scope, bound) -> {
            long differed = writer.refresh(direct, fresh, scope);
            ledger.swept(direct, bound, writer.isBuilding() ? 0 : differed);
        });
        writer.publish(direct);
        ledger.endSweep(direct);
    }
}
