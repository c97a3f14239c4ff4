package io.coldgate.archive.catalog;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import java.util.List;

/** Brings a schema's catalog from format 1 to the current one. It may be interrupted and repeated. */
public final class CatalogUpgrade {
    /** Gateways of format 1 renew a row here every second. Jobs no longer wait for those rows. */
    private static final String LEASES = CatalogTables.PREFIX + "leases";

    private static final String INSERTERS = CatalogTables.PREFIX + "inserters";
    private static final List<String> OBSOLETE = List.of(LEASES, INSERTERS);
    private static final String STAND_IN = "'later release'";
    private static final String NEVER = "'9999-01-01'";

    private CatalogUpgrade() {}

    /** Does nothing to a catalog that is current, absent or damaged, or on a read-only server. */
    public static void run(DbConnection db, String schema) {
        ExistingCatalogTables parts = ExistingCatalogTables.read(db, schema);
        if (!parts.exist() || !parts.missing().isEmpty()) {
            return;
        }
        String tables = CatalogTables.sql(schema, CatalogTables.TABLES);
        String old = " WHERE format_version BETWEEN 1 AND " + (CatalogTables.FORMAT_VERSION - 1);
        if ((parts.isCurrent() && db.number("SELECT COUNT(*) FROM " + tables + old) == 0) || db.isReadOnly()) {
            return;
        }
        if (parts.names().containsAll(OBSOLETE)) {
            // This row looks like a gateway that never answers. It stops any job of format 1, which would not know how
            // to wait for a current gateway.
            db.update("INSERT IGNORE INTO " + CatalogTables.sql(schema, LEASES) + " VALUES (" + STAND_IN
                    + ", 'of a later release', " + NEVER + ", '')");
            db.update("INSERT IGNORE INTO " + CatalogTables.sql(schema, INSERTERS) + " SELECT table_id, " + STAND_IN
                    + ", " + NEVER + ", 0, 0 FROM " + tables);
            List<String> gateways = db.strings("SELECT address FROM " + CatalogTables.sql(schema, LEASES)
                    + " WHERE expires_at > UTC_TIMESTAMP(3) AND gateway_id <> " + STAND_IN);
            if (!gateways.isEmpty()) {
                throw new ColdgateException("the catalog of schema " + schema + " must be upgraded, and gateway "
                        + gateways.get(0) + " is of an earlier release; upgrade every gateway first");
            }
        }
        // The version goes first: from then on, an earlier release refuses the schema.
        db.update("UPDATE " + tables + " SET format_version = " + CatalogTables.FORMAT_VERSION + old);
        CatalogTables.create(db, schema);
        try {
            OBSOLETE.forEach(table -> db.update("DROP TABLE IF EXISTS " + CatalogTables.sql(schema, table)));
        } catch (DatabaseException e) {
            // DROP is an optional grant, and the tables do no harm.
            if (!e.denied()) {
                throw e;
            }
        }
    }
}
