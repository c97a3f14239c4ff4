package io.coldgate.execution.condition;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Operator;
import java.util.ArrayList;
import java.util.List;

/**
 * A part of a job's condition that only AND and OR join to the rest.
 *
 * @param guard SQL that holds for the rows that the terms before this one leave undecided; empty for the first
 */
record ConditionTerm(Expression expression, RawSql guard) {
    static List<ConditionTerm> allOf(Statement sql, Expression condition) {
        List<ConditionTerm> terms = new ArrayList<>();
        collect(sql, condition, RawSql.EMPTY, terms);
        return terms;
    }

    private static void collect(Statement sql, Expression condition, RawSql guard, List<ConditionTerm> terms) {
        if (!(condition.unwrapped() instanceof Logical junction) || junction.operator() == Operator.XOR) {
            terms.add(new ConditionTerm(condition.unwrapped(), guard));
            return;
        }
        String undecided = junction.operator() == Operator.OR ? "IS NOT TRUE" : "IS NOT FALSE";
        RawSql before = guard;
        for (Expression part : junction.operands()) {
            collect(sql, part, before, terms);
            before = before.concat(
                    RawSql.format("%s%s) %s", before.isEmpty() ? "(" : " AND (", sql.text(part), undecided));
        }
    }
}
