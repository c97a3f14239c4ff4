package io.coldgate.plan.calcite;

import io.coldgate.plan.model.TablePlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Calcite has made of a {@link QueryShape}.
 *
 * @param scans one for each time that a table is read. A CTE's tables are read once for each of its uses.
 * @param tablePlan null unless the gateway can finish the query itself
 * @param failure why Calcite has no plan; null if it has
 */
record ShapePlan(
        List<TableScan> scans,
        @Nullable TablePlan tablePlan,
        @Nullable String failure) {
    static ShapePlan failed(String reason) {
        return new ShapePlan(List.of(), null, reason);
    }

    /** The table with this number, and the restrictions that its rows must meet. */
    record TableScan(int table, List<Placement> restrictions) {}

    /**
     * The restriction with this number, as it has arrived at a table.
     *
     * @param positions for each of its columns, the place among the table's; -1 if it has become an expression
     */
    record Placement(int restriction, List<Integer> positions, Route route) {}

    /** What a restriction has passed on its way to a table. */
    enum Route {
        /** Nothing that changes a value or its type. */
        DIRECT,
        /** A grouping or a set operation, which may give an equal value in place of the row's: {@code 'a'} for {@code 'A '}. */
        FOLDED,
        /** An equality with another table's column. */
        IMPLIED
    }
}
