package io.coldgate.storage.catalog;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Those of a schema's catalog tables that are there. */
record CatalogParts(String schema, Set<String> names) {
    static final String REMEDY = "restore it together with its tables, or run `coldgate rebuild`";

    /** Without one of these, the rest cannot be trusted. */
    private static final List<String> ESSENTIAL = List.of(
            CatalogTables.COLUMNS,
            CatalogTables.GUARD,
            CatalogTables.FILES,
            CatalogTables.TOMBSTONES,
            CatalogTables.JOBS);

    /** Throws if one is a view, since Coldgate's account would run whatever that selects. */
    static CatalogParts read(Database db, String schema) {
        Set<String> names = new HashSet<>();
        for (List<String> part : db.list(
                "SELECT TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME LIKE '!_coldgate!_%' ESCAPE '!'",
                row -> List.of(row.getString(1), row.getString(2)), schema)) {
            if (part.get(1).equals("VIEW")) {
                throw new ColdgateException(
                        new TableName(schema, part.get(0)) + " is a view with the name of a catalog table; drop it");
            }
            names.add(part.get(0));
        }
        return new CatalogParts(schema, names);
    }

    boolean exist() {
        return names.contains(CatalogTables.TABLES);
    }

    List<String> missing() {
        return ESSENTIAL.stream().filter(name -> !names.contains(name)).toList();
    }

    void requireAll() {
        if (!missing().isEmpty()) {
            throw new ColdgateException(
                    "the catalog of schema " + schema + " lacks " + String.join(" and ", missing()) + "; " + REMEDY);
        }
    }
}
