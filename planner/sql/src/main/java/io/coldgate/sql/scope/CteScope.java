package io.coldgate.sql.scope;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The CTEs that a query can name: those of one WITH clause, and those of the clauses around it. */
final class CteScope {
    private final @Nullable CteScope outer;
    private final Map<String, QueryExpression> own;

    CteScope(@Nullable CteScope outer, boolean namesIgnoreCase) {
        this.outer = outer;
        this.own = namesIgnoreCase ? new TreeMap<>(String.CASE_INSENSITIVE_ORDER) : new HashMap<>();
    }

    void put(String name, QueryExpression query) {
        own.put(name, query);
    }

    /** The innermost CTE of this name, or null if there is none. */
    @Nullable
    QueryExpression get(String name) {
        QueryExpression query = own.get(name);
        return query != null || outer == null ? query : outer.get(name);
    }
}
