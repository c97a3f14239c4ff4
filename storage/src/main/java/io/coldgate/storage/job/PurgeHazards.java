package io.coldgate.storage.job;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.Sql;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.ServerObjects;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.table.Triggers;
import java.util.ArrayList;
import java.util.List;

/**
 * Looks again, inside a purge batch, for what could make a delete lose data: a column that the copy lacks, a DELETE
 * trigger, or a foreign key that points at the table. Any of them can appear in the hours that a purge takes.
 */
final class PurgeHazards {
    /** The search for foreign keys reads every schema, so it may take this share of the purge's time and no more. */
    private static final int FOREIGN_KEY_TIME_SHARE = 10;

    private final Database db;
    private final TableLayout layout;
    private long nextSearchNanos = System.nanoTime();

    PurgeHazards(Database db, TableLayout layout) {
        this.db = db;
        this.layout = layout;
    }

    void requireNone() {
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

    static List<Blocker> deleteTriggers(Database db, TableName name) {
        return Triggers.unguarded(db, name, "DELETE").stream()
                .map(trigger -> new Blocker(
                        "trigger " + trigger.name() + " would fire for every purged row",
                        "put its whole body inside IF " + Triggers.MOVING
                                + " IS NULL THEN ... END IF, or drop it: DROP TRIGGER " + trigger.sql()))
                .toList();
    }

    static List<Blocker> incomingKeys(Database db, TableName name) {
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
