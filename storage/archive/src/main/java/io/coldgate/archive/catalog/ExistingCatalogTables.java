package io.coldgate.archive.catalog;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The catalog tables that exist in a schema.
 *
 * @param views those of them that are views, and so were not made by Coldgate
 */
public record ExistingCatalogTables(String schema, Set<String> names, Set<String> views) {
    static final String REMEDY = "restore it together with its tables, or run `coldgate rebuild`";

    /** Without one of these, the rest cannot be trusted. */
    private static final List<String> ESSENTIAL = List.of(
            CatalogTables.COLUMNS,
            CatalogTables.GUARD,
            CatalogTables.FILES,
            CatalogTables.TOMBSTONES,
            CatalogTables.JOBS);

    /** Throws if any of the catalog tables is a view. */
    static ExistingCatalogTables read(DbConnection db, String schema) {
        ExistingCatalogTables parts = select(db, " AND TABLE_SCHEMA = ?", schema).stream()
                .findFirst()
                .orElse(new ExistingCatalogTables(schema, Set.of(), Set.of()));
        parts.requireNoViews();
        return parts;
    }

    /** The catalogs of every schema that has one, in one query. */
    public static List<ExistingCatalogTables> all(DbConnection db) {
        return select(db, "").stream().filter(ExistingCatalogTables::exist).toList();
    }

    private static List<ExistingCatalogTables> select(DbConnection db, String condition, Object... arguments) {
        Map<String, ExistingCatalogTables> found = new TreeMap<>();
        for (List<String> part : db.list(
                "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_NAME LIKE '!_coldgate!_%' ESCAPE '!'"
                        + condition,
                row -> List.of(row.getString(1), row.getString(2), row.getString(3)),
                arguments)) {
            ExistingCatalogTables parts = found.computeIfAbsent(
                    part.get(0), schema -> new ExistingCatalogTables(schema, new HashSet<>(), new HashSet<>()));
            parts.names.add(part.get(1));
            if (part.get(2).equals("VIEW")) {
                parts.views.add(part.get(1));
            }
        }
        return List.copyOf(found.values());
    }

    /** Throws if a catalog table is a view, since Coldgate's account would run whatever the view selects. */
    public void requireNoViews() {
        if (!views.isEmpty()) {
            throw new ColdgateException(new TableName(schema, views.iterator().next())
                    + " is a view with the name of a catalog table; drop it");
        }
    }

    boolean exist() {
        return names.contains(CatalogTables.TABLES);
    }

    /** Whether it has the tables that came after format 1. */
    public boolean isCurrent() {
        return names.contains(CatalogTables.FENCES) && names.contains(CatalogTables.IDENTITIES);
    }

    List<String> missing() {
        return ESSENTIAL.stream().filter(name -> !names.contains(name)).toList();
    }

    public void requireAll() {
        if (!missing().isEmpty()) {
            throw new ColdgateException(
                    "the catalog of schema " + schema + " lacks " + String.join(" and ", missing()) + "; " + REMEDY);
        }
    }
}
