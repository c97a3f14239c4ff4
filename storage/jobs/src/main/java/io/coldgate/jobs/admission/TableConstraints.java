package io.coldgate.jobs.admission;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The unique and foreign keys that MySQL would check for a new row. Coldgate must check them for a row that goes
 * straight to the archive.
 *
 * @param unique the unique keys, starting with the one that identifies a row
 * @param obstacle why they cannot all be checked; null if they can
 */
public record TableConstraints(
        List<KeyConstraint> unique,
        List<Reference> references,
        @Nullable String obstacle) {
    /** A foreign key of the table. */
    public record Reference(KeyConstraint child, TableName parent, List<String> parentColumns) {}

    static TableConstraints of(Shard shard, DbConnection db, TableLayout layout, LiveTable live) {
        List<KeyConstraint> unique = new ArrayList<>();
        List<Reference> references = new ArrayList<>();
        String obstacle = null;
        String first = live.indexOn(layout.key());
        for (LiveTable.UniqueKey key : live.uniqueKeys()) {
            KeyConstraint known =
                    key.whole() ? KeyConstraint.of(key.name(), key.columns(), layout, shard.orders()) : null;
            if (known == null) {
                obstacle = "only MySQL can compare the values of unique key " + key.name();
            } else {
                unique.add(key.name().equals(first) ? 0 : unique.size(), known);
            }
        }
        for (ServerObjects.ForeignKey key : ServerObjects.foreignKeys(db)) {
            if (key.child().equals(live.name())) {
                KeyConstraint known = KeyConstraint.of(key.name(), key.childColumns(), layout, shard.orders());
                if (known == null) {
                    obstacle = "only MySQL can compare the values of foreign key " + key.name();
                } else {
                    references.add(new Reference(known, key.parent(), key.parentColumns()));
                }
            }
        }
        return new TableConstraints(unique, references, obstacle);
    }
}
