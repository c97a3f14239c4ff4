package io.coldgate.plan.model;

import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Query.LimitClause;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** The rows that LIMIT keeps. */
public record Limit(long offset, long count) {
    private static final BigDecimal MOST = BigDecimal.valueOf(Long.MAX_VALUE / 2);

    /**
     * Null for a form that only the server knows.
     *
     * @param otherwise the count where there is no clause
     */
    public static @Nullable Limit of(SessionProbe session, Statement sql, QueryBlock block, long otherwise) {
        LimitClause clause = block.select().limit();
        if (clause == null) {
            return new Limit(0, Math.min(otherwise, MOST.longValue()));
        }
        ConstantEvaluator constants = new ConstantEvaluator(session, sql);
        long offset = clause.offset() == null ? 0 : number(constants, clause.offset());
        long count = clause.count() == null || !clause.plain() ? -1 : number(constants, clause.count());
        return offset < 0 || count < 0 ? null : new Limit(offset, count);
    }

    /** Negative unless the value is a whole number. */
    private static long number(ConstantEvaluator constants, Expression value) {
        return constants.literal(value) instanceof Constant.Exact number
                        && number.value().scale() == 0
                ? number.value().min(MOST).longValue()
                : -1;
    }

    /** How many rows must be found. */
    public long end() {
        return count == 0 ? 0 : offset + count;
    }
}
