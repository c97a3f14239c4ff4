package io.coldgate.planner.route;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.session.Refusal;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.table.TableLayout;
import org.jspecify.annotations.Nullable;

/**
 * How a table on the server differs from what its archive holds.
 *
 * @param live null if the server has no such table
 */
record Drift(TableLayout layout, @Nullable LiveTable live) {
    static Drift read(Database db, ArchivedTable table) {
        return new Drift(table.layout(), LiveTable.read(db, table.name()).orElse(null));
    }

    LiveTable requireNone() {
        String difference = live == null ? "it was dropped or renamed" : layout.differenceFrom(live);
        if (difference != null) {
            throw Refusal.CHANGED.of(layout.name(), difference + "; undo that change");
        }
        return requireNonNull(live);
    }
}
