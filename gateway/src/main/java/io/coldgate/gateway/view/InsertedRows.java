package io.coldgate.gateway.view;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.plan.view.AdditivePlan;
import io.coldgate.plan.view.KeyLookupPath;
import io.coldgate.plan.view.KeyScope;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The rows that a batch has inserted into the source of an additive view, in a temporary table. */
final class InsertedRows {
    private static final String TABLE = CatalogTables.PREFIX + "inserted";

    private final ViewConnections connections;
    private final DbConnection db;
    private final AdditivePlan plan;

    InsertedRows(ViewConnections connections, AdditivePlan plan) {
        this.connections = connections;
        this.db = connections.direct();
        this.plan = plan;
        // IS NULL finds a zero date only in a column that is NOT NULL.
        ViewTable.createTemporary(db, TABLE, plan.inputs(), column -> !column.nullable(), "");
    }

    AdditivePlan plan() {
        return plan;
    }

    void load(List<List<String>> rows) {
        connections.refill(TABLE, plan.inputs(), rows);
    }

    /** The keys of those rows that are in the scopes, as {@link AffectedKeyFinder} gives them. */
    Set<List<String>> keysIn(List<KeyScope> scopes) {
        KeyLookupPath.Step step = plan.route().steps().get(0);
        Set<List<String>> keys = new HashSet<>();
        scopes.forEach(scope ->
                AffectedKeyFinder.read(db, step.select(TABLE) + " WHERE " + plan.condition(scope), step, keys));
        return keys;
    }

    void discard(List<KeyScope> scopes) {
        scopes.forEach(scope -> db.update("DELETE IGNORE FROM " + TABLE + " WHERE " + plan.condition(scope)));
    }

    /** The view's query over these rows. */
    String query() {
        return plan.select(TABLE);
    }
}
