package io.coldgate.execution.table;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.InnoDbSize;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.ddl.IdentityCheck;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Reads one archived table's definition and identity from the server, and keeps them until they may have changed. */
final class TableObserver {
    /** How long an identity check that could not be completed is relied on. */
    private static final Duration PROVISIONAL_FOR = Duration.ofSeconds(1);

    private final Shard shard;
    private final TableTrackers owner;
    private final IdentityCheck identity;
    private final Object reading = new Object();

    /** Rises whenever the table or its catalog may have changed. */
    private final AtomicLong version = new AtomicLong();

    private volatile ArchivedTable catalogued;
    private volatile long purgedTo;
    private volatile @Nullable TableObservation observed;
    private volatile boolean urgent;

    TableObserver(Shard shard, TableTrackers owner, ArchivedTable table) {
        this.shard = shard;
        this.owner = owner;
        this.identity = new IdentityCheck(shard);
        this.catalogued = table;
    }

    /** Takes the catalog's entry and guard row from a poll. */
    void update(ArchivedTable table, GuardRow guard) {
        catalogued = table;
        purgedTo = guard.purgedTo();
    }

    ArchivedTable catalogued() {
        return catalogued;
    }

    long purgedTo() {
        return purgedTo;
    }

    /** Makes the next {@link #observe} ask the server. */
    void invalidate() {
        version.incrementAndGet();
    }

    /** Whether the table seems to have been changed directly on the server, so that maintenance must not wait its turn. */
    boolean isUrgent() {
        return urgent;
    }

    void setUrgent(boolean value) {
        urgent = value;
    }

    /** Writes the table's present identity into the catalog. */
    void recordIdentity(DbConnection db, ArchivedTable table) {
        identity.record(db, table);
    }

    /** The last observation, however old, unless the catalog has changed since. */
    @Nullable
    TableObservation observationOf(ArchivedTable table) {
        TableObservation seen = observed;
        return seen != null && seen.catalogued().equals(table) ? seen : null;
    }

    /** The last observation, or null if the table may have changed since. Never blocks. */
    @Nullable
    TableObservation observedNow() {
        TableObservation seen = observed;
        return seen != null
                        && seen.version() == version.get()
                        && !(seen.identity().provisional()
                                && System.nanoTime() - seen.nanos() > PROVISIONAL_FOR.toNanos())
                ? seen
                : null;
    }

    /** Asks the server, unless nothing can have changed since the last observation. */
    TableObservation observe() {
        TableObservation seen = observedNow();
        if (seen != null) {
            return seen;
        }
        EventLoopBudget.requireTime();
        synchronized (reading) {
            return Objects.requireNonNullElseGet(observedNow(), this::read);
        }
    }

    private TableObservation read() {
        long began = version.get();
        ArchivedTable table = catalogued;
        TableObservation before = observationOf(table);
        TableObservation seen = shard.server().call(db -> {
            LiveTable live = LiveTable.read(db, table.name()).orElse(null);
            IdentityCheck.Verdict verdict = identity.verdict(db, table, owner.ids());
            List<TableName> others = List.of();
            if (verdict.rowsIn() != null) {
                others = List.of(verdict.rowsIn());
            } else if (live == null && table.announced() && table.intent() == null) {
                // A table that is missing may have been renamed,  and would then give only its hot rows.
                others = before != null && before.live() == null ? before.otherNames() : lookalikes(db, table);
            }
            BigDecimal next = live == null || live.autoIncrementColumn() == null
                    ? BigDecimal.ZERO
                    : InnoDbSize.of(db, table.name()).nextAutoIncrement();
            return new TableObservation(table, began, System.nanoTime(), live, verdict, others, next);
        });
        observed = seen;
        if (needsRecording(seen)
                && (before == null || !Objects.equals(before.live(), seen.live()) || !needsRecording(before))) {
            urgent = true;
        }
        return seen;
    }

    private List<TableName> lookalikes(DbConnection db, ArchivedTable table) {
        return table
                .layout()
                .lookalikes(db, name -> owner.isTaken(name) || owner.polling().isPlainName(name))
                .stream()
                .map(LiveTable::name)
                .toList();
    }

    @Nullable
    LiveTable readLive(ArchivedTable table) {
        return shard.server().call(db -> LiveTable.read(db, table.name())).orElse(null);
    }

    /** Whether the catalog lacks something that was observed: a new identity, or new columns. */
    boolean needsRecording(TableObservation seen) {
        return (seen.identity().unrecorded() && owner.polling().role().mayWriteCatalogOf(seen.catalogued()))
                || (seen.catalogued().announced()
                        && !seen.fits(seen.catalogued().layout()));
    }

    /** Whether the last observation has found a new name or a mismatch, which routing must learn of. */
    boolean hasOtherNames() {
        TableObservation seen = observed;
        return seen != null && (!seen.otherNames().isEmpty() || seen.identity().mismatch() != null);
    }
}
