package io.coldgate.storage.catalog;

import io.coldgate.storage.mysql.Database;

/**
 * How a job knows that no gateway will let an INSERT repeat the key of a row that it is about to archive.
 *
 * <p>A gateway that relays INSERTs without the guard has a row here, and checks their keys against every file that it knows,
 * purged or not. A job that has added files asks each row's holder to look again, and waits until each has answered that
 * its earlier INSERTs have ended. A holder reads the files only after it has written its row.
 */
public final class Inserters {
    private final Database db;
    private final ArchivedTable table;
    private final String rows;
    private final String ofTable;

    public Inserters(Database db, ArchivedTable table) {
        this.db = db;
        this.table = table;
        this.rows = table.catalog(CatalogTables.INSERTERS);
        this.ofTable = " WHERE table_id = " + table.id();
    }

    private static String expiry() {
        return "UTC_TIMESTAMP(3) + INTERVAL " + Leases.DURATION.toSeconds() + " SECOND";
    }

    public long join(String holder) {
        return db.update("INSERT INTO " + rows + " VALUES (?, ?, " + expiry() + ", 0, 0)", table.id(), holder);
    }

    /** How often jobs have asked the holder, or -1 if its row is gone. */
    public long asked(String holder) {
        return db.number("SELECT asked + 1 FROM " + rows + ofTable + " AND holder = ?", holder) - 1;
    }

    /** Returns false if the row has expired, after which no job waits for it. */
    public boolean renew(String holder, long answered) {
        return db.update(
                        "UPDATE " + rows + " SET expires_at = " + expiry() + ", answered = ?" + ofTable
                                + " AND holder = ? AND expires_at >= UTC_TIMESTAMP(3)",
                        answered,
                        holder)
                == 1;
    }

    public long leave(String holder) {
        return db.update("DELETE FROM " + rows + ofTable + " AND holder = ?", holder);
    }

    /** For a job whose files are committed to the catalog. Returns how many gateways were asked. */
    public long ask() {
        return db.update("UPDATE " + rows + " SET asked = asked + 1" + ofTable);
    }

    /** Whether a live gateway has not answered yet.  */
    public boolean anyBehind() {
        db.update("DELETE FROM " + rows + ofTable + " AND expires_at < UTC_TIMESTAMP(3)");
        return db.number("SELECT COUNT(*) FROM " + rows + ofTable + " AND answered < asked") > 0;
    }
}
