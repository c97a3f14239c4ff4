package io.coldgate.execution.catalog;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.catalog.CatalogUpgrade;
import io.coldgate.archive.catalog.ExistingCatalogTables;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.concurrent.PeriodicTasks;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.DdlCounters;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.poll.CatalogReader;
import io.coldgate.execution.poll.ControlConnection;
import io.coldgate.execution.poll.DictionaryCache;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.CatalogPolling;
import io.coldgate.execution.table.SchemaChangeResolver;
import io.coldgate.execution.table.StaleCatalogException;
import io.coldgate.execution.table.TableTrackers;
import io.coldgate.jobs.Blocker;
import io.coldgate.jobs.access.Grants;
import io.coldgate.sql.error.Refusal;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a gateway's {@link CatalogSnapshot} of one run of one server up to date, and answers jobs' fences.
 *
 * <p>Fences make the {@linkplain #last last} knowledge good for routing however old it is, so statements on other tables never
 * wait here. Only a statement that uses an archived table needs it to be {@linkplain #current recent}, since DDL that bypasses
 * the gateways raises no fence.
 */
public final class CatalogCache implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogCache.class);
    private static final Duration POLL_EVERY = Duration.ofMillis(500);
    private static final Duration RECENT_FOR = Duration.ofSeconds(4);

    /** A job that has raised one fence is likely to raise another soon, and waits for each. */
    private static final Duration BUSY_POLL_EVERY = Duration.ofMillis(20);

    private static final Duration BUSY_FOR = Duration.ofSeconds(2);

    /** Failed logins can lock an account, so statements share one failure for a moment. */
    private static final Duration FAILURE_STANDS = Duration.ofMillis(200);

    /**
     * The outcome of a poll.
     *
     * @param token that of the control connection
     * @param counters as they were before anything else was read
     * @param fullyRead the last counters whose DDL the knowledge is known to show in full
     * @param epochs those of the guard rows, by table id
     */
    public record Published(
            CatalogSnapshot catalog,
            long startNanos,
            long changesSeen,
            String token,
            DdlCounters counters,
            @Nullable DdlCounters fullyRead,
            boolean readOnly,
            Map<Long, Long> epochs) {}

    /** @param settings how many reloads there had been, each of which may bring the right password */
    private record Failure(RuntimeException cause, long startNanos, long endNanos, long settings) {}

    private final Shard shard;
    private final DictionaryCache dictionary = new DictionaryCache();
    private final CatalogReader reader;
    private final TableTrackers trackers;
    private final LostCatalogDetector losses;
    private final NameVerifier nameVerifier;
    private final CatalogSnapshotBuilder builder;
    private final FenceResponder fences;
    private final PlainNameCache plainNames = new PlainNameCache();
    private final AtomicLong changes = new AtomicLong();
    private final AtomicLong reloads = new AtomicLong();
    private volatile @Nullable Published published;
    private volatile @Nullable Failure failure;
    private final Set<String> lostTokens = ConcurrentHashMap.newKeySet();
    private volatile long busyUntilNanos = System.nanoTime();
    private volatile long markedStaleNanos = System.nanoTime();
    private volatile boolean closed;
    private volatile @Nullable ControlConnection control;
    private boolean uncounted;

    /** Reads the catalog, and searches the store for archives that it lacks. */
    public CatalogCache(
            Shard shard, ArchiveCache cache, FenceResponder fences, Set<TableName> trusted, Set<TableName> configured) {
        this.fences = fences;
        this.shard = shard;
        this.nameVerifier = new NameVerifier(shard.server(), this);
        this.reader = new CatalogReader(shard);
        this.losses = new LostCatalogDetector(shard, configured, this::refresh);
        this.trackers = new TableTrackers(shard, cache, new Polling());
        this.builder = new CatalogSnapshotBuilder(
                dictionary,
                losses,
                this::awaitRelease,
                shard.server().call(db -> db.number("SELECT @@lower_case_table_names")) != 0);
        builder.configure(configured, trusted);
        List<Blocker> missing = shard.server().call(db -> Grants.missing(db, null));
        if (!missing.isEmpty()) {
            throw new ConfigurationException(missing.get(0).toString());
        }
        shard.server().keepOneConnection();
        try {
            refresh();
            upgradeCatalogs();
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

    /** Jobs of an earlier release cannot wait for this gateway, so they must be stopped before it serves. */
    private void upgradeCatalogs() {
        List<ExistingCatalogTables> outdated = dictionary.catalogs().stream()
                .filter(parts -> !parts.isCurrent())
                .toList();
        if (outdated.isEmpty() || isReadOnly()) {
            return;
        }
        try (DbConnection db = shard.server().connect()) {
            db.update("SET lock_wait_timeout = 2");
            for (ExistingCatalogTables parts : outdated) {
                try {
                    CatalogUpgrade.run(db, parts.schema());
                } catch (ColdgateException e) {
                    LOG.warn("shard {}: {}", shard.name(), e.getMessage());
                }
            }
        }
    }

    public Published published() {
        return requireNonNull(published);
    }

    /** The newest there is. Never blocks. */
    public CatalogSnapshot last() {
        return published().catalog();
    }

    /** Null if it must be read again before an archived table is used. Never blocks. */
    public @Nullable CatalogSnapshot current() {
        Published now = published();
        return isRecent(now) && now.changesSeen() == changes.get() && now.startNanos() - markedStaleNanos > 0
                ? now.catalog()
                : null;
    }

    private boolean isRecent(Published now) {
        return System.nanoTime() - now.startNanos() < RECENT_FOR.toNanos() && !lostTokens.contains(now.token());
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

    /** Whether the server was read-only at the last poll. Never blocks. */
    public boolean isReadOnly() {
        return published().readOnly();
    }

    /** Blocks, and throws if the catalog cannot be read. */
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
        changes.incrementAndGet();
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
        lostTokens.add(token);
    }

    public PlainNameCache plainNames() {
        return plainNames;
    }

    public NameVerifier nameVerifier() {
        return nameVerifier;
    }

    /** The knowledge that would follow from another catalog. */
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
            Published now = published;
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
                : now - busyUntilNanos < 0
                        ? BUSY_POLL_EVERY.plusNanos(Math.min(now - start, POLL_EVERY.toNanos()))
                        : POLL_EVERY;
        if (!closed) {
            PeriodicTasks.after(pause, this::keepPolling);
        }
    }

    /** @param thorough whether someone is waiting to learn of DDL that has just ended */
    private CatalogSnapshot poll(boolean thorough) {
        long start = System.nanoTime();
        long settings = reloads.get();
        try {
            CatalogSnapshot catalog = pollReconnecting(thorough);
            if (failure != null) {
                LOG.info("shard {}: the catalog can be read again", shard.name());
            }
            failure = null;
            return catalog;
        } catch (RuntimeException e) {
            if (failure == null && published != null && !closed) {
                LOG.warn(
                        "shard {}: statements on archived tables will fail until the catalog can be read: {}",
                        shard.name(),
                        e.getMessage());
            }
            failure = new Failure(e, start, System.nanoTime(), settings);
            throw e;
        }
    }

    private CatalogSnapshot pollReconnecting(boolean thorough) {
        ControlConnection open = control;
        if (open != null) {
            try {
                return pollOn(open, thorough);
            } catch (DatabaseException e) {
                if (e.contended()) {
                    throw e;
                }
                controlLost(open.token());
                control = null;
                open.close();
            }
        }
        if (closed) {
            throw new ColdgateException("the gateway has left this server; connect again");
        }
        open = new ControlConnection(shard.server());
        Published last = published;
        lostTokens.removeIf(token -> last == null || !token.equals(last.token()));
        control = open;
        dictionary.invalidate();
        trackers.forgetPendingFiles();
        return pollOn(open, true);
    }

    private CatalogSnapshot pollOn(ControlConnection connection, boolean thorough) {
        DbConnection db = connection.db();
        Published before = published;
        long start = System.nanoTime();
        long changesSeen = changes.get();
        boolean changeReported = before == null || before.changesSeen() != changesSeen;
        if (changeReported) {
            dictionary.invalidate();
        }
        DdlCounters counters = dictionary.poll(db, uncounted);
        boolean tablesRead = dictionary.readTables(db, thorough || changeReported);
        if (tablesRead) {
            trackers.replacedCatalogs(dictionary.ids()).forEach(reader::forget);
        }
        CatalogReader.Catalogs catalogs = reader.read(db, dictionary.catalogs(), thorough || tablesRead);
        uncounted = catalogs.sharesStorage();
        Map<Long, Set<Long>> open = catalogs.fences();
        Set<Long> newlyFenced = new HashSet<>();
        open.entrySet().stream()
                .filter(fence -> !fences.knows(fence.getKey()))
                .forEach(fence -> newlyFenced.addAll(fence.getValue()));
        Set<BlockedName> held = catalogs.held();
        if (before != null && !held.containsAll(before.catalog().lost().held())) {
            // The statement that held them may have begun and ended since the counters were read.
            dictionary.invalidate();
        }
        List<ArchiveHandle> tables = trackers.follow(db, catalogs, dictionary, newlyFenced);
        losses.update(db, catalogs);
        CatalogSnapshot catalog = builder.build(db, tables, held, catalogs, !newlyFenced.isEmpty(), changeReported);
        published = new Published(
                catalog,
                start,
                changesSeen,
                connection.token(),
                counters,
                dictionary.fullyRead(),
                catalogs.readOnly(),
                catalogs.epochs());
        connection.hold(fences.locks(connection.id(), open, catalog, trackers::drained));
        if (before != null && !newlyFenced.isEmpty()) {
            busyUntilNanos = System.nanoTime() + BUSY_FOR.toNanos();
        }
        return catalog;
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
        closed = true;
        trackers.close();
        // A poll may be waiting for a server that has gone silent.
        PeriodicTasks.run(() -> {
            synchronized (this) {
                ControlConnection open = control;
                control = null;
                if (open != null) {
                    open.close();
                }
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
        public boolean isReadOnly() {
            return CatalogCache.this.isReadOnly();
        }

        @Override
        public boolean isPlainName(TableName name) {
            return plainNames.contains(name);
        }
    }
}
