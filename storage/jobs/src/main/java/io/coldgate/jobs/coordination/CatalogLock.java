package io.coldgate.jobs.coordination;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;

/** Keeps one job from dropping a schema's catalog while another adds a table to it. */
public final class CatalogLock {
    private CatalogLock() {}

    public static void holding(Shard shard, String schema, Runnable work) {
        try (DbConnection holder = shard.server().connect()) {
            if (!TableLock.tryTake(holder, new TableName(schema, CatalogTables.TABLES), 60)) {
                throw new ColdgateException(
                        "another job is changing the catalog of " + schema + "; run the command again");
            }
            work.run();
        }
    }
}
