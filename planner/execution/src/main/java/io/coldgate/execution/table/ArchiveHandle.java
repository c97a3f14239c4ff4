package io.coldgate.execution.table;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.ArchiveState;
import io.coldgate.archive.catalog.ArchiveView;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogPoll;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.FileFinder;
import io.coldgate.archive.catalog.FileTree;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.keyindex.KeyIndex;
import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.sql.error.Refusal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * An archived table on a running gateway. It outlives catalog snapshots, so that its file list and tombstones stay
 * cached.
 */
public final class ArchiveHandle implements ArchivedTableInfo {
    /** With more files than this in range, a match is too likely for their probing to pay. */
    private static final int MAX_PROBED_FILES = 24;

    /** The files whose rows a job may archive without raising another fence. */
    private record Pending(long version, List<ArchiveFile> files) {}

    private final Shard shard;
    private final ArchiveCache cache;
    private final KeyIndex keys;
    private final SchemaDriftCheck driftCheck;
    private final AtomicLong pendingVersion = new AtomicLong();
    private final @Nullable SimulatedPurge simulatedPurge;
    private final Consumer<Filter> onScan;
    private volatile ArchivedTable table;
    private volatile ArchiveState state = ArchiveState.EMPTY;
    private volatile @Nullable Pending pending;
    private volatile @Nullable FileBounds bounds;
    private volatile long filesChangedBy;
    private volatile CatalogPoll.@Nullable Table polled;
    private volatile boolean keysChanged = true;
    private volatile boolean used;
    private volatile boolean viewed;

    ArchiveHandle(Shard shard, ArchivedTable table, SchemaDriftCheck driftCheck, ArchiveCache cache) {
        this.shard = shard;
        this.table = table;
        this.driftCheck = driftCheck;
        this.cache = cache;
        this.keys = new KeyIndex(shard.server(), cache);
        this.simulatedPurge = null;
        this.onScan = filter -> {};
    }

    /** A read-only handle for the table as if it were purged. */
    public ArchiveHandle(ArchiveHandle real, SimulatedPurge simulatedPurge, Consumer<Filter> onScan) {
        this.shard = real.shard;
        this.table = real.table.asAnnounced();
        this.driftCheck = real.driftCheck;
        this.cache = real.cache;
        this.keys = real.keys;
        this.simulatedPurge = simulatedPurge;
        this.onScan = onScan;
        this.state = simulatedPurge.state();
    }

    public boolean isSimulated() {
        return simulatedPurge != null;
    }

    /** What a query for hot rows adds to its WHERE, so as to pass over those that a rehearsal takes for purged. */
    public String andStillHot(@Nullable ZoneOffset zone) {
        return simulatedPurge == null ? "" : " AND (" + simulatedPurge.moved().apply(zone) + ") IS NOT TRUE";
    }

    /**
     * The guard row to use, given the one that a session has read. Throws if that shows this handle to be out of date.
     */
    public GuardRow guardFor(GuardRow read) {
        if (read.layoutVersion() > table.layoutVersion()
                || (simulatedPurge != null && (read.purging() || read.purgedTo() > 0))) {
            throw new StaleCatalogException(name());
        }
        return simulatedPurge == null ? read : simulatedPurge.state().guard();
    }

    void update(ArchivedTable fromCatalog) {
        table = fromCatalog;
    }

    public ArchivedTable table() {
        return table;
    }

    @Override
    public TableLayout layout() {
        return table.layout();
    }

    @Override
    public TableName name() {
        return table.name();
    }

    @Override
    public @Nullable ValueOrder order(Column column) {
        return shard.orders().of(column.type());
    }

    @Override
    public LiveTable requireUnchanged() {
        markUsed();
        LiveTable live = driftCheck.requireNoDrift();
        if (isOtherName()) {
            throw new StaleCatalogException(name());
        }
        return live;
    }

    /** Throws if AUTO_INCREMENT could hand out an archived row's id, as after a restart of some servers. */
    public void requireFreshIds() {
        requireFreshIds(requireUnchanged());
    }

    public void requireFreshIds(LiveTable live) {
        driftCheck.requireFreshIds(live);
    }

    /** Throws if rows must not be thawed on this server. May block. */
    public void requireThawable() {
        driftCheck.requireThawable();
    }

    /** As {@link #requireUnchanged}, but null where that could block or throw. Adds the use that the caller must leave. */
    public @Nullable LiveTable enterIfSteady(List<LayoutRefCount> entered) {
        markUsed();
        return isOtherName() ? null : driftCheck.enterIfSteady(entered);
    }

    /**
     * Whether this handle is for a name that the table may have been renamed to. That name is refused until it is
     * known.
     */
    private boolean isOtherName() {
        return !name().equals(driftCheck.table().name());
    }

    private void markUsed() {
        if (!used) {
            used = true;
        }
    }

    /** Whether a statement has read archived rows since the last call, as one must before it deletes any. */
    boolean takeViewed() {
        boolean was = viewed;
        viewed = false;
        return was;
    }

