package io.coldgate.plan.repair;

import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Query.Select;
import java.util.HashSet;
import java.util.Set;

/**
 * MariaDB's ROWNUM() counts rows as they are read. In a block with ORDER BY, the server may read them in that order
 * from an index, or sort them afterwards. Staged rows have no index, so such a block is refused.
 */
record RowNumbers(QueryContext context) {
    void check(QueryBlock block) {
        Select select = block.select();
        boolean sorts =
                !select.orderBy().isEmpty() || !block.query().outerOrderBy().isEmpty();
        if (sorts
                && context.sql().dialect().version().mariaDb()
                && select.own(Call.class).stream().anyMatch(call -> call.is("ROWNUM"))
                && readsUnsortedArchive(block, new HashSet<>())) {
            throw Refusal.SYNTAX.of("ROWNUM() ... ORDER BY");
        }
    }

    /** A derived table that sorts its rows hands them over in that order, whichever tier they come from. */
    private boolean readsUnsortedArchive(QueryBlock block, Set<QueryBlock> seen) {
        return seen.add(block)
                && block.tables().stream().anyMatch(table -> {
                    QueryExpression query = table.query();
                    QueryBlock only = query == null ? null : query.only();
                    return query == null
                            ? context.archives().containsKey(table)
                            : (only == null || only.select().orderBy().isEmpty())
                                    && query.blocks().stream().anyMatch(inner -> readsUnsortedArchive(inner, seen));
                });
    }
}
