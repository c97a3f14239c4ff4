package io.coldgate.plan.resolve;

import io.coldgate.core.table.Column;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Finds the columns of an archived table that a query may use. It goes by their names, and so errs towards more. */
public final class NeededColumns {
    private final QueryContext context;

    private NeededColumns(QueryContext context) {
        this.context = context;
    }

    /** At least one, since a row needs a column. */
    public static List<Column> of(QueryContext context, TableRef table) {
        return new NeededColumns(context).of(table);
    }

    private List<Column> of(TableRef table) {
        Node root = context.sql().root();
        Set<String> named = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        root.all(ColumnRef.class).forEach(column -> named.add(column.name()));
        root.all(Join.class).forEach(join -> named.addAll(join.using()));
        List<Column> columns = context.archive(table).layout().columns();
        boolean all = allAreUsed(table);
        List<Column> needed = columns.stream()
                .filter(column -> named.contains(column.name()) || (all && !column.invisible()))
                .toList();
        for (Column column : needed) {
            if (all && column.invisible()) {
                throw Refusal.TYPE_USE.of("INVISIBLE", column.name(), "list the columns in place of *");
            }
        }
        return needed.isEmpty() ? columns.subList(0, 1) : needed;
    }

    /** A star in a derived table needs only what the query around it takes. */
    private boolean allAreUsed(TableRef table) {
        QueryBlock block = table.block();
        if (block.hasNaturalJoin()) {
            return true;
        }
        Select select = block.select();
        boolean starred = select.items().stream()
                .anyMatch(item -> item.expression() instanceof Star star
                        && (star.table() == null
                                || context.names().tables().isCalled(table, star.schema(), star.table())));
        QueryExpression query = block.query();
        if (!starred
                || query.only() == null
                || select.distinct()
                || !select.groupBy().isEmpty()
                || !select.orderBy().isEmpty()) {
            return starred;
        }
        return query.users().isEmpty()
                ? !(context.sql().parent(query.node()) instanceof Subquery subquery
                        && context.sql().parent(subquery) instanceof Exists)
                : !query.columnNames().isEmpty() || query.users().stream().anyMatch(this::allAreUsed);
    }
}
