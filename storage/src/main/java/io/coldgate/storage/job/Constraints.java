package io.coldgate.storage.job;

import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.ServerObjects;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.table.TableName;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What MySQL would check of a new row, and Coldgate must when the row does not go there.
 *
 * @param unique the key that names a row first
 * @param obstacle why they cannot all be checked; null if they can
 */
record Constraints(
        List<Constraint> unique,
        List<Reference> references,
        @Nullable String obstacle) {
    /** A foreign key of the table. */
    record Reference(Constraint child, TableName parent, List<String> parentColumns) {}

    static Constraints of(Shard shard, Database db, TableLayout layout, LiveTable live) {
        List<Constraint> unique = new ArrayList<>();
        List<Reference> references = new ArrayList<>();
        String obstacle = null;
        String first = live.indexOn(layout.key());
        for (LiveTable.UniqueKey key : live.uniqueKeys()) {
            Constraint known = key.whole() ? Constraint.of(key.name(), key.columns(), layout, shard.orders()) : null;
            if (known == null) {
                obstacle = "only MySQL can compare the values of unique key " + key.name();
            } else {
                unique.add(key.name().equals(first) ? 0 : unique.size(), known);
            }
        }
        for (ServerObjects.ForeignKey key : ServerObjects.foreignKeys(db)) {
            if (key.child().equals(live.name())) {
                Constraint known = Constraint.of(key.name(), key.childColumns(), layout, shard.orders());
                if (known == null) {
                    obstacle = "only MySQL can compare the values of foreign key " + key.name();
                } else {
                    references.add(new Reference(known, key.parent(), key.parentColumns()));
                }
            }
        }
        return new Constraints(unique, references, obstacle);
    }
}
