package io.coldgate.planner.route;

import io.coldgate.planner.read.Outdated;
import io.coldgate.planner.session.Refusal;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Haste;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchiveState;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.FileCatalog;
import io.coldgate.storage.catalog.FileFinder;
import io.coldgate.storage.catalog.FileTree;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.GuardRow;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.keys.KeyIndex;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.DatabaseException;
import io.coldgate.storage.scan.ArchiveCache;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.Order;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An archived table as a running gateway holds it. It outlives refreshes of {@link Knowledge}, to keep its state. */
public final class Archive {
    private final Shard shard;
    private final ArchiveCache cache;
    private final KeyIndex keys;
    private final InsertLease inserts;
    private final @Nullable Pretence pretence;
    private final Consumer<Filter> onScan;
    private volatile ArchivedTable table;
    private volatile Drift drift;
    private volatile ArchiveState state = ArchiveState.EMPTY;
    private volatile long lastPurgedTo;

    Archive(Shard shard, ArchivedTable table, Drift drift, ArchiveCache cache) {
        this.shard = shard;
        this.table = table;
        this.drift = drift;
        this.cache = cache;
        this.keys = new KeyIndex(shard.server(), cache);
        this.inserts = new InsertLease(shard.server(), this);
        this.pretence = null;
        this.onScan = filter -> {};
    }

    /** The table as if it were purged, for reads alone. */
    Archive(Archive real, Pretence pretence, Consumer<Filter> onScan) {
        ArchivedTable copied = real.table;
        this.shard = real.shard;
        this.table = new ArchivedTable(
                copied.shard(),
                copied.id(),
                copied.folder(),
                copied.layout(),
                true,
                copied.layoutVersion(),
                copied.lastColumnId(),
                copied.intent());
        this.drift = real.drift;
        this.cache = real.cache;
        this.keys = real.keys;
        this.inserts = real.inserts;
        this.pretence = pretence;
        this.onScan = onScan;
        this.state = pretence.state();
    }

    public boolean isPretended() {
        return pretence != null;
    }

    /** What a query for hot rows adds to its WHERE, so as to pass over those that a rehearsal takes for purged. */
    public String andStillHot(@Nullable ZoneOffset zone) {
        return pretence == null ? "" : " AND (" + pretence.moved().apply(zone) + ") IS NOT TRUE";
    }

    /** The guard row to go by, given the one that a session has read. */
    public GuardRow guardFor(GuardRow read) {
        if (read.layoutVersion() > table.layoutVersion()
                || (pretence != null && (read.purging() || read.purgedTo() > 0))) {
            throw new Outdated(name());
        }
        return pretence == null ? read : pretence.state().guard();
    }

    void update(ArchivedTable fromCatalog, Drift fromServer) {
        table = fromCatalog;
        drift = fromServer;
    }

    public ArchivedTable table() {
        return table;
    }

    public TableLayout layout() {
        return table.layout();
    }

    public TableName name() {
        return table.name();
    }

    public @Nullable Order order(Column column) {
        return shard.orders().of(column.type());
    }

    /** The live table, which must still be what the archive holds. */
    public LiveTable requireUnchanged() {
        return drift.requireNone();
    }

    /** As {@link #requireUnchanged}, but null where that could block or throw. Adds the use that the caller must leave. */
    @Nullable
    LiveTable enterIfSteady(List<TableUse> entered) {
        return drift.enterIfSteady(entered);
    }

    InsertLease inserts() {
        return inserts;
    }

    /** The files, purged or pending, that ranges and the key index leave for a filter. Null while they are not known. */
    @Nullable
    List<ArchiveFile> mayHold(Filter filter, List<ArchiveFile> pending) {
        ArchiveState known = state;
        if (known.guard().equals(GuardRow.ABSENT)) {
            return null;
        }
        List<ArchiveFile> files = new ArrayList<>(known.filesAt(known.guard().epoch(), Long.MAX_VALUE, this::byKey)
                .find(filter)
                .files());
        files.addAll(byKey(FileFinder.among(pending).find(filter), filter).files());
        return files;
    }

    private FileFinder.Found byKey(FileFinder.Found found, Filter filter) {
        return keys.narrow(table, found, filter);
    }

    /** A state that serves a snapshot with this guard row. */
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
            throw new Outdated(name());
        }
        if (now.layoutVersion() >= GuardRow.REBUILD_STEP) {
            throw new ColdgateException("the catalog of " + name()
                    + " was rebuilt after this transaction's snapshot; start a new transaction");
        }
    }

    /** The rows below an id that a snapshot with this guard row reads, but for the tombstones of its own epoch. */
    public ArchiveView view(ArchiveState known, GuardRow seen, long below) {
        RowSet settled = known.settled();
        if (seen.epoch() < known.settledSince()) {
            settled = settled.minus(shard.server().call(db -> {
                GuardCatalog guard = new GuardCatalog(db, table);
                // The snapshot is not old: the database has been restored, and has none of these tombstones.
                if (guard.read().epoch() < known.guard().epoch()) {
                    throw new Outdated(name());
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
        Haste.requireTime();
        ArchiveState fresh;
        // Those who wait for a long read of the catalog must not use up the pool.
        synchronized (this) {
            fresh = shard.server().call(db -> refresh(db, filesAhead));
        }
        if (fresh.guard().epoch() < seen.epoch()) {
            throw new ColdgateException("the catalog of " + name()
                    + " is behind this session's view of it; check that the shard's address leads to one server");
        }
        return fresh;
    }

    private synchronized ArchiveState refresh(Database db, int filesAhead) {
        ArchiveState before = state;
        ArchiveState fresh =
                before.refreshed(db, table, filesAhead, () -> new FileTree.Builder(table, shard.orders()::of, cache));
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

    /** A connection that keeps rows from being thawed until it is closed. */
    public Database holdOffThaws() {
        Database db = shard.server().connect();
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

    /** Drops what was learned of erased files, or of a history that a restore of the database has undone. */
    void keepUp(Database db) {
        keys.keepUp(db, table);
        GuardRow known = state.guard();
        GuardRow now = new GuardCatalog(db, table).read();
        lastPurgedTo = now.purgedTo();
        if (!known.equals(GuardRow.ABSENT)
                && (now.epoch() < known.epoch() || now.filesVersion() != known.filesVersion())) {
            if (new FileCatalog(db, table).isLarge()) {
                // Reading it would outlast the gateway's lease, so that is left to the next statement that needs it.
                state = ArchiveState.EMPTY;
                cache.forget(table.prefix());
            } else {
                refresh(db, 0);
            }
        }
    }

    /** As of the last {@link #keepUp}. */
    long lastPurgedTo() {
        return lastPurgedTo;
    }

    /** The catalog no longer lists the table. */
    void close() {
        inserts.close();
        cache.forget(table.prefix());
    }
}
