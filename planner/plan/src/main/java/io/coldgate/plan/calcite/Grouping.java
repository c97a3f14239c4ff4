package io.coldgate.plan.calcite;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The keys and aggregates of a block that folds rows. They become a derived table, over which the rest of the block is
 * plain: Calcite has no rule for MySQL's columns that are neither grouped nor aggregated.
 */
final class Grouping {
    private final String alias;
    private final List<String> keys;
    private final Map<String, Integer> columns = new LinkedHashMap<>();

    Grouping(String alias, List<String> keys) {
        this.alias = alias;
        this.keys = keys.stream().distinct().toList();
        this.keys.forEach(this::column);
    }

    /** The derived table's column for a key or an aggregate. */
    String column(String expression) {
        return alias + ".C" + columns.computeIfAbsent(expression, unused -> columns.size());
    }

    int width() {
        return columns.size();
    }

    boolean isKey(String expression) {
        return columns.getOrDefault(expression, keys.size()) < keys.size();
    }

    /** The derived table's column for a table's column. */
    String valueOf(String column) {
        return column(isKey(column) ? column : "ANY_VALUE(" + column + ")");
    }

    /** The derived table, once every column has been asked for. {@code rows} runs from FROM to the end of WHERE. */
    String table(String rows, boolean rollup) {
        if (columns.isEmpty()) {
            column("COUNT(*)");
        }
        String listed = String.join(", ", keys);
        return "(SELECT " + QueryNormalizer.selectList(List.copyOf(columns.keySet())) + rows
                + (keys.isEmpty() ? "" : " GROUP BY " + (rollup ? "ROLLUP(" + listed + ")" : listed)) + ") AS " + alias;
    }
}
