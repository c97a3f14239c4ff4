package io.coldgate.plan.aggregate;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Operator;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate of one column, perhaps scaled by a positive constant. Scaling the column's total gives the same digits
 * as scaling each row.
 *
 * @param factor what to write after the total, such as {@code * 2}; or nothing
 */
record ScaledAggregate(Term term, String factor) {
    /** Leaves room for a factor, a total and an average within a DECIMAL's 65 digits, 30 after the point. */
    private static final int MAX_PRECISION = 30;

    private static final int MAX_SCALE = 9;

    private static final int MAX_FACTOR_DIGITS = 9;
    private static final int MAX_FACTOR_SCALE = 6;

    /** Null if the argument is anything else. */
    static @Nullable ScaledAggregate of(
            QueryContext context, TableRef table, Operation operation, Expression argument) {
        if (!(argument.unwrapped() instanceof Binary scaled)) {
            Term term = term(context, table, operation, argument);
            return term == null ? null : new ScaledAggregate(term, "");
        }
        boolean factorLeads =
                scaled.operator() == Operator.TIMES && scaled.left().unwrapped() instanceof Literal;
        Term term = term(context, table, operation, factorLeads ? scaled.right() : scaled.left());
        return term != null
                        && (factorLeads ? scaled.left() : scaled.right()).unwrapped() instanceof Literal factor
                        && isSmallAndPositive(factor)
                        && isExact(context, term.source().type(), scaled.operator(), factor)
                ? new ScaledAggregate(term, " " + scaled.operator().sql() + " " + factor.value())
                : null;
    }

    private static @Nullable Term term(QueryContext context, TableRef table, Operation operation, Expression column) {
        ColumnResolver.Origin origin = context.columns().resolve(column);
        return origin != null && origin.table().equals(table) && origin.filterable()
                ? new Term(operation, origin.column())
                : null;
    }

    private static boolean isSmallAndPositive(Literal factor) {
        if (factor.kind() != Literal.Kind.INTEGER && factor.kind() != Literal.Kind.DECIMAL) {
            return false;
        }
        BigDecimal value = new BigDecimal(factor.value());
        return value.signum() > 0
                && value.scale() <= MAX_FACTOR_SCALE
                && value.precision() - value.scale() <= MAX_FACTOR_DIGITS;
    }

    private static boolean isExact(QueryContext context, ColumnType type, Operator operator, Literal factor) {
        if (type.family() != TypeFamily.INTEGER
                && (type.family() != TypeFamily.DECIMAL
                        || type.precision() > MAX_PRECISION
                        || type.scale() > MAX_SCALE)) {
            return false;
        }
        boolean integer = factor.kind() == Literal.Kind.INTEGER;
        if (operator == Operator.TIMES) {
            // One row's product can overflow a BIGINT, which is an error that the total would hide.
            return !(type.declared().startsWith("bigint") && integer);
        }
        BigDecimal divisor = new BigDecimal(factor.value());
        int zeros = divisor.precision() - 1;
        if (operator != Operator.DIVIDE
                || !integer
                || zeros == 0
                || divisor.compareTo(BigDecimal.TEN.pow(zeros)) != 0) {
            return false;
        }
        // A quotient gets as many more digits as the session's div_precision_increment says.
        int digits = context.session()
                .describe(RawSql.format("SELECT 1 / %s", factor.value()))
                .get(0)
                .decimals();
        return digits >= zeros && digits <= MAX_SCALE;
    }
}
