package io.coldgate.plan.calcite;

import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Operator;

/** Tells which conditions a row fails once an outer join has filled it with NULLs. */
final class NullRejection {
    private NullRejection() {}

    /** Whether the condition is certainly not true while all the columns in it are NULL. */
    static boolean failsWithoutRow(Expression condition) {
        return cannotBe(true, condition);
    }

    private static boolean cannotBe(boolean outcome, Expression typed) {
        Expression condition = typed.unwrapped();
        if (condition instanceof Unary negation && negation.operator() == Operator.NOT) {
            return cannotBe(!outcome, negation.operand());
        }
        if (condition instanceof Logical logical && logical.operator() != Operator.XOR) {
            return (logical.operator() == Operator.AND) == outcome
                    ? logical.operands().stream().anyMatch(part -> cannotBe(outcome, part))
                    : logical.operands().stream().allMatch(part -> cannotBe(outcome, part));
        }
        if (condition instanceof Is is) {
            return is.value() == Literal.Kind.NULL && isColumn(is.subject()) && is.negated() == outcome;
        }
        if (condition instanceof Binary binary) {
            return binary.operator().isComparison()
                    && binary.operator() != Operator.NULL_SAFE_EQUAL
                    && (isColumn(binary.left()) || isColumn(binary.right()));
        }
        return isColumn(condition)
                || (condition instanceof Between between
                        && (isColumn(between.subject()) || (isColumn(between.low()) && isColumn(between.high()))))
                || (condition instanceof InList in && isColumn(in.subject()))
                || (condition instanceof Like like && isColumn(like.subject()));
    }

    private static boolean isColumn(Expression operand) {
        return operand.unwrapped() instanceof ColumnRef;
    }
}
