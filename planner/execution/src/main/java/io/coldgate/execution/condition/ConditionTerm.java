package io.coldgate.execution.condition;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A part of a job's condition that only AND and OR join to the rest.
 *
 * @param guard raw SQL that holds for the rows that the terms before this one leave undecided; empty for the first
 */
record ConditionTerm(Span span, String guard) {
    static List<ConditionTerm> allOf(Statement sql, Span condition) {
        List<ConditionTerm> terms = new ArrayList<>();
        collect(sql, sql.unwrapped(condition), "", terms);
        return terms;
    }

    private static void collect(Statement sql, Span span, String guard, List<ConditionTerm> terms) {
        List<Span> alternatives = alternatives(sql, span);
        List<Span> parts = alternatives.size() > 1 ? alternatives : sql.conjuncts(span);
        if (parts.size() <= 1) {
            terms.add(new ConditionTerm(span, guard));
            return;
        }
        String undecided = alternatives.size() > 1 ? "IS NOT TRUE" : "IS NOT FALSE";
        String before = guard;
        for (Span part : parts) {
            collect(sql, sql.unwrapped(part), before, terms);
            before += (before.isEmpty() ? "(" : " AND (") + sql.text(part) + "\n) " + undecided;
        }
    }

    private static List<Span> alternatives(Statement sql, Span span) {
        if (sql.find(span, Set.of("CASE", ":=", "SELECT")) < span.to()) {
            return List.of(span);
        }
        List<Span> parts = new ArrayList<>();
        for (int start = span.from(); start < span.to(); ) {
            int end = sql.find(new Span(start, span.to()), Set.of("OR"));
            parts.add(new Span(start, end));
            start = end + 1;
        }
        return parts;
    }
}
