package io.coldgate.plan.repair;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Finds where the operands of a comparison start and end. */
public final class Operands {
    static final Set<String> ENDS = Keywords.of("""
            , ( ) AND OR XOR && || NOT WHEN THEN ELSE END CASE AS IS ON WHERE HAVING SELECT DISTINCT FROM BY GROUP ORDER LIMIT
            UNION JOIN INNER CROSS NATURAL STRAIGHT_JOIN ASC DESC BETWEEN IN = <> != < <= > >= <=> :=""");

    private Operands() {}

    static List<Span> after(Statement sql, int operator) {
        if (sql.is(operator, "IN")) {
            Span inside = sql.inside(operator + 1);
            return startsQuery(sql, operator + 1) ? List.of(new Span(operator + 1, inside.to() + 1)) : sql.list(inside);
        }
        Span first = at(
                sql,
                operator
                        + (sql.get(operator + 1).in(Set.of("ANY", "SOME", "ALL")) && sql.is(operator + 2, "(")
                                ? 2
                                : 1));
        return sql.is(operator, "BETWEEN") ? List.of(first, at(sql, first.to() + 1)) : List.of(first);
    }

    static List<Span> whens(Statement sql, int start) {
        List<Span> operands = new ArrayList<>();
        for (int i = start;
                i < sql.all().to() && !endsCase(sql, i);
                i = sql.is(i, "CASE") ? endOfCase(sql, i + 1) : sql.after(i)) {
            if (sql.is(i, "WHEN")) {
                operands.add(at(sql, i + 1));
            }
        }
        return operands;
    }

    public static Span at(Statement sql, int start) {
        int end = start;
        while (end < sql.all().to()
                && (sql.is(end, "(") || sql.is(end, "CASE") || !sql.get(end).in(ENDS))
                && !(sql.endsOperand(end - 1)
                        && end > start
                        && (sql.get(end).isName() || sql.is(end, "LEFT") || sql.is(end, "RIGHT")))) {
            end = sql.is(end, "CASE") ? endOfCase(sql, end + 1) : sql.after(end);
        }
        return new Span(start, end);
    }

    /** What stands before IN or BETWEEN, or before their NOT. */
    static Span subjectOf(Statement sql, int operator) {
        return before(sql, sql.is(operator - 1, "NOT") ? operator - 1 : operator);
    }

    public static Span before(Statement sql, int end) {
        int start = end;
        while (start > 0
                && (sql.is(start - 1, ")")
                        || endsCase(sql, start - 1)
                        || !sql.get(start - 1).in(ENDS))) {
            start = endsCase(sql, start - 1) ? caseAround(sql, start - 1) : Math.min(start - 1, sql.partner(start - 1));
        }
        return new Span(start, end);
    }

    static int caseAround(Statement sql, int index) {
        int i = index;
        for (int depth = 1; depth > 0 && i > 0; ) {
            i = Math.min(i - 1, sql.partner(i - 1));
            depth += sql.is(i, "CASE") ? -1 : endsCase(sql, i) ? 1 : 0;
        }
        return i;
    }

    static int endOfCase(Statement sql, int index) {
        int i = index;
        for (int depth = 1; depth > 0 && i < sql.all().to(); i = sql.after(i)) {
            depth += sql.is(i, "CASE") ? 1 : endsCase(sql, i) ? -1 : 0;
        }
        return i;
    }

    private static boolean endsCase(Statement sql, int index) {
        return sql.is(index, "END") && sql.endsOperand(index - 1);
    }

    /** Whether the token is a parenthesis that holds a query. */
    static boolean startsQuery(Statement sql, int open) {
        if (!sql.is(open, "(")) {
            return false;
        }
        return sql.get(open + 1).in(Set.of("SELECT", "WITH", "VALUES"))
                || (startsQuery(sql, open + 1)
                        && sql.get(sql.after(open + 1)).in(Keywords.of(") UNION EXCEPT INTERSECT ORDER LIMIT")));
    }

    /** The value with the parentheses and plus signs around it, which change nothing. */
    public static Span widened(Statement sql, Span value) {
        int before = value.from() - 1;
        if (sql.is(before, "+") && !sql.endsOperand(before - 1)) {
            return widened(sql, new Span(before, value.to()));
        }
        boolean enclosed =
                sql.is(before, "(") && sql.is(value.to(), ")") && !sql.isCall(before - 1) && !sql.is(before - 1, "IN");
        return enclosed ? widened(sql, new Span(before, value.to() + 1)) : value;
    }
}
