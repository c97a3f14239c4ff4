package io.coldgate.planner.route;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.session.Refusal;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.catalog.ArchiveState;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.catalog.FileCatalog;
import io.coldgate.storage.job.Shard;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.Order;
import org.jspecify.annotations.Nullable;

/** An archived table as a running gateway holds it. It outlives refreshes of {@link Knowledge}, to keep its state. */
public final class Archive {
    private final Shard shard;
    private volatile ArchivedTable table;
    private volatile @Nullable LiveTable live;
    private volatile ArchiveState state = ArchiveState.EMPTY;

    Archive(Shard shard, ArchivedTable table) {
        this.shard = shard;
        this.table = table;
    }

    void update(ArchivedTable fromCatalog, @Nullable LiveTable fromServer) {
        table = fromCatalog;
        live = fromServer;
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
        LiveTable now = live;
        String difference = now == null ? "it was dropped or renamed" : layout().differenceFrom(now);
        if (difference != null) {
            throw Refusal.CHANGED.of(name(), difference);
        }
        return requireNonNull(now);
    }

    /** A state that serves a snapshot in which the purge had come this far. */
    public ArchiveState stateAt(long purgedTo) {
        ArchiveState known = state;
        return known.purgedTo() >= purgedTo ? known : refresh(purgedTo, 0);
    }

    /** The newest state, with some files that the running purge has yet to reach. */
    public synchronized ArchiveState refresh(long purgedTo, int filesAhead) {
        ArchiveState fresh = shard.server().call(db -> state.refreshed(db, table, filesAhead));
        if (fresh.purgedTo() < purgedTo) {
            throw new ColdgateException("the catalog of " + name()
                    + " is behind this session's view of it; check that the shard's address leads to one server");
        }
        state = fresh;
        return fresh;
    }

    /** Drops what was learned of a history that a restore of the database has undone. */
    void forgetIfRestored(Database db) {
        long known = state.purgedTo();
        if (new FileCatalog(db, table).purgedTo() < known) {
            state = ArchiveState.EMPTY;
        }
    }
}
