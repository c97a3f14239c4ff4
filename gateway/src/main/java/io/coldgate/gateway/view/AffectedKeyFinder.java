package io.coldgate.gateway.view;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.plan.view.KeyLookupPath;
import io.coldgate.plan.view.PlainLiterals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys of a view that changed rows affect. MySQL evaluates the key's expressions over a temporary table of
 * the rows' images.
 */
final class AffectedKeyFinder {
    /** A change that reaches more keys than this is left to a sweep. */
    private static final int MAX_KEYS = 100_000;

    private final ViewConnections connections;
    private final Map<KeyLookupPath, String> tables = new HashMap<>();

    AffectedKeyFinder(ViewConnections connections) {
        this.connections = connections;
    }

    /**
     * Null if there are too many.
     *
     * @param images the literals of the columns that the route starts from
     */
    @Nullable
    Set<List<String>> keys(KeyLookupPath route, Set<List<String>> images) {
        KeyLookupPath.Step first = route.steps().get(0);
        String table = tables.computeIfAbsent(route, unused -> {
            String name = CatalogTables.PREFIX + "images_" + tables.size();
            ViewTable.createTemporary(connections.direct(), name, first.matched(), column -> false, "");
            return name;
        });
        connections.refill(table, first.matched(), images);
        Set<List<String>> values = new HashSet<>();
        read(connections.direct(), first.select(table), first, values);
        for (KeyLookupPath.Step step : route.steps().subList(1, route.steps().size())) {
            List<String> lookUps = step.lookUps(values);
            values = new HashSet<>();
            for (String query : lookUps) {
                read(connections.gateway(), query + " LIMIT " + (MAX_KEYS + 1), step, values);
                if (values.size() > MAX_KEYS) {
                    return null;
                }
            }
        }
        return values;
    }

    static void read(DbConnection db, String query, KeyLookupPath.Step step, Set<List<String>> into) {
        db.stream(query, row -> {
            List<String> literals = new ArrayList<>();
            for (KeyLookupPath.Output output : step.outputs()) {
                literals.add(PlainLiterals.of(output.type(), row.getBytes(literals.size() + 1)));
            }
            into.add(literals);
        });
    }
}
