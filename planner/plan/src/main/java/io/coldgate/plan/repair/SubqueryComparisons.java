package io.coldgate.plan.repair;

import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.text.Statement;
import java.util.Set;
import java.util.stream.Stream;

/** Comparisons with each row of a subquery: IN, ANY, SOME and ALL. */
public final class SubqueryComparisons {
    private static final Set<String> QUANTIFIERS = Keywords.of("ANY SOME ALL");

    private SubqueryComparisons() {}

    /** The index of the IN or the comparison that the query's rows are put to, or -1. */
    public static int operatorBefore(Statement sql, QueryExpression query) {
        int open = query.span().from() - 1;
        if (!sql.is(open, "(")) {
            return -1;
        }
        if (sql.is(open - 1, "IN")) {
            return open - 1;
        }
        return sql.get(open - 1).in(QUANTIFIERS) && sql.get(open - 2).in(Keywords.COMPARISONS) ? open - 2 : -1;
    }

    /** Whether the operator compares with a subquery that may not become a join. The server then compares a copy of the subject. */
    static boolean cachesSubject(QueryContext context, Span subject, int operator) {
        Statement sql = context.sql();
        int open = operator + (sql.get(operator + 1).in(QUANTIFIERS) ? 2 : 1);
        if (!Operands.startsQuery(sql, open) || (open == operator + 1 && !sql.is(operator, "IN"))) {
            return false;
        }
        QueryBlock outer = context.structure().blockAt(operator);
        QueryBlock inner = context.structure().blockAt(open + 1);
        boolean member =
                sql.is(operator, "IN") ? operator == subject.to() : sql.is(operator, "=") && !sql.is(open - 1, "ALL");
        return !(member
                && outer != null
                && inner != null
                && sql.conjuncts(outer.clause(Clause.WHERE)).contains(new Span(subject.from(), sql.after(open)))
                && inner.query().only() != null
                && !inner.tables().isEmpty()
                && !context.structure().aggregates(inner)
                && !context.numbersRows(inner)
                && Stream.of(Clause.HAVING, Clause.ORDER, Clause.LIMIT).noneMatch(inner::has)
                && !sql.has(outer.span(), Set.of("STRAIGHT_JOIN")));
    }
}
