package io.coldgate.jobs.admission;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.PacketLimit;
import io.coldgate.jobs.Progress;
import io.coldgate.jobs.access.Grants;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.GuardRequest;
import io.coldgate.jobs.ownership.Ownership;
import io.coldgate.jobs.rows.NoWaitRows;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A table's AUTO_INCREMENT counter, which must stay past ids that MySQL has never seen. */
public final class AutoIncrement {
    private final Shard shard;
    private final Progress progress;
    private final LiveTable live;
    private final Column column;

    AutoIncrement(Shard shard, Progress progress, LiveTable live, Column column) {
        this.shard = shard;
        this.progress = progress;
        this.live = live;
        this.column = column;
    }

    public static boolean isAbove(Column column, @Nullable Object[] row, @Nullable Object[] other) {
        Object value = row[column.position()];
        Object least = other[column.position()];
        return value != null
                && (least == null || ValueOrders.ofNumber(column.type()).compare(value, least) > 0);
    }

    /** Makes the server give out only ids above this row's from now on. */
    void raisePast(ArchivedTable table, @Nullable Object[] row) {
        Object id = row[column.position()];
        if (id != null
                && Values.toDecimal(column.type(), id).compareTo(shard.server().call(this::next)) >= 0) {
            try (DbConnection db = shard.server().connect()) {
                raise(db, table, row);
            }
        }
    }

    /**
     * Reserves consecutive ids, so that the server never gives them out, and returns the first.
     *
     * @param atLeast the lowest that will do
     * @param sample a whole row but for its id
     */
    public BigDecimal reserve(ArchivedTable table, int count, BigDecimal atLeast, @Nullable Object[] sample) {
        @Nullable Object[] row = sample.clone();
        try (DbConnection db = shard.server().connect()) {
            // On a busy table, other sessions take ids between reading the counter and raising it. Each retry leaves
            // them more room.
            for (long room = 0; ; room = room * 4 + 256) {
                BigDecimal first = next(db).max(atLeast).add(BigDecimal.valueOf(room));
                BigDecimal last = first.add(BigDecimal.valueOf(count - 1L));
                row[column.position()] = Values.ofDecimal(column.type(), last);
                if (row[column.position()] == null) {
                    throw new ColdgateException("AUTO_INCREMENT column " + column.sql() + " of " + live.name()
                            + " has too few values left; give it a wider type");
                }
                raise(db, table, row);
                String taken = "SELECT COUNT(*) FROM " + live.name().sql() + " WHERE " + column.sql() + " BETWEEN "
                        + first.toPlainString() + " AND " + last.toPlainString() + " LOCK IN SHARE MODE";
                if (backoff(db).untilDone(() -> db.number(taken)) == 0) {
                    return first;
                }
            }
        }
    }

    private BigDecimal next(DbConnection db) {
        return InnoDbSize.of(db, live.name()).nextAutoIncrement();
    }

    private Backoff backoff(DbConnection db) {
        return new Backoff(db, live.name(), "admission", progress, reason -> {});
    }

    /**
     * Raises the counter by inserting and deleting a row in one transaction. That works on replicas too, and needs no
     * ALTER privilege or table lock.
     */
    private void raise(DbConnection db, ArchivedTable table, @Nullable Object[] row) {
        Backoff backoff = backoff(db);
        BigDecimal id = Values.toDecimal(column.type(), requireNonNull(row[column.position()]));
        if (Triggers.unguarded(db, live.name(), "INSERT").isEmpty() && passThrough(db, backoff, table, row)) {
            return;
        }
        try {
            backoff.untilDone(() -> db.update("ALTER TABLE " + live.name().sql() + " AUTO_INCREMENT = "
                    + id.add(BigDecimal.ONE).max(next(db)).toPlainString()));
        } catch (DatabaseException e) {
            throw e.denied() ? Grants.needed(db, "ALTER", live.name().schema()) : e;
        }
    }

    /** False if MySQL will not take the row, as when another has one of its unique keys. */
    private boolean passThrough(DbConnection db, Backoff backoff, ArchivedTable table, @Nullable Object[] row) {
        RowInserts.enter(db);
        GuardCatalog guard = new GuardCatalog(db, table);
        GuardRequest request = new GuardRequest(db, table);
        TableLayout layout = table.layout();
        try {
            backoff.transaction(() -> {
                // The guard is written first, so that a binlog reader can tell a move between tiers by its first event.
                Ownership.requireSameLayout(table, guard.lock());
                guard.settle(List.of());
                new RowInserts(layout, live)
                        .statements(
                                Collections.singletonList(row),
                                sql -> request.makeIfLost(
                                        () -> NoWaitRows.write(db, () -> db.update(PacketLimit.fitting(db, sql)))));
                db.update("DELETE FROM " + live.name().sql() + " WHERE "
                        + RowInserts.anyOf(layout.key(), List.of(layout.keyOf(row)), ZoneOffset.UTC));
            });
            return true;
        } catch (DatabaseException e) {
            if (e.code() == 0 || e.denied()) {
                throw e;
            }
            return false;
        }
    }
}
