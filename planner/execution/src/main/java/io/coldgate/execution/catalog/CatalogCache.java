package io.coldgate.execution.catalog;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.poll.DictionaryCache;
import io.coldgate.execution.poll.ServerRole;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.CatalogPolling;
import io.coldgate.execution.table.SchemaChangeResolver;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.execution.table.TableTrackers;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.access.Grants;
import io.coldgate.sql.error.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the {@link CatalogSnapshot} of one run of one server up to date, by deciding when to poll.
 *
 * <p>Thanks to fences, the {@linkplain #last last} snapshot is good for routing however old it is, so statements on
 * other tables never wait here. Only a statement that uses an archived table needs a {@linkplain #current recent} one,
 * because DDL that bypasses the gateways raises no fence.
 */
public final class CatalogCache implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogCache.class);
    private static final Duration POLL_EVERY = Duration.ofMillis(500);
    private static final Duration RECENT_FOR = Duration.ofSeconds(4);

    /** A job that has raised one fence is likely to raise another soon, and waits for each. */
    private static final Duration BUSY_POLL_EVERY = Duration.ofMillis(20);

    /** Failed logins can lock an account, so statements share one failure for a moment. */
    private static final Duration FAILURE_STANDS = Duration.ofMillis(200);

    /** @param settings how many reloads there had been, each of which may bring the right password */
    private record Failure(RuntimeException cause, long startNanos, long endNanos, long settings) {}

    private final Shard shard;
    private final TableTrackers trackers;
    private final LostCatalogDetector losses;
    private final NameVerifier nameVerifier;
    private final CatalogSnapshotBuilder builder;
    private final CatalogPoller poller;
    private final PlainNameCache plainNames = new PlainNameCache();
    private final AtomicLong reloads = new AtomicLong();
    private volatile @Nullable Failure failure;
    private volatile long markedStaleNanos = System.nanoTime();

    /** Reads the catalog, and searches the store for archives that it lacks. */
    public CatalogCache(
            Shard shard, ArchiveCache cache, FenceResponder fences, Set<TableName> trusted, Set<TableName> configured) {

        this.shard = shard;
        this.nameVerifier = new NameVerifier(shard.server(), this);

        this.losses = new LostCatalogDetector(shard, configured, this::refresh);
        this.trackers = new TableTrackers(shard, cache, new Polling());
        DictionaryCache dictionary = new DictionaryCache();
        this.builder = new CatalogSnapshotBuilder(
                dictionary,
                losses,
                this::awaitRelease,
                this::requireUnpurged,
                shard.server().call(db -> db.number("SELECT @@lower_case_table_names")) != 0);
        this.poller = new CatalogPoller(shard, dictionary, trackers, losses, builder, fences);
        builder.configure(configured, trusted);
        List<Blocker> missing = shard.server().call(db -> Grants.missing(db, null));
        if (!missing.isEmpty()) {
            throw new ConfigurationException(missing.get(0).toString());
        }
        shard.server().keepOneConnection();
        try {
            refresh();
            poller.upgradeCatalogs();
            refreshNames();
            losses.awaitStoreSearch();
            refresh();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
        trackers.start();
        PeriodicTasks.after(POLL_EVERY, this::keepPolling);
    }

    public PollResult published() {
        return requireNonNull(poller.published());
    }

    /** The newest snapshot, however old. Never blocks. */
    public CatalogSnapshot last() {
        return published().catalog();
    }

    /** The newest snapshot, or null if that is too old for a statement on an archived table. Never blocks. */
    public @Nullable CatalogSnapshot current() {
        PollResult now = published();
        return isRecent(now) && poller.sawAllChanges(now) && now.startNanos() - markedStaleNanos > 0
                ? now.catalog()
                : null;
    }

    private boolean isRecent(PollResult now) {
        return System.nanoTime() - now.startNanos() < RECENT_FOR.toNanos() && !poller.hasLostControl(now);
    }

    /** Whether the catalog could be read a moment ago. Never blocks. */
    public boolean reachable() {
        return failure == null && isRecent(published());
    }

    /** Whether the server is up, even if it turns Coldgate's own account away. Never blocks. */
    public boolean serverAnswers() {
        Failure last = failure;
        return last == null
                ? System.nanoTime() - published().startNanos() < RECENT_FOR.toNanos()
                : last.cause() instanceof DatabaseException refused && refused.code() != 0;
    }

    /** Whether the server may be a replica, writable or not, whose sessions jobs do not wait for. Never blocks. */
    public boolean mayBeReplica() {
        return !role().isFenced();
    }

    /** As of the last poll. Never blocks. */
    public ServerRole role() {
        return published().role();
    }

    /** A recent snapshot, polling if need be. Throws if the catalog cannot be read. */
    public CatalogSnapshot require() {
        CatalogSnapshot known = current();
        return known != null ? known : refresh();
    }

    /** The tables that are refused because their catalog is lost or damaged, with the reason. Never blocks. */
    public Map<TableName, String> lost() {
        return losses.current().stream()
                .collect(Collectors.toMap(LostCatalogDetector.Loss::table, LostCatalogDetector.Loss::problem));
    }

    /** The archived tables whose reads or writes are refused after a direct change, with the remedy. Takes up to two seconds. */
    public Map<TableName, String> refusals() {
        return trackers.refusals();
    }

    /** Whether one of the {@link #refusals} can still be read. Never blocks. */
    public boolean refusesOnlyWrites(TableName table) {
        return trackers.refusesOnlyWrites(table);
    }

    /** Says that a definition has changed, which the next statement on an archived table must find. Never blocks. */
    public void objectsChanged() {
        poller.reportChange();
    }

    /** Says that DDL may have run, so the next statement on an archived table must wait for a poll. Never blocks. */
    public void markStale() {
        markedStaleNanos = System.nanoTime();
    }

    /** Takes a configuration that was read again, which may also have brought a new password. */
    public void reconfigure(Set<TableName> tables, Set<TableName> acknowledged) {
        reloads.incrementAndGet();
        if (builder.configure(tables, acknowledged)) {
            objectsChanged();
        }
    }

    /** A session has not found the control connection that held this token. Fences may have passed since it was lost. */
    public void controlLost(String token) {
        poller.controlLost(token);
    }

    public PlainNameCache plainNames() {
        return plainNames;
    }

    public NameVerifier nameVerifier() {
        return nameVerifier;
    }

    /** The snapshot that there would be if the catalog held these tables. */
    public synchronized CatalogSnapshot simulate(List<ArchiveHandle> tables) {
        if (builder.startSimulating()) {
            objectsChanged();
            refresh();
        }
        return builder.simulate(tables);
    }

    /** As {@link #refresh}, and also looks at each table that may have been renamed or replaced directly on the server. */
    CatalogSnapshot refreshNames() {
        objectsChanged();
        refresh();
        return trackers.lookAtUrgent() ? refresh() : last();
    }

    /** Returns what a poll that began after this call has found. Callers who wait together share one. */
    public CatalogSnapshot refresh() {
        EventLoopBudget.requireTime();
        long wanted = System.nanoTime();
        synchronized (this) {
            PollResult now = poller.published();
            Failure last = failure;
            if (last != null
                    && last.settings() == reloads.get()
                    && (last.startNanos() - wanted > 0 || wanted - last.endNanos() < FAILURE_STANDS.toNanos())) {
                throw last.cause();
            }
            return now != null && now.startNanos() - wanted > 0 && isRecent(now) ? now.catalog() : poll(true);
        }
    }

    private void keepPolling() {
        long start = System.nanoTime();
        try {
            synchronized (this) {
                poll(false);
            }
        } catch (ColdgateException e) {
            LOG.debug("shard {}: a poll failed: {}", shard.name(), e.getMessage());
        } catch (RuntimeException e) {
            LOG.error("internal error in a poll of the catalog", StackTraces.withoutMessages(e));
        }
        long now = System.nanoTime();
        Duration pause = failure != null
                ? POLL_EVERY.multipliedBy(2)
                : poller.sawFenceLately()
                        ? BUSY_POLL_EVERY.plusNanos(Math.min(now - start, POLL_EVERY.toNanos()))
                        : POLL_EVERY;
        if (!poller.isStopped()) {
            PeriodicTasks.after(pause, this::keepPolling);
        }
    }

    /** @param thorough whether someone is waiting to learn of DDL that has just ended */
    private CatalogSnapshot poll(boolean thorough) {
        long start = System.nanoTime();
        long settings = reloads.get();
        try {
            CatalogSnapshot catalog = poller.poll(thorough);
            if (failure != null) {
                LOG.info("shard {}: the catalog can be read again", shard.name());
            }
            failure = null;
            return catalog;
        } catch (RuntimeException e) {
            if (failure == null && poller.published() != null && !poller.isStopped()) {
                LOG.warn(
                        "shard {}: statements on archived tables will fail until the catalog can be read: {}",
                        shard.name(),
                        e.getMessage());
            }
            failure = new Failure(e, start, System.nanoTime(), settings);
            throw e;
        }
    }

    private void requireUnpurged(TableName table) {
        if (refresh().archived(table) != null) {
            throw new StaleCatalogException(table);
        }
    }

    private RuntimeException awaitRelease(BlockedName name) {
        for (long start = System.nanoTime(); refresh().lost().held().contains(name); Threads.sleep(BUSY_POLL_EVERY)) {
            if (System.nanoTime() - start > SchemaChangeResolver.CHANGE_WAIT.toNanos()) {
                return Refusal.FAILURE.of(
                        name.name() + " is being changed by another statement; try again when that has ended");
            }
        }
        return new StaleCatalogException(name.name());
    }

    @Override
    public void close() {
        poller.stop();
        trackers.close();
        // A poll may be waiting for a server that has gone silent.
        PeriodicTasks.run(() -> {
            synchronized (this) {
                poller.disconnect();
            }
        });
    }

    private final class Polling implements CatalogPolling {
        @Override
        public boolean isCurrent() {
            return current() != null;
        }

        @Override
        public void requireCurrent() {
            require();
        }

        @Override
        public void pollNow() {
            refresh();
        }

        @Override
        public boolean reachable() {
            return CatalogCache.this.reachable();
        }

        @Override
        public ServerRole role() {
            return CatalogCache.this.role();
        }

        @Override
        public boolean isPlainName(TableName name) {
            return plainNames.contains(name);
        }
    }
}
