package io.coldgate.archive.catalog;

import io.coldgate.archive.rowid.RowIdSet;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import java.util.ArrayList;
import java.util.List;
import java.util.PrimitiveIterator;

/**
 * The writes that put a table back into its schema's catalog. Only the last of them makes the table visible, so each
 * may be repeated.
 */
public final class CatalogRepair {
    private static final int BATCH_ROWS = 5000;

    /** A row of the list of tables that can no longer be trusted. */
    public record StaleEntry(long id, String folder, boolean ended) {}

    private final DbConnection db;
    private final String shard;
    private final String schema;

    public CatalogRepair(DbConnection db, String shard, String schema) {
        this.db = db;
        this.shard = shard;
        this.schema = schema;
    }

    public List<StaleEntry> remnants() {
        if (!ExistingCatalogTables.read(db, schema).exist()) {
            return List.of();
        }
        String tables = CatalogTables.sql(schema, CatalogTables.TABLES);
        if (db.number("SELECT MAX(format_version) FROM " + tables) > CatalogTables.FORMAT_VERSION) {
            throw new ColdgateException("the catalog of schema " + schema + " has a later format; upgrade Coldgate");
        }
        TableCatalog catalog = new TableCatalog(db, shard);
        return db
                .list(
                        "SELECT table_id, folder, dropped_at IS NOT NULL FROM " + tables,
                        row -> new StaleEntry(row.getLong(1), row.getString(2), row.getBoolean(3)))
                .stream()
                .filter(entry -> !catalog.isIntact(schema, entry.id()))
                .toList();
    }

    /** Must come before {@link #createTables}, whose empty tables would make the entry look sound. */
    public void forget(long tableId) {
        db.update("DELETE FROM " + CatalogTables.sql(schema, CatalogTables.TABLES) + " WHERE table_id = " + tableId);
    }

    public void createTables() {
        CatalogTables.create(db, schema);
    }

    /**
     * Deletes the table's remaining catalog rows, except its tombstones and holds, which may be newer than the
     * manifest.
     */
    public void clear(ArchivedTable table) {
        for (String part : CatalogTables.OF_EACH_TABLE) {
            if (!part.equals(CatalogTables.TOMBSTONES) && !part.equals(CatalogTables.HOLDS)) {
                db.update("DELETE FROM " + table.catalog(part) + " WHERE table_id = " + table.id());
            }
        }
    }

    /** Gives a tombstone to those of the rows that have none. */
    public void addTombstones(ArchivedTable table, RowIdSet rows) {
        List<Long> batch = new ArrayList<>();
        for (PrimitiveIterator.OfLong ids = rows.stream().iterator(); ids.hasNext(); ) {
            batch.add(ids.nextLong());
            if (batch.size() == BATCH_ROWS || !ids.hasNext()) {
                db.update("INSERT IGNORE" + GuardCatalog.tombstoneRows(table, batch, 1, 0));
                batch.clear();
            }
        }
    }

    /**
     * Makes the table visible to gateways and jobs.
     *
     * @param lastJob the highest job id that any file has, so that no later job reuses it
     */
    public void publish(ArchivedTable table, long purgedTo, long epoch, int lastJob, long rows) {
        TableCatalog catalog = new TableCatalog(db, shard);
        db.inTransaction(() -> {
            catalog.insert(table);
            catalog.saveLayout(table);
            catalog.announce(table, true);
            db.update(
                    "INSERT INTO " + table.catalog(CatalogTables.GUARD) + " VALUES (?, ?, FALSE, ?, ?, ?)",
                    table.id(),
                    purgedTo,
                    epoch,
                    epoch,
                    epoch);
            new JobCatalog(db, table).addPlaceholder(lastJob, rows);
        });
    }

    /** Lists the table's archive as one that has ended. */
    public void publishEnded(ArchivedTable table) {
        TableCatalog catalog = new TableCatalog(db, shard);
        db.inTransaction(() -> {
            catalog.insert(table);
            catalog.end(table);
        });
    }
}
