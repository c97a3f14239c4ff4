package io.coldgate.plan.repair;

import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Quantified;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression.Join;
import org.jspecify.annotations.Nullable;

/**
 * A comparison with each row of a subquery: IN, ANY, SOME or ALL. IN counts as {@code = ANY}, and NOT IN as {@code <> ALL}.
 *
 * @param node the whole comparison
 */
public record SubqueryComparison(
        Expression node, Expression subject, Operator operator, boolean all, Subquery subquery) {
    /** Null if the node is anything else. */
    static @Nullable SubqueryComparison of(@Nullable Node node) {
        if (node instanceof InSubquery in) {
            return new SubqueryComparison(
                    in, in.subject(), in.negated() ? Operator.NOT_EQUAL : Operator.EQUAL, in.negated(), in.subquery());
        }
        return node instanceof Quantified each
                ? new SubqueryComparison(each, each.subject(), each.operator(), each.all(), each.subquery())
                : null;
    }

    /** The comparison that takes this query's rows, or null. */
    public static @Nullable SubqueryComparison around(Statement sql, QueryExpression query) {
        if (!(sql.parent(query.node()) instanceof Subquery subquery)) {
            return null;
        }
        SubqueryComparison comparison = of(sql.parent(subquery));
        return comparison != null && comparison.subquery.equals(subquery) ? comparison : null;
    }

    boolean testsEquality() {
        return operator == Operator.EQUAL || operator == Operator.NOT_EQUAL;
    }

    /** Whether the server turns it into a semijoin. Otherwise the server compares a copy of the subject, whose type can differ. */
    boolean becomesJoin(QueryStructure structure) {
        QueryBlock outer = structure.blockOf(node);
        QueryBlock inner = structure.queryOf(subquery).only();
        return operator == Operator.EQUAL
                && !all
                && outer != null
                && outer.select().conjuncts().contains(node)
                && !outer.select().anyMatch(SubqueryComparison::fixesJoinOrder)
                && inner != null
                && subquery.query() instanceof Select select
                && !inner.tables().isEmpty()
                && !inner.aggregates()
                && !inner.hasWindowFunction()
                && select.having() == null
                && select.orderBy().isEmpty()
                && select.limit() == null;
    }

    private static boolean fixesJoinOrder(Node node) {
        return (node instanceof Select select && select.options().contains("STRAIGHT_JOIN"))
                || (node instanceof Join join && join.kind() == Join.Kind.STRAIGHT);
    }
}
