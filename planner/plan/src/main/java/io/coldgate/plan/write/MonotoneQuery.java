package io.coldgate.plan.write;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Cte;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.SetOperation;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import java.util.HashSet;
import java.util.Set;

/**
 * Tells whether a query's result can only grow when its tables get further rows. Under {@code MAX(id)}, {@code LIMIT},
 * {@code NOT EXISTS} or an outer join, a further row can also remove one from the result.
 */
public final class MonotoneQuery {
    private MonotoneQuery() {}

    /** False where that is not certain. The caller must rule out views, whose text this does not see. */
    public static boolean onlyGrows(QueryStructure query) {
        Set<Span> growing = new HashSet<>();
        for (QueryBlock block : query.blocks()) {
            if (InsertSelectWidener.combinesRows(block) || block.hasOuterJoin()) {
                return false;
            }
            for (Expression conjunct : block.select().conjuncts()) {
                if (conjunct instanceof Exists exists) {
                    growing.add(exists.subquery().span());
                } else if (conjunct instanceof InSubquery in && !in.negated()) {
                    growing.add(in.subquery().span());
                }
            }
        }
        Node root = query.sql().root();
        root.all(DerivedTable.class)
                .forEach(table -> growing.add(table.subquery().span()));
        root.all(Cte.class).forEach(table -> growing.add(table.subquery().span()));
        return !root.anyMatch(node -> node instanceof LimitClause
                || (node instanceof Subquery && !growing.contains(node.span()))
                || (node instanceof SetOperation operation
                        && operation.operators().stream().anyMatch(operator -> operator.startsWith("EXCEPT"))));
    }
}
