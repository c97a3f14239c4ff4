package io.coldgate.gateway.view;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.view.AdditivePlan;
import io.coldgate.plan.view.KeyLookupPath;
import io.coldgate.plan.view.KeyScope;
import io.coldgate.plan.view.ViewPlan;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings a view up to date, a round at a time. A changed row has its keys computed again from the sources. If the view is
 * {@linkplain AdditivePlan additive}, an inserted row is added to its key instead, unless that key is {@linkplain UnsettledKeys
 * unsettled}.
 */
final class ChangeApplier {
    private final ViewPlan plan;
    private final ViewStateStore stateStore;
    private final ViewWriter writer;
    private final DbConnection db;
    private final DbConnection gateway;
    private final RecomputedRows rows;
    private final AffectedKeyFinder finder;
    private final @Nullable InsertedRows inserted;
    private final UnsettledKeys unsettled = new UnsettledKeys();

    /**
     * Whether something else is still computing keys; null once a round has begun after its end. At first it stands for the
     * term before, whose changes since the checkpoint are read again.
     */
    private @Nullable BooleanSupplier otherReader = () -> false;

    ChangeApplier(ViewConnections connections, ViewPlan plan, ViewStateStore stateStore, ViewWriter writer) {
        this.plan = plan;
        this.stateStore = stateStore;
        this.writer = writer;
        this.db = connections.direct();
        this.gateway = connections.gateway();
        this.rows = new RecomputedRows(connections, plan);
        this.finder = new AffectedKeyFinder(connections);
        AdditivePlan additive = plan.additive();
        this.inserted = additive == null ? null : new InsertedRows(connections, additive);
        if (additive != null) {
            gateway.update("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        }
    }

    /** Must be called between rounds, whenever a sweep starts. */
    void noteSweep(BooleanSupplier running) {
        otherReader = running;
    }

    /**
     * Applies everything up to a new heartbeat. Returns false if a table has been redefined.
     *
     * @param check throws to end a wait for the binlog
     */
    boolean round(ChangeFeed feed, Runnable check) {
        unsettled.beginRound(otherReader != null);
        if (otherReader != null && !otherReader.getAsBoolean()) {
            otherReader = null;
        }
        long beat = stateStore.heartbeat(db);
        // The writer orders refreshes by when they begin, which a snapshot from earlier would upset during a sweep.
        Long afterSnapshot = inserted != null && otherReader == null && !unsettled.isEmpty() ? beginSnapshot() : null;
        long changes = 0;
        long keys = 0;
        while (true) {
            ChangeBatch batch = feed.next(check);
            if (batch.redefined) {
                return false;
            }
            changes += batch.rows;
            keys += apply(batch);
            unsettled.endBatch(batch.end == null ? null : batch.end.heartbeat());
            if (batch.end != null && batch.end.heartbeat() == beat) {
                unsettled.endRound(afterSnapshot != null && endSnapshot(beat) ? afterSnapshot : null);
                stateStore.save(db, batch.end, changes, keys);
                return true;
            }
        }
    }

    /**
     * A key that gets rows in every round would never settle. So the round reads its sources in one snapshot, between two
     * heartbeats that are a few milliseconds apart. Only a key that changes between those two stays unsettled.
     *
     * @return the second heartbeat
     */
    private long beginSnapshot() {
        gateway.update("START TRANSACTION WITH CONSISTENT SNAPSHOT");
        return stateStore.extraHeartbeat(db);
    }

    /** Returns false if the snapshot has not lasted, as it would not after an error that rolls back. */
    private boolean endSnapshot(long firstHeartbeat) {
        boolean lasted = stateStore.lastHeartbeat(gateway) == firstHeartbeat;
        gateway.update("COMMIT");
        return lasted;
    }

    /** Returns how many keys it has refreshed. */
    private long apply(ChangeBatch batch) {
        boolean unmapped = batch.unmapped || batch.archives.stream().anyMatch(this::mayBeSource);
        if (inserted != null && unsettled.isEverything()) {
            batch.treatInsertsAsChanges(inserted.plan());
        }
        InsertedRows adding = batch.inserted.isEmpty() ? null : inserted;
        Map<KeyLookupPath, Set<List<String>>> keys = new HashMap<>();
        if (adding != null) {
            adding.load(batch.inserted);
            keys.put(adding.plan().route(), adding.keysIn(unsettled.doubtful()));
        }
        for (Map.Entry<KeyLookupPath, Set<List<String>>> images : batch.images.entrySet()) {
            Set<List<String>> known = keys.computeIfAbsent(images.getKey(), unused -> new HashSet<>());
            unmapped |= !withinLimits(() -> {
                Set<List<String>> found = finder.keys(images.getKey(), images.getValue());
                known.addAll(found == null ? Set.of() : found);
                return found != null;
            });
        }
        long refreshed = 0;
        for (Map.Entry<KeyLookupPath, Set<List<String>>> ofRoute : keys.entrySet()) {
            boolean done = withinLimits(() -> recompute(ofRoute.getKey().scopes(ofRoute.getValue())));
            unmapped |= !done;
            refreshed += done ? ofRoute.getValue().size() : 0;
        }
        if (adding != null) {
            adding.discard(unsettled.computed());
            refreshed += writer.add(db, rows, adding);
        }
        if (unmapped) {
            stateStore.markStale(db);
        }
        return refreshed;
    }

    private boolean recompute(List<KeyScope> scopes) {
        for (KeyScope scope : scopes) {
            unsettled.noteComputed(scope);
            writer.refresh(db, rows, scope);
        }
        return true;
    }

    /** False also if the gateway refuses a query as too large, which leaves its keys to a sweep. */
    private static boolean withinLimits(BooleanSupplier work) {
        try {
            return work.getAsBoolean();
        } catch (DatabaseException e) {
            if (e.code() != RecomputedRows.TOO_LARGE) {
                throw e;
            }
            return false;
        }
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
}
