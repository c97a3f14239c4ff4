package io.coldgate.planner.route;

import io.coldgate.planner.session.Refusal;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.catalog.ArchiveFile;
import io.coldgate.storage.catalog.ArchiveState;
import io.coldgate.storage.catalog.ArchiveView;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.GuardCatalog;
import io.coldgate.storage.catalog.GuardRow;
import io.coldgate.storage.catalog.RowSet;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.DatabaseException;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.Order;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** An archived table as a running gateway holds it. It outlives refreshes of {@link Knowledge}, to keep its state. */
public final class Archive {
    private final Shard shard;
    private final Consumer<String> forgetFile;
    private volatile ArchivedTable table;
    private volatile Drift drift;
    private volatile ArchiveState state = ArchiveState.EMPTY;

    /** @param forgetFile drops what is cached of the object with this key */
    Archive(Shard shard, ArchivedTable table, Drift drift, Consumer<String> forgetFile) {
        this.shard = shard;
        this.table = table;
        this.drift = drift;
        this.forgetFile = forgetFile;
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

    /** A state that serves a snapshot with this guard row. */
    public ArchiveState stateAt(GuardRow seen) {
        ArchiveState known = state;
        return known.guard().epoch() >= seen.epoch() ? known : refresh(seen, 0);
    }

    /** The rows below an id that a snapshot with this guard row reads, but for the tombstones of its own epoch. */
    public ArchiveView view(ArchiveState known, GuardRow seen, long below) {
        RowSet settled = known.settled();
        if (seen.epoch() < known.settledSince()) {
            settled = settled.minus(shard.server()
                    .call(db -> new GuardCatalog(db, table).tombstones(seen.epoch(), known.settledSince())));
        }
        return new ArchiveView(known.filesAt(seen.epoch(), below), below, settled);
    }

    public ArchiveView view(GuardRow seen) {
        return view(stateAt(seen), seen, seen.purgedTo());
    }

    /** The newest state, with some files that the running purge has yet to reach. */
    public ArchiveState refresh(GuardRow seen, int filesAhead) {
        ArchiveState fresh = shard.server().call(db -> refresh(db, filesAhead));
        if (fresh.guard().epoch() < seen.epoch()) {
            throw new ColdgateException("the catalog of " + name()
                    + " is behind this session's view of it; check that the shard's address leads to one server");
        }
        return fresh;
    }

    private synchronized ArchiveState refresh(Database db, int filesAhead) {
        ArchiveState before = state;
        ArchiveState fresh = before.refreshed(db, table, filesAhead, null);
        state = fresh;
        if (fresh.guard().filesVersion() != before.guard().filesVersion()) {
            Set<String> kept = fresh.files().stream().map(ArchiveFile::name).collect(Collectors.toSet());
            before.files().stream()
                    .filter(file -> !kept.contains(file.name()))
                    .forEach(file -> forgetFile.accept(table.key(file.name())));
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
        GuardRow known = state.guard();
        GuardRow now = new GuardCatalog(db, table).read();
        if (!known.equals(GuardRow.ABSENT)
                && (now.epoch() < known.epoch() || now.filesVersion() != known.filesVersion())) {
            refresh(db, 0);
        }
    }

    /** The catalog no longer lists the table. */
    void close() {
        state.files().forEach(file -> forgetFile.accept(table.key(file.name())));
    }
}
