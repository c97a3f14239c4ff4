package io.coldgate.jobs.lifecycle;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.jobs.JobContext;
import io.coldgate.jobs.access.Grants;
import io.coldgate.jobs.coordination.Backoff;
import io.coldgate.jobs.coordination.CatalogLock;
import io.coldgate.jobs.coordination.Fence;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Ends the archive of a table whose rows are all back in MySQL, and removes the schema's catalog if that was its last. */
public final class ArchiveCloser {
    private static final Duration SNAPSHOT_WAIT = Duration.ofSeconds(5);

    /** INNODB_TRX is brought up to date only after it has gone unread for 100 ms. */
    private static final Duration POLL = Duration.ofMillis(150);

    private final JobContext context;
    private final DbConnection db;
    private final String schema;
    private final TableCatalog catalog;

    public ArchiveCloser(JobContext context, DbConnection db) {
        this.context = context;
        this.db = db;
        this.schema = context.table().schema();
        this.catalog = new TableCatalog(db, context.shard().name());
    }

    /**
     * Returns whether the archive has ended.
     *
     * @param table null if an earlier run ended it
     */
    public boolean run(@Nullable ArchivedTable table) {
        Backoff backoff = new Backoff(db, context, "restore");
        if (table != null) {
            String obstacle = new FileCatalog(db, table).purgedTo() == 0 ? null : awaitOlderSnapshots();
            if (obstacle != null) {
                context.progress()
                        .note("every row is back, but the empty archive stays: " + obstacle
                                + ", and run the command again");
                return false;
            }
            backoff.transaction(() -> catalog.drop(table));
        }
        new EndedArchives(context.shard(), db).handOver(context.table());
        if (CatalogTables.anyIn(db, schema) && isUnused()) {
            // A gateway that has not seen the archive end would still ask for its guard row.
            if (table != null) {
                Fence.pass(context.shard(), db, table, Fence.Change.TABLE, backoff);
            }
            CatalogLock.holding(context.shard(), schema, () -> dropCatalog(backoff));
        }
        return true;
    }

    /** A snapshot from before the last batch needs the archive for rows that it cannot see in MySQL. */
    private @Nullable String awaitOlderSnapshots() {
        String open =
                "SELECT CONCAT(trx_mysql_thread_id, ' since ', trx_started) FROM information_schema.INNODB_TRX WHERE trx_mysql_thread_id NOT IN (0, CONNECTION_ID())";
        Threads.sleep(POLL);
        List<String> older = new ArrayList<>(db.strings(open));
        if (!older.isEmpty()) {
            context.progress()
                    .note("waiting up to " + SNAPSHOT_WAIT.toSeconds()
                            + " s for the transactions that began before the last batch");
        }
        for (long start = System.nanoTime(); !older.isEmpty(); older.retainAll(db.strings(open))) {
            if (System.nanoTime() - start > SNAPSHOT_WAIT.toNanos()) {
                return "an older transaction may still read it (MySQL connection " + older.get(0)
                        + "); wait for that to end";
            }
            Threads.sleep(POLL);
        }
        return null;
    }

    private boolean isUnused() {
        return !CatalogTables.schemas(db).contains(schema)
                || db.number("SELECT COUNT(*) FROM " + CatalogTables.sql(schema, CatalogTables.TABLES)) == 0;
    }

    private void dropCatalog(Backoff backoff) {
        try {
            if (isUnused()) {
                backoff.untilDone(() -> {
                    CatalogTables.drop(db, schema);
                    return true;
                });
            }
        } catch (DatabaseException e) {
            if (!e.denied()) {
                throw e;
            }
            context.progress()
                    .note("the empty " + CatalogTables.PREFIX + "* tables stay; drop them, or run "
                            + Grants.statement(db, "DROP", schema) + " and then the command again");
        }
    }
}
