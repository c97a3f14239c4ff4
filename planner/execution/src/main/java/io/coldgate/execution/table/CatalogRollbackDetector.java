package io.coldgate.execution.table;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.archive.catalog.GuardRow;
import io.coldgate.archive.schema.InnoDbIds;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.ddl.IdentityCheck;
import org.jspecify.annotations.Nullable;

/**
 * Detects that a table's catalog rows have been put back from a dump. Within one run of a server the epoch only rises,
 * and so does the number of tombstones in one epoch. If either falls while the table and its catalog keep their InnoDB
 * ids, the catalog was rolled back.
 */
final class CatalogRollbackDetector {
    private InnoDbIds.@Nullable Ids ids;
    private long epoch;
    private long tombstones;

    /** The identity's revision when the catalog went back, until an operator has dealt with that. */
    private @Nullable Long rolledBackAt;

    private long askedGeneration;

    /** Applies a poll, and returns whether a {@link #check} is called for. */
    synchronized boolean follow(InnoDbIds.Ids now, GuardRow guard, long ddlGeneration, boolean redefined) {
        if (!now.equals(ids)) {
            ids = now;
            moveTo(guard.epoch(), 0);
        } else if (rolledBackAt == null && guard.epoch() > epoch) {
            moveTo(guard.epoch(), 0);
        }
        boolean afterDdl = askedGeneration != ddlGeneration;
        askedGeneration = ddlGeneration;
        return guard.epoch() < epoch
                || (tombstones > 0 && afterDdl)
                || (redefined && (tombstones > 0 || rolledBackAt != null));
    }

    private void moveTo(long newEpoch, long count) {
        epoch = newEpoch;
        tombstones = count;
        rolledBackAt = null;
    }

    /** Reads the catalog, and records a finding if it has gone back. Returns whether it has. One call runs at a time. */
    boolean check(DbConnection db, ArchivedTable table) {
        InnoDbIds.Ids idsBefore;
        long epochBefore;
        long tombstonesBefore;
        Long rolledBack;
        // The poll must not wait for these queries.
        synchronized (this) {
            idsBefore = ids;
            epochBefore = epoch;
            tombstonesBefore = tombstones;
            rolledBack = rolledBackAt;
        }
        GuardCatalog.Position now = new GuardCatalog(db, table).position().orElse(null);
        if (now == null) {
            return false;
        }
        boolean behind = rolledBack != null
                ? now.epoch() / GuardRow.REBUILD_STEP <= epochBefore / GuardRow.REBUILD_STEP
                : now.epoch() < epochBefore || (now.epoch() == epochBefore && now.tombstones() < tombstonesBefore);
        Long revision = behind && InnoDbIds.read(db).of(table.name()).equals(idsBefore)
                ? IdentityCheck.distrustCatalog(db, table, rolledBack)
                : null;
        synchronized (this) {
            if (revision != null) {
                rolledBackAt = revision;
            } else if (epoch == epochBefore) {
                moveTo(now.epoch(), now.tombstones());
            }
        }
        return revision != null;
    }
}