    /** Whether a statement has used the table since the last call. */
    public boolean takeUsed() {
        boolean was = used;
        used = false;
        return was;
    }

    /**
     * Whether a row that matches may be archived, or can be before the next fence. The answer holds
     * for as long as {@link #pendingVersion} is what it was before this call.
     *
     * @param sinceEpoch the oldest that the statement's snapshot can have, in which files that are now retired still count
     */
    public boolean mayHold(Filter filter, long sinceEpoch, ArchiveScanner scanner, ScanStats stats) {
        FileBounds overall = overallBounds();
        if (!overall.serve(sinceEpoch) || filter.equals(Filter.all())) {
            return true;
        }
        if (!filter.mayMatch(overall)) {
            return false;
        }
        ArchiveState known = overall.state();
        List<ArchiveFile> files = new ArrayList<>(
                known.filesSince(Math.min(sinceEpoch, known.guard().epoch()), this::byKey)
                        .find(filter)
                        .files());
        files.addAll(
                byKey(FileFinder.among(overall.pending()).find(filter), filter).files());
        return files.size() > MAX_PROBED_FILES || scanner.mayHold(table, files, filter, stats);
    }

    /** The ranges of the rows that {@link #mayHold} takes into account, or null if they are not known. */
    public Filter.@Nullable Ranges rangesSince(long epoch) {
        FileBounds overall = overallBounds();
        return overall.serve(epoch) ? overall : null;
    }

    private FileBounds overallBounds() {
        List<ArchiveFile> waiting = pendingFiles();
        ArchiveState known = knownState();
        FileBounds overall = bounds;
        if (overall == null || !overall.areOf(known, waiting)) {
            overall = new FileBounds(known, waiting);
            bounds = overall;
        }
        return overall;
    }

    /** The cached files, which a snapshot's guard row may show to be out of date. */
    public ArchiveState knownState() {
        ArchiveState known = state;
        return known.guard().equals(GuardRow.ABSENT) ? refresh(GuardRow.ABSENT, 0) : known;
    }

    /**
     * The files that await their purge, read from the catalog if need be. An event loop must call this before it
     * computes a key.
     */
    public List<ArchiveFile> pendingFiles() {
        long version = pendingVersion.get();
        Pending known = pending;
        if (known == null || known.version() != version) {
            // Pending files are read before purged ones, so a file that is purged meanwhile is in at least one list.
            known = new Pending(version, shard.server().call(db -> new FileCatalog(db, table).pending()));
            refresh(GuardRow.ABSENT, 0);
            // An event loop must not wait for another thread to load these.
            layout().columns().forEach(this::order);
            pending = known;
        }
        return known.files();
    }

    /** Whether {@link #mayHold} may have missed rows that were erased after this epoch. Call it afterwards. */
    public boolean mayHaveErasedSince(long epoch) {
        return epoch < filesChangedBy;
    }

    /** Rises whenever the pending files may have changed, as they do at each fence. */
    public long pendingVersion() {
        return pendingVersion.get();
    }

    void forgetPendingFiles() {
        pendingVersion.incrementAndGet();
    }

    private FileFinder.Found byKey(FileFinder.Found found, Filter filter) {
        return keys.narrow(table, found, filter);
    }

    /** The files and settled tombstones, at least as new as an InnoDB snapshot with this guard row needs. */
    public ArchiveState stateAt(GuardRow seen) {
        if (seen.equals(GuardRow.ABSENT)) {
            requireNeverLost();
        }
        ArchiveState known = state;
        return known.guard().epoch() >= seen.epoch() ? known : refresh(seen, 0);
    }

    /** A snapshot lacks the guard row if it is older than the archive, but also if the row was lost. */
    private void requireNeverLost() {
        GuardRow now = shard.server().call(db -> new GuardCatalog(db, table).read());
        if (now.equals(GuardRow.ABSENT)) {
            throw new StaleCatalogException(name());
        }
        if (now.layoutVersion() >= GuardRow.REBUILD_STEP) {
            throw new ColdgateException("the catalog of " + name()
                    + " was rebuilt after this transaction's snapshot; start a new transaction");
        }
    }

    /** The rows below an id that a snapshot with this guard row reads, but for the tombstones of its own epoch. */
    public ArchiveView view(ArchiveState known, GuardRow seen, long below) {
        viewed = true;
        RowIdSet settled = known.settled();
        if (seen.epoch() < known.settledSince()) {
            settled = settled.minus(shard.server().call(db -> {
                GuardCatalog guard = new GuardCatalog(db, table);
                // The snapshot is not old: the database has been restored, and has none of these tombstones.
                if (guard.read().epoch() < known.guard().epoch()) {
                    throw new StaleCatalogException(name());
                }
                return guard.tombstones(seen.epoch(), known.settledSince());
            }));
        }
        FileFinder files = known.filesAt(seen.epoch(), below, this::byKey);
        return new ArchiveView(
                filter -> {
                    onScan.accept(filter);
                    return files.find(filter);
                },
                below,
                settled);
    }

    public ArchiveView view(GuardRow seen) {
        return view(stateAt(seen), seen, seen.purgedTo());
    }

