package io.coldgate.archive.catalog;

import static io.coldgate.archive.catalog.CatalogTables.GUARD;
import static io.coldgate.archive.catalog.CatalogTables.TOMBSTONES;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.mysql.DbConnection;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One table's guard row and tombstones.
 *
 * <p>A client's write takes a shared lock on the guard row, and stamps its tombstones with the guard's epoch. Whoever
 * gets an exclusive lock has therefore waited for every such write, and makes their tombstones final by raising the
 * epoch. Every change here must follow {@link #lock} in the same transaction, and raises the epoch.
 */
public final class GuardCatalog {
    private final DbConnection db;
    private final ArchivedTable table;
    private final String ofTable;

    public GuardCatalog(DbConnection db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.ofTable = " WHERE table_id = " + table.id();
    }

    public GuardRow read() {
        return select("");
    }

    /** Takes the guard until the transaction ends. Clients' writes queue behind the wait, so keep that short. */
    public GuardRow lock() {
        return select(" FOR UPDATE");
    }

    /** As {@link #lock}, but fails at once if anyone holds the guard. */
    public GuardRow lockIfFree() {
        return select(" FOR UPDATE NOWAIT");
    }

    private GuardRow select(String locking) {
        return db
                .list(
                        "SELECT " + String.join(", ", GuardRow.COLUMNS) + " FROM " + table.catalog(GUARD) + ofTable
                                + locking,
                        row -> new GuardRow(
                                row.getLong(1), row.getBoolean(2), row.getLong(3), row.getLong(4), row.getLong(5)))
                .stream()
                .findFirst()
                .orElse(GuardRow.ABSENT);
    }

    /** Gives these rows a tombstone each, which they must not have yet. Returns the new epoch. */
    public long settle(Collection<Long> rowIds) {
        long epoch = raise("");
        bury(rowIds, epoch - 1);
        return epoch;
    }

    /** Advances {@code purged_to}, and gives tombstones to the {@code kept} rows, which stay in MySQL. */
    void advance(long purgedTo, Collection<Long> kept) {
        bury(kept, raise(", purged_to = " + purgedTo) - 1);
    }

    /**
     * Makes gateways read the list of files again. Returns the new epoch, in which added files become visible and
     * retired ones cease to be.
     */
    public long filesChanged() {
        return raise(", files_version = files_version + 1");
    }

    /** Makes gateways read the table's name and columns again before they answer for it. */
    public void layoutChanged() {
        raise(", layout_version = layout_version + 1");
    }

    private long raise(String more) {
        db.update("UPDATE " + table.catalog(GUARD) + " SET epoch = epoch + 1" + more + ofTable);
        return read().epoch();
    }

    private void bury(Collection<Long> rowIds, long epoch) {
        if (!rowIds.isEmpty()) {
            db.update("INSERT" + tombstoneRows(table, rowIds, epoch, 0));
        }
    }

    /**
     * What follows {@code INSERT} to write tombstones.
     *
     * @param writer tags the tombstones, so that a statement can tell which of them it wrote itself
     */
    public static String tombstoneRows(ArchivedTable table, Collection<Long> rowIds, long epoch, long writer) {
        return rowIds.stream()
                .map(rowId -> "(" + table.id() + "," + rowId + "," + epoch + "," + writer + ")")
                .collect(joining(",", " INTO " + table.catalog(TOMBSTONES) + " VALUES ", ""));
    }

    /** Every tombstone that this connection sees. */
    public RowIdSet tombstones() {
        return tombstones(0, Long.MAX_VALUE);
    }

    /** The tombstones from one epoch up to but not including another. */
    public RowIdSet tombstones(long fromEpoch, long toEpoch) {
        RowIdSet.Builder rows = new RowIdSet.Builder();
        db.stream(
                "SELECT row_id FROM " + table.catalog(TOMBSTONES) + ofTable + " AND epoch >= " + fromEpoch
                        + " AND epoch < " + toEpoch,
                row -> rows.add(row.getLong(1)));
        return rows.build();
    }

    /** Of these rows, the one whose tombstone a job wrote most recently. Empty if no job wrote one for any of them. */
    public RowIdSet lastBuriedByJob(RowIdSet among) {
        AtomicLong last = new AtomicLong(-1);
        if (!among.isEmpty()) {
            db.stream(
                    "SELECT row_id FROM " + table.catalog(TOMBSTONES) + ofTable + " AND writer = 0 ORDER BY epoch",
                    row -> {
                        if (among.contains(row.getLong(1))) {
                            last.set(row.getLong(1));
                        }
                    });
        }
        return last.get() < 0 ? RowIdSet.EMPTY : RowIdSet.of(List.of(last.get()));
    }

    /** How many tombstones the current epoch has. Gateways cannot cache these, so every read fetches them. */
    public long unsettled() {
        return db.number(
                "SELECT COUNT(*) FROM " + table.catalog(TOMBSTONES) + ofTable + " AND epoch >= " + read().epoch());
    }

    /** An epoch, and how many tombstones it has so far. */
    public record Position(long epoch, long tombstones) {}

    /** Empty without a guard row. Waits a second at most for a client that has locked the tombstones. */
    public Optional<Position> position() {
        return db
                .list(
                        "/*M! SET STATEMENT lock_wait_timeout = 1 FOR */ SELECT /*+ SET_VAR(lock_wait_timeout = 1) */ epoch,"
                                + " (SELECT COUNT(*) FROM " + table.catalog(TOMBSTONES) + ofTable
                                + " AND epoch = g.epoch) FROM " + table.catalog(GUARD) + " g" + ofTable,
                        row -> new Position(row.getLong(1), row.getLong(2)))
                .stream()
                .findFirst();
    }

    /** Deletes tombstones whose rows are in no file any more. Needs no lock. */
    public void forget(Collection<Long> rowIds) {
        if (!rowIds.isEmpty()) {
            db.update(rowIds.stream()
                    .map(Object::toString)
                    .collect(joining(
                            ",", "DELETE FROM " + table.catalog(TOMBSTONES) + ofTable + " AND row_id IN (", ")")));
        }
    }

    /** Keeps jobs from moving rows until the transaction ends. */
    public GuardRow share() {
        return select(" LOCK IN SHARE MODE");
    }

    /** Waits for the transactions that have thawed rows, and keeps others from doing so until this one ends. */
    public void holdOffThaws() {
        db.number("SELECT COUNT(*) FROM " + table.catalog(TOMBSTONES) + " FORCE INDEX (by_epoch)" + ofTable
                + " AND epoch >= " + read().epoch() + " LOCK IN SHARE MODE");
    }
}
