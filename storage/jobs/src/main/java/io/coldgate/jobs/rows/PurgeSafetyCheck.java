package io.coldgate.jobs.rows;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.Triggers;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.Blocker;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks again, inside a purge batch, for what could make a delete lose data: a column that the copy lacks, a DELETE
 * trigger, or a foreign key that points at the table. Any of them can appear in the hours that a purge takes.
 */
public final class PurgeSafetyCheck {
    /** The search for foreign keys reads every schema, so it may take this share of the purge's time and no more. */
    private static final int FOREIGN_KEY_TIME_SHARE = 10;

    private final DbConnection db;
    private final TableLayout layout;
    private long nextSearchNanos = System.nanoTime();

    public PurgeSafetyCheck(DbConnection db, TableLayout layout) {
        this.db = db;
        this.layout = layout;
    }

    public void requireNone() {
        TableName name = layout.name();
        SourceTable.requireUnchanged(layout, LiveTable.read(db, name).orElseThrow());
        List<Blocker> found = new ArrayList<>(deleteTriggers(db, name));
        long start = System.nanoTime();
        if (start - nextSearchNanos >= 0) {
            found.addAll(incomingKeys(db, name));
            nextSearchNanos = start + (System.nanoTime() - start) * FOREIGN_KEY_TIME_SHARE;
        }
        if (!found.isEmpty()) {
            throw new ColdgateException("the purge of " + name + " stopped: " + found.get(0));
        }
    }

    public static List<Blocker> deleteTriggers(DbConnection db, TableName name) {
        return Triggers.unguarded(db, name, "DELETE").stream()
                .map(trigger -> new Blocker(
                        "trigger " + trigger.name() + " would fire for every purged row",
                        "put its whole body inside IF " + RowInserts.MOVING
                                + " IS NULL THEN ... END IF, or drop it: DROP TRIGGER " + trigger.sql()))
                .toList();
    }

    public static List<Blocker> incomingKeys(DbConnection db, TableName name) {
        return db.list(
                "SELECT DISTINCT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME = ?"
                        + " AND TABLE_SCHEMA" + ServerObjects.USER_SCHEMA,
                row -> {
                    TableName child = new TableName(row.getString(1), row.getString(2));
                    return new Blocker(
                            "foreign key " + row.getString(3) + " of " + child
                                    + " points at the table, so a purge would fail or change rows there",
                            "drop it: ALTER TABLE " + child.sql() + " DROP FOREIGN KEY " + Sql.name(row.getString(3)));
                },
                name.schema(),
                name.name());
    }
}