    /** The newest state, with some files that the running purge has yet to reach. */
    public ArchiveState refresh(GuardRow seen, int filesAhead) {
        EventLoopBudget.requireTime();
        ArchiveState fresh;
        // The lock is taken before a connection, so that threads that wait for a long read do not use up the pool.
        synchronized (this) {
            fresh = shard.server().call(db -> refresh(db, filesAhead));
        }
        if (fresh.guard().epoch() < seen.epoch()) {
            throw new ColdgateException("the catalog of " + name()
                    + " is behind this session's view of it; check that the shard's address leads to one server");
        }
        return fresh;
    }

    private synchronized ArchiveState refresh(DbConnection db, int filesAhead) {
        if (keysChanged) {
            keysChanged = false;
            keys.keepUp(db, table);
        }
        ArchiveState before = state;
        ArchiveState fresh =
                before.refreshed(db, table, filesAhead, () -> new FileTree.Builder(table, shard.orders()::of, cache));
        if (before.guard().equals(GuardRow.ABSENT)
                || fresh.guard().filesVersion() != before.guard().filesVersion()) {
            filesChangedBy = fresh.guard().epoch();
        }
        state = fresh;
        if (fresh.guard().filesVersion() != before.guard().filesVersion() && before.tree() != null) {
            cache.forget(table.prefix());
        } else if (fresh.guard().filesVersion() != before.guard().filesVersion()) {
            Set<String> kept = fresh.files().stream().map(ArchiveFile::name).collect(Collectors.toSet());
            before.files().stream()
                    .filter(file -> !kept.contains(file.name()))
                    .forEach(file -> cache.forget(table.key(file.name())));
        }
        return fresh;
    }

    /** A connection that keeps the epoch from rising until it is closed. The cached state has reached that epoch. */
    public DbConnection holdEpoch() {
        DbConnection db = shard.server().connect();
        try {
            db.update("START TRANSACTION");
            stateAt(new GuardCatalog(db, table).share());
            return db;
        } catch (RuntimeException e) {
            db.close();
            throw e;
        }
    }

    /** A connection that keeps rows from being thawed until it is closed. */
    public DbConnection holdOffThaws() {
        DbConnection db = shard.server().connect();
        try {
            db.update("SET innodb_lock_wait_timeout = 2, autocommit = 0");
            new GuardCatalog(db, table).holdOffThaws();
            return db;
        } catch (DatabaseException e) {
            db.close();
            throw e.contended()
                    ? Refusal.SESSION_SETTING.of(
                            "READ UNCOMMITTED while an open transaction has changed their archived rows; use READ COMMITTED")
                    : e;
        }
    }

    /** Applies a poll of the catalog. */
    void keepUp(DbConnection db, CatalogPoll.Table poll, boolean fenced) {
        CatalogPoll.Table before = polled;
        polled = poll;
        if (fenced || (before != null && !before.job().equals(poll.job()))) {
            forgetPendingFiles();
        }
        GuardRow known = state.guard();
        if (before != null && !before.keyIndex().equals(poll.keyIndex())) {
            keysChanged = true;
        }
        if (!known.equals(GuardRow.ABSENT) && keysChanged) {
            keysChanged = false;
            keys.keepUp(db, table);
        }
        if (!known.equals(GuardRow.ABSENT)
                && (poll.guard().epoch() < known.epoch() || poll.guard().filesVersion() != known.filesVersion())) {
            dropOutdated(db);
        }
    }

    /** Drops what was learned of erased files, or of a history that a restore of the database has undone. */
    private void dropOutdated(DbConnection db) {
        GuardRow known = state.guard();
        GuardRow now = new GuardCatalog(db, table).read();
        if (!known.equals(GuardRow.ABSENT)
                && (now.epoch() < known.epoch() || now.filesVersion() != known.filesVersion())) {
            if (new FileCatalog(db, table).isLarge()) {
                // Reading it would hold up the poll, so that is left to the next statement that needs it.
                state = ArchiveState.EMPTY;
                cache.forget(table.prefix());
            } else {
                try {
                    refresh(db, 0);
                } catch (DatabaseException e) {
                    throw e;
                } catch (ColdgateException e) {
                    // The table's next statement will report the error. The poll must go on for the other tables.
                    state = ArchiveState.EMPTY;
                }
            }
        }
    }

    /** Whether, at the last poll, a job wanted every locking statement to share the guard. */
    public boolean isGuardRequested() {
        CatalogPoll.Table last = polled;
        return last != null && last.guardRequested();
    }

    /** Whether, at the last poll, a purge or a load was under way. */
    public boolean isPurging() {
        CatalogPoll.Table last = polled;
        return last != null && last.guard().purging();
    }

    /** Changes whenever the table's archive job does. */
    public String jobVersion() {
        CatalogPoll.Table last = polled;
        return last == null ? "" : last.job();
    }

    /** The catalog no longer lists the table. */
    void close() {
        forgetPendingFiles();
        cache.forget(table.prefix());
    }
}
