package io.coldgate.jobs.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.archive.catalog.HoldCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.json.Json;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.coordination.TableLock;
import io.coldgate.jobs.ddl.TableChanges;
import org.jspecify.annotations.Nullable;

/** Keeps a fully restored table from being archived again. It is in the store, since such a table has no catalog. */
public final class TableHold {
    private TableHold() {}

    public static void place(Shard shard, TableName table) {
        shard.store().put(key(shard, table), Json.bytes(table));
    }

    public static boolean exists(Shard shard, TableName table) {
        return shard.store().get(key(shard, table)) != null;
    }

    /**
     * Lifts one tenant's hold, or every hold on the table. Returns whether there was any.
     */
    public static boolean release(Shard shard, TableName table, @Nullable String tenant) {
        try (DbConnection db = shard.server().connect()) {
            TableLock.take(db, table);
            boolean rows = TableChanges.findCurrent(shard, db, table)
                    .map(archived -> new HoldCatalog(db, archived))
                    .map(holds -> tenant == null ? holds.releaseAll() : holds.releaseTenant(tenant))
                    .orElse(false);
            boolean whole = tenant == null && exists(shard, table);
            if (whole) {
                shard.store().delete(key(shard, table));
            }
            return rows || whole;
        }
    }

    private static String key(Shard shard, TableName table) {
        return shard.folder(table.schema()) + "hold-"
                + Long.toHexString(RowHasher.hashBytes(table.name().getBytes(UTF_8))) + ".json";
    }
}
