package io.coldgate.plan.model;

import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Statement;
import java.math.BigDecimal;
import java.util.List;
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
        Span span = block.clause(QueryBlock.Clause.LIMIT);
        if (span.isEmpty()) {
            return new Limit(0, Math.min(otherwise, MOST.longValue()));
        }
        boolean offsetFirst = sql.is(span.from() + 1, ",");
        if (span.size() != 1 && !(span.size() == 3 && (offsetFirst || sql.is(span.from() + 1, "OFFSET")))) {
            return null;
        }
        long[] numbers = new ConstantEvaluator(session, sql)
                .of(List.of(new Span(span.from(), span.from() + 1), new Span(span.to() - 1, span.to()))).stream()
                        .mapToLong(value -> value instanceof Constant.Exact number
                                        && number.value().scale() == 0
                                ? number.value().min(MOST).longValue()
                                : -1)
                        .toArray();
        if (numbers[0] < 0 || numbers[1] < 0) {
            return null;
        }
        return offsetFirst
                ? new Limit(numbers[0], numbers[1])
                : new Limit(span.size() == 1 ? 0 : numbers[1], numbers[0]);
    }

    /** How many rows must be found. */
    public long end() {
        return count == 0 ? 0 : offset + count;
    }
}
