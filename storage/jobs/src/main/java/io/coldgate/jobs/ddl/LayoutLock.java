package io.coldgate.jobs.ddl;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.GuardCatalog;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import java.time.Duration;
import java.util.Collection;

/** Changes tables' catalog entries while holding their guards, and raises their layout versions so that gateways notice. */
final class LayoutLock {
    private static final Duration PAUSE = Duration.ofMillis(200);

    private final DbConnection db;
    private final Runnable stillWanted;

    /** @param stillWanted runs between attempts, and throws to give up */
    LayoutLock(DbConnection db, Runnable stillWanted) {
        this.db = db;
        this.stillWanted = stillWanted;
    }

    /** Runs the change in one transaction, and retries for as long as clients hold a guard. */
    void run(Collection<ArchivedTable> tables, Runnable change) {
        // Clients' writes queue behind a wait for the guard, so each wait is short.
        long rowWait = db.number("SELECT @@innodb_lock_wait_timeout");
        long tableWait = db.number("SELECT @@lock_wait_timeout");
        db.update("SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1");
        try {
            while (!tryOnce(tables, change)) {
                stillWanted.run();
                Threads.sleep(PAUSE);
            }
        } finally {
            db.update("SET innodb_lock_wait_timeout = " + rowWait + ", lock_wait_timeout = " + tableWait);
        }
    }

    private boolean tryOnce(Collection<ArchivedTable> tables, Runnable change) {
        try {
            db.inTransaction(() -> {
                for (ArchivedTable table : tables) {
                    GuardCatalog guard = new GuardCatalog(db, table);
                    if (guard.lock().layoutVersion() != table.layoutVersion()) {
                        throw new ColdgateException(table.name() + " was changed by someone else meanwhile; try again");
                    }
                    guard.layoutChanged();
                }
                change.run();
            });
            return true;
        } catch (DatabaseException e) {
            if (!e.contended()) {
                throw e;
            }
            return false;
        }
    }
}
