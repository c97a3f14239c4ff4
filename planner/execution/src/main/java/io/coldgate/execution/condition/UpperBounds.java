package io.coldgate.execution.condition;

import io.coldgate.execution.condition.ConditionOperands.Kind;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Parenthesized;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.Select;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the subqueries of a job's condition that bound a value from above, as in {@code id < (SELECT MAX(id) - 100 FROM t)}.
 * A maximum over some of the rows is no higher than over all, so unseen rows can only make fewer rows match.
 */
final class UpperBounds {
    /** Months and years are left out: they map several days to one, and so can turn the order of two times round. */
    private static final Set<String> FIXED_UNITS = Set.of("SECOND", "MINUTE", "HOUR", "DAY", "WEEK");

    private UpperBounds() {}

    static List<QueryBlock> in(QueryStructure structure, ConditionOperands operands) {
        List<QueryBlock> bounds = new ArrayList<>();
        for (ConditionTerm term : operands.terms()) {
            Expression higher = higherSide(term.expression());
            if (higher != null
                    && withoutOffsets(higher) instanceof Subquery subquery
                    && subquery.query() instanceof Select) {
                QueryBlock block = structure.queryOf(subquery).blocks().get(0);
                if (selectsMaximum(block, operands)) {
                    bounds.add(block);
                }
            }
        }
        return bounds;
    }

    private static @Nullable Expression higherSide(Expression term) {
        if (!(term instanceof Binary comparison)) {
            return null;
        }
        return switch (comparison.operator()) {
            case LESS, LESS_OR_EQUAL -> comparison.right();
            case GREATER, GREATER_OR_EQUAL -> comparison.left();
            default -> null;
        };
    }

    private static boolean selectsMaximum(QueryBlock block, ConditionOperands operands) {
        Select select = block.select();
        if (block.tables().size() == 1
                && select.items().size() == 1
                && select.groupBy().isEmpty()
                && select.having() == null
                && select.limit() == null
                && withoutOffsets(select.items().get(0).expression()) instanceof Call call
                && call.is("MAX")
                && call.window() == null
                && call.arguments().get(0).unwrapped() instanceof ColumnRef column) {
            // Text is left out, as a comparison may order it differently from MAX.
            Kind kind = operands.of(column).kind();
            return kind == Kind.NUMBER || kind.hasDate();
        }
        return false;
    }

    /** Without the constants that are added to it or subtracted from it. */
    private static Expression withoutOffsets(Expression value) {
        return value.unwrapped() instanceof Binary sum
                        && (sum.operator() == Operator.PLUS || sum.operator() == Operator.MINUS)
                        && sum.right().all(Node.class).stream().allMatch(UpperBounds::isPartOfOffset)
                ? withoutOffsets(sum.left())
                : value.unwrapped();
    }

    private static boolean isPartOfOffset(Node node) {
        return node instanceof Parenthesized
                || (node instanceof Literal literal && literal.isNumber())
                || (node instanceof Unary sign && sign.operator().isArithmetic())
                || (node instanceof Binary binary && binary.operator().isArithmetic())
                || (node instanceof Interval interval && FIXED_UNITS.contains(interval.unit()));
    }
}
