package io.coldgate.plan.rewrite;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Replaces a derived table that only picks columns and rows of an archived table by that table. Views and BI tools wrap
 * tables so, and the query around them can then be merged, or aggregated in the gateway.
 */
record DerivedTableFlattener(WrappedTable table) {
    void applyIfSafe(Edits edits) {
        TableRef wrapper = table.wrapper();
        Expression where = table.inner().select().where();
        boolean plain = wrapper.node() instanceof DerivedTable derived
                && !derived.lateral()
                && derived.columns().isEmpty();
        boolean wholeRows = selectsWholeRows();
        if (plain
                && (where == null || isMovable(where))
                && (wrapper.block().tables().size() == 1 || (wholeRows && where == null))
                && (wholeRows || hidesNothingUsed())) {
            table.unwrap(edits);
        }
    }

    /** A stored function is no obstacle, since the server's optimizer moves such a condition too. */
    private boolean isMovable(Expression where) {
        return table.condition() != null && !new VolatilityCheck(table.sql().root(), name -> false).isVolatile(where);
    }

    private boolean selectsWholeRows() {
        List<SelectItem> items = table.inner().select().items();
        return items.size() == 1
                && items.get(0).expression() instanceof Star
                && table.archive().layout().columns().stream().noneMatch(Column::invisible);
    }

    /** Whether each entry is a column under its own name, and the outer block could not tell if there were more. */
    private boolean hidesNothingUsed() {
        Set<Column> shown = new HashSet<>();
        for (SelectItem item : table.inner().select().items()) {
            Column column = table.column(item.expression());
            if (column == null || (item.alias() != null && !item.alias().equalsIgnoreCase(column.name()))) {
                return false;
            }
            shown.add(column);
        }
        Select outer = table.wrapper().block().select();
        return outer.items().stream().noneMatch(item -> item.expression() instanceof Star)
                && outer.all(ColumnRef.class).stream()
                        .filter(name -> !table.wrapper().node().contains(name))
                        .map(name -> table.archive().layout().column(name.name()))
                        .allMatch(column -> column == null || shown.contains(column));
    }
}
