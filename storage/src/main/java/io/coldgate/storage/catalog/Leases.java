package io.coldgate.storage.catalog;

import static java.util.stream.Collectors.joining;

import io.coldgate.storage.mysql.Database;
import java.time.Duration;
import java.util.Collection;
import java.util.List;

/**
 * How a first purge knows that every gateway answers for the table.
 *
 * <p>A gateway trusts what it read from the catalog for {@link #DURATION} and no longer, so after that long none can
 * route a new statement in ignorance. Its lease row covers the statements that it let through earlier and that are
 * still running: the row lists a table only once they have ended. It lists an {@link Intent} in the same way.
 */
public final class Leases {
    public static final Duration DURATION = Duration.ofSeconds(4);

    private Leases() {}

    public static void renew(Database db, String schema, String gatewayId, String address, Collection<Long> tableIds) {
        db.update(
                "REPLACE INTO " + CatalogTables.sql(schema, CatalogTables.LEASES)
                        + " VALUES (?, ?, UTC_TIMESTAMP(3) + INTERVAL ? SECOND, ?)",
                gatewayId,
                address,
                DURATION.toSeconds(),
                tableIds.stream().map(Object::toString).collect(joining(",")));
    }

    /** The addresses of live gateways that may still be running a statement in ignorance of the table. */
    public static List<String> lagging(Database db, ArchivedTable table) {
        return lagging(db, table.name().schema(), table.id());
    }

    /** As {@link #lagging(Database, ArchivedTable)}, for the id of a table or of an intent. */
    public static List<String> lagging(Database db, String schema, long id) {
        String leases = CatalogTables.sql(schema, CatalogTables.LEASES);
        db.update("DELETE FROM " + leases + " WHERE expires_at < UTC_TIMESTAMP(3)");
        return db.strings("SELECT address FROM " + leases + " WHERE NOT FIND_IN_SET(?, table_ids)", Long.toString(id));
    }
}
