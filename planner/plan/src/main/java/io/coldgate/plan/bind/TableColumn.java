package io.coldgate.plan.bind;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.scope.TableRef;
import org.jspecify.annotations.Nullable;

/**
 * A column of one entry of a FROM clause.
 *
 * @param position its place among that entry's columns, from 0
 * @param family null for a derived table or CTE, whose query decides
 * @param archived the column's definition, if the table is archived
 * @param visible whether {@code *} includes it
 * @param shared whether USING or NATURAL has made one column of this and another
 */
public record TableColumn(
        TableRef table,
        int position,
        String name,
        @Nullable TypeFamily family,
        @Nullable Column archived,
        boolean visible,
        boolean shared)
        implements Binding {
    TableColumn asShared() {
        return new TableColumn(table, position, name, family, archived, visible, true);
    }
}
