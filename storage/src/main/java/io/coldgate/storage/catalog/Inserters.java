package io.coldgate.storage.catalog;

import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.DatabaseException;
import java.util.List;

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

    /** Whether the account is shown others' statements, as {@link #running} needs: whether it has PROCESS. */
    public static boolean canWatch(Database db) {
        try {
            db.strings("SELECT 1 FROM information_schema.INNODB_TRX LIMIT 1");
            return true;
        } catch (DatabaseException e) {
            if (!e.denied()) {
                throw e;
            }
            return false;
        }
    }

    /**
     * Names the statements that may be inserting into the table now. One goes on after its gateway or client has gone, and one
     * that has drawn an AUTO_INCREMENT value needed no lease.
     */
    public List<String> running() {
        return db.strings(
                "SELECT CONCAT(ID, ' ', CRC32(INFO)) FROM information_schema.PROCESSLIST WHERE ID <> CONNECTION_ID() AND UPPER(INFO) NOT LIKE 'SELECT%'"
                        + " AND (LOCATE('INSERT', UPPER(INFO)) OR LOCATE('LOAD DATA', UPPER(INFO))) AND LOCATE(UPPER(?), UPPER(INFO))",
                table.name().name().replaceFirst("(?s)[^\\w$].*", ""));
    }
}
