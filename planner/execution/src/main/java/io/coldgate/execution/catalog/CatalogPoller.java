package io.coldgate.execution.catalog;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.catalog.CatalogUpgrade;
import io.coldgate.archive.catalog.ExistingCatalogTables;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.DdlCounters;
import io.coldgate.execution.poll.CatalogReader;
import io.coldgate.execution.poll.ControlConnection;
import io.coldgate.execution.poll.DictionaryCache;
import io.coldgate.execution.poll.ServerRole;
import io.coldgate.execution.poll.ServerRoleTracker;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.TableTrackers;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one poll after another on the control connection: it reads the catalog, publishes a snapshot, and then answers
 * the fences. The caller must run one poll at a time. Methods that make no query are thread-safe.
 */
final class CatalogPoller {
    private static final Logger LOG = LoggerFactory.getLogger(CatalogPoller.class);

    private static final Duration BUSY_FOR = Duration.ofSeconds(2);

    private final Shard shard;
    private final DictionaryCache dictionary;
    private final CatalogReader reader;
    private final ServerRoleTracker roles;
    private final TableTrackers trackers;
    private final LostCatalogDetector losses;
    private final CatalogSnapshotBuilder builder;
    private final FenceResponder fences;
    private final AtomicLong changes = new AtomicLong();

    private volatile @Nullable PollResult published;

    private final Set<String> lostTokens = ConcurrentHashMap.newKeySet();

    private volatile long busyUntilNanos = System.nanoTime();

    private volatile @Nullable ControlConnection control;

    private boolean uncounted;
    private volatile boolean closed;

    CatalogPoller(
            Shard shard,
            DictionaryCache dictionary,
            TableTrackers trackers,
            LostCatalogDetector losses,
            CatalogSnapshotBuilder builder,
            FenceResponder fences) {
        this.shard = shard;
        this.dictionary = dictionary;
        this.reader = new CatalogReader(shard);
        this.roles = new ServerRoleTracker(shard);
        this.trackers = trackers;
        this.losses = losses;
        this.builder = builder;
        this.fences = fences;
    }

    /** Null before the first poll. */
    @Nullable
    PollResult published() {
        return published;
    }

    /** Makes the next poll read all definitions again. */
    void reportChange() {
        changes.incrementAndGet();
    }

    /** Whether the poll began after the last {@link #reportChange}. */
    boolean sawAllChanges(PollResult poll) {
        return poll.changesSeen() == changes.get();
    }

    void controlLost(String token) {
        lostTokens.add(token);
    }

    /** Whether the connection that made the poll is known to have gone, so that fences may have passed unseen. */
    boolean hasLostControl(PollResult poll) {
        return lostTokens.contains(poll.token());
    }

    /** Whether a new fence has appeared within the last moments. */
    boolean sawFenceLately() {
        return System.nanoTime() - busyUntilNanos < 0;
    }

    /** Connects again if need be. A {@code thorough} poll is for a caller that waits to learn of DDL that has just ended. */
    CatalogSnapshot poll(boolean thorough) {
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
        PollResult last = published;
        lostTokens.removeIf(token -> last == null || !token.equals(last.token()));
        control = open;
        dictionary.invalidate();
        trackers.forgetPendingFiles();
        return pollOn(open, true);
    }

    private CatalogSnapshot pollOn(ControlConnection connection, boolean thorough) {
        DbConnection db = connection.db();
        PollResult before = published;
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
        ServerRole role = roles.follow(db, catalogs, dictionary.ids());
        if (before != null && before.role().isFenced() != role.isFenced()) {
            // No fence has waited for this gateway while its server was a replica.
            trackers.forgetPendingFiles();
        }
        List<ArchiveHandle> tables = trackers.follow(db, catalogs, dictionary, newlyFenced);
        losses.update(db, catalogs);
        CatalogSnapshot catalog =
                builder.build(db, tables, held, catalogs, role, !newlyFenced.isEmpty(), changeReported);
        published = new PollResult(
                catalog,
                start,
                changesSeen,
                connection.token(),
                counters,
                dictionary.fullyRead(),
                role,
                catalogs.epochs());
        connection.hold(fences.locks(connection.id(), open, catalog, trackers::drained));
        if (before != null && !newlyFenced.isEmpty()) {
            busyUntilNanos = System.nanoTime() + BUSY_FOR.toNanos();
        }
        return catalog;
    }

    /** Jobs of an earlier release cannot wait for this gateway, so they must be stopped before it serves. */
    void upgradeCatalogs() {
        List<ExistingCatalogTables> outdated = dictionary.catalogs().stream()
                .filter(parts -> !parts.isCurrent())
                .toList();
        if (outdated.isEmpty() || requireNonNull(published).role().readOnly()) {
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

    /** Keeps any further poll from opening a connection. */
    void stop() {
        closed = true;
    }

    boolean isStopped() {
        return closed;
    }

    /** Must not run during a poll. */
    void disconnect() {
        ControlConnection open = control;
        control = null;
        if (open != null) {
            open.close();
        }
    }
}
