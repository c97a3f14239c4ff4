package io.coldgate.plan.aggregate;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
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

    /** Null if the argument is anything else. */
    static @Nullable ScaledAggregate of(QueryContext context, TableRef table, Operation operation, Span argument) {
        Statement sql = context.sql();
        Span span = sql.unwrapped(argument);
        Term plain = term(context, table, operation, span);
        if (plain != null || span.size() < 3) {
            return plain == null ? null : new ScaledAggregate(plain, "");
        }
        boolean leads = isFactor(sql.get(span.from())) && sql.is(span.from() + 1, "*");
        Token constant = sql.get(leads ? span.from() : span.to() - 1);
        Token operator = sql.get(leads ? span.from() + 1 : span.to() - 2);
        Term term = term(
                context,
                table,
                operation,
                leads ? new Span(span.from() + 2, span.to()) : new Span(span.from(), span.to() - 2));
        return term != null
                        && isFactor(constant)
                        && isExact(context, term.source().type(), operator, constant)
                ? new ScaledAggregate(term, " " + operator.text() + " " + constant.text())
                : null;
    }

    private static @Nullable Term term(QueryContext context, TableRef table, Operation operation, Span span) {
        ColumnName name = ColumnName.of(context.sql(), span);
        ColumnResolver.Origin origin = name == null || name.isStar(context.sql())
                ? null
                : context.columns().resolve(name);
        return origin != null && origin.table().equals(table) && origin.filterable()
                ? new Term(operation, origin.column())
                : null;
    }

    private static boolean isFactor(Token token) {
        return token.kind() == Token.Kind.NUMBER
                && token.text().matches("\\d{1,9}(\\.\\d{1,6})?")
                && new BigDecimal(token.text()).signum() > 0;
    }

    private static boolean isExact(QueryContext context, ColumnType type, Token operator, Token constant) {
        if (type.family() != TypeFamily.INTEGER
                && (type.family() != TypeFamily.DECIMAL
                        || type.precision() > MAX_PRECISION
                        || type.scale() > MAX_SCALE)) {
            return false;
        }
        if (operator.is("*")) {
            // One row's product can overflow a BIGINT, which is an error that the total would hide.
            return !(type.declared().startsWith("bigint") && constant.isInteger());
        }
        if (!operator.is("/") || !constant.text().matches("10+")) {
            return false;
        }
        // A quotient gets as many more digits as the session's div_precision_increment says.
        int digits = context.session()
                .describe("SELECT 1 / " + constant.text())
                .get(0)
                .decimals();
        return digits >= constant.text().length() - 1 && digits <= MAX_SCALE;
    }
}
