package io.coldgate.plan.calcite;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query in Calcite's SQL, without its values or names. Queries with equal shapes share a plan.
 *
 * @param sql names the query's n-th table {@code T<n>}, and that table's columns {@code C0}, {@code C1} and so on
 * @param tables the columns of each; none for a derived table or CTE
 */
record QueryShape(String sql, List<List<Field>> tables) {
    /**
     * A column.
     *
     * @param family null if it is not known
     * @param archived its definition, if its table is archived
     */
    record Field(@Nullable TypeFamily family, @Nullable Column archived) {}
}
