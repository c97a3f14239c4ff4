package io.coldgate.jobs.coordination;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogPoll;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import java.util.function.Supplier;

/**
 * Asks gateways to have every locking statement on a table share its guard, even one that meets only hot rows. A job that
 * never waits for a row can lose to such statements for ever, but its wait for the guard drains those that share it.
 *
 * <p>The request is a named lock, so it ends with the job's connection. Gateways see it at their next poll. Only the job's
 * progress depends on that, so it needs no {@link Fence}.
 */
public record GuardRequest(DbConnection db, ArchivedTable table) {
    /** Does nothing if the request has been made already. */
    public void make() {
        db.update("DO IF(IS_FREE_LOCK(?), GET_LOCK(?, 0), 0)", name(), name());
    }

    public void withdraw() {
        db.update("DO RELEASE_LOCK(?)", name());
    }

    /** Makes the request if the work fails on a client's lock. The job's next attempt must be on the same connection. */
    public <T> T makeIfLost(Supplier<T> work) {
        try {
            return work.get();
        } catch (DatabaseException e) {
            if (e.contended()) {
                make();
            }
            throw e;
        }
    }

    private String name() {
        return CatalogPoll.GUARD_REQUEST + table.id();
    }
}
