package io.coldgate.planner.stage;

import io.coldgate.planner.sql.Block;
import io.coldgate.planner.sql.Keywords;
import io.coldgate.planner.sql.Query;
import io.coldgate.planner.sql.Span;
import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.sql.Structure;
import io.coldgate.planner.sql.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * How the expression around a value treats it.
 *
 * @param other the operands that it is compared with
 */
record Usage(Kind kind, List<Span> other) {
    /** The treatments that differ for some type. */
    enum Kind {
        /** Selected, counted, tested for NULL or passed on. */
        KEPT,
        SORTED,
        GROUPED,
        NUMBER,
        STRING,
        COMPARED,
        /** Put into a JSON document. */
        JSON_VALUE,
        UNKNOWN
    }

    private static final Set<String> KEEPING =
            Keywords.of("COUNT MIN MAX ANY_VALUE COALESCE IFNULL ISNULL LAG LEAD FIRST_VALUE LAST_VALUE NTH_VALUE NVL");
    private static final Set<String> NUMERIC = Keywords.of("""
            SUM AVG STD STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP BIT_AND BIT_OR BIT_XOR BIT_COUNT ABS CEIL
            CEILING FLOOR ROUND TRUNCATE MOD POW POWER SQRT SIGN EXP LN LOG""");
    private static final Set<String> ALL_STRINGS =
            Keywords.of("CONCAT CONCAT_WS GROUP_CONCAT REPLACE TRIM FIND_IN_SET INSTR STRCMP POSITION");
    private static final Set<String> FIRST_IS_STRING = Keywords.of("""
            UPPER UCASE LOWER LCASE LENGTH CHAR_LENGTH CHARACTER_LENGTH OCTET_LENGTH BIT_LENGTH LEFT RIGHT MID SUBSTR SUBSTRING
            SUBSTRING_INDEX LTRIM RTRIM LPAD RPAD REPEAT REVERSE QUOTE ASCII ORD HEX MD5 SHA SHA1 SHA2 CRC32 TO_BASE64 SOUNDEX
            CHARSET COLLATION COERCIBILITY WEIGHT_STRING REGEXP_LIKE REGEXP_REPLACE REGEXP_SUBSTR REGEXP_INSTR""");
    private static final Set<String> JSON_BUILDERS = Keywords.of("JSON_ARRAY JSON_OBJECT JSON_ARRAYAGG JSON_OBJECTAGG");
    private static final Set<String> JSON_EDITORS =
            Keywords.of("JSON_SET JSON_INSERT JSON_REPLACE JSON_ARRAY_APPEND JSON_ARRAY_INSERT");
    private static final Set<String> STRING_OPERATORS = Keywords.of("LIKE REGEXP RLIKE COLLATE BINARY SOUNDS");
    private static final Set<String> OPERAND_ENDS = Keywords.of("""
            , ( ) AND OR XOR && || NOT WHEN THEN ELSE END CASE AS IS ON WHERE HAVING SELECT DISTINCT FROM BY GROUP ORDER LIMIT
            UNION JOIN INNER CROSS NATURAL STRAIGHT_JOIN ASC DESC BETWEEN IN = <> != < <= > >= <=> :=""");

    static boolean buildsJson(Statement sql) {
        return sql.has(sql.all(), JSON_BUILDERS) || sql.has(sql.all(), JSON_EDITORS);
    }

    private static Usage of(Kind kind) {
        return new Usage(kind, List.of());
    }

    static Usage of(Structure structure, Span value) {
        Statement sql = structure.sql();
        Token before = sql.get(value.from() - 1);
        int operator = sql.is(value.to(), "NOT") ? value.to() + 1 : value.to();
        Token after = sql.get(operator);
        if (before.is("(")
                && sql.is(value.to(), ")")
                && !sql.isCall(value.from() - 2)
                && !sql.is(value.from() - 2, "IN")) {
            return of(structure, new Span(value.from() - 1, value.to() + 1));
        }
        if (before.is("BINARY") || after.is("COLLATE")) {
            return of(Kind.STRING);
        }
        if (before.in(Keywords.ARITHMETIC) || after.in(Keywords.ARITHMETIC) || before.is("INTERVAL")) {
            return of(Kind.NUMBER);
        }
        if (before.in(STRING_OPERATORS) || after.in(STRING_OPERATORS)) {
            return of(Kind.STRING);
        }
        if (before.in(Keywords.COMPARISONS)) {
            return new Usage(Kind.COMPARED, List.of(operandBefore(sql, value.from() - 1)));
        }
        if (after.in(Keywords.COMPARISONS) || after.is("IN") || after.is("BETWEEN") || before.is("CASE")) {
            return new Usage(Kind.COMPARED, before.is("CASE") ? whens(sql, value.to()) : operandsAfter(sql, operator));
        }
        if (after.is("IS")) {
            return of(sql.is(operator + 1, "NULL") || sql.is(operator + 2, "NULL") ? Kind.KEPT : Kind.NUMBER);
        }
        if (before.in(Set.of("WHERE", "OR", "NOT")) && (after.in(OPERAND_ENDS) || after.equals(Token.NOTHING))) {
            return of(Kind.NUMBER);
        }
        if (before.is(":=")) {
            return of(Kind.STRING);
        }
        if (before.is("THEN") || before.is("ELSE")) {
            return of(after.in(Set.of("WHEN", "ELSE", "END")) ? Kind.KEPT : Kind.UNKNOWN);
        }
        return inList(structure, value);
    }

    /** For a value that is a whole entry of a select list, a key list or a call. */
    private static Usage inList(Structure structure, Span value) {
        Statement sql = structure.sql();
        Block block = structure.blockAt(value.from());
        if (block != null
                && block.items().stream().anyMatch(item -> item.expression().equals(value))) {
            Query query = block.query();
            boolean operand = query.users().isEmpty()
                    && query.blocks().size() == 1
                    && sql.is(query.span().from() - 1, "(")
                    && !query.equals(structure.root());
            return of(
                    operand
                                    && of(
                                                            structure,
                                                            new Span(
                                                                    query.span().from() - 1,
                                                                    query.span().to() + 1))
                                                    .kind
                                            == Kind.NUMBER
                            ? Kind.UNKNOWN
                            : Kind.KEPT);
        }
        if (!sql.get(value.from() - 1).in(Set.of(",", "(", "BY", "DISTINCT", "FROM")) || sql.is(value.to(), "||")) {
            return of(Kind.UNKNOWN);
        }
        int open = sql.enclosing(value.from());
        for (int i = value.from() - 1;
                i > open && !sql.get(i).in(Set.of("SELECT", "WHERE", "HAVING"));
                i = Math.min(i, sql.partner(i)) - 1) {
            if (sql.is(i, "BY")) {
                return of(sql.is(i - 1, "ORDER") ? Kind.SORTED : sql.is(i - 1, "GROUP") ? Kind.GROUPED : Kind.KEPT);
            }
        }
        if (sql.is(open - 1, "IN")) {
            return new Usage(Kind.COMPARED, List.of(operandBefore(sql, open - (sql.is(open - 2, "NOT") ? 2 : 1))));
        }
        return open > 0 && sql.isCall(open - 1) ? argument(sql, open, value) : of(Kind.UNKNOWN);
    }

    private static Usage argument(Statement sql, int open, Span value) {
        Token function = sql.get(open - 1);
        boolean first = value.from() == open + 1;
        if (function.is("CAST") || function.is("CONVERT")) {
            boolean text = sql.is(value.to(), "USING")
                    || sql.get(value.to() + 1).in(Set.of("CHAR", "NCHAR", "BINARY", "VARCHAR"));
            return of(
                    text
                            ? Kind.STRING
                            : sql.get(value.to() + 1)
                                            .in(Keywords.of("SIGNED UNSIGNED INT INTEGER DECIMAL DOUBLE FLOAT REAL"))
                                    ? Kind.NUMBER
                                    : Kind.UNKNOWN);
        }
        if (first && (function.is("FIELD") || function.is("NULLIF"))) {
            return new Usage(Kind.COMPARED, sql.list(new Span(value.to() + 1, sql.partner(open))));
        }
        if (function.is("LOCATE") && sql.list(sql.inside(open)).indexOf(value) < 2) {
            return of(Kind.STRING);
        }
        if (function.in(JSON_BUILDERS) || (function.in(JSON_EDITORS) && !first)) {
            return of(Kind.JSON_VALUE);
        }
        if (function.in(KEEPING) || (function.is("IF") && !first)) {
            return of(Kind.KEPT);
        }
        return of(
                function.in(NUMERIC) || function.is("IF")
                        ? Kind.NUMBER
                        : function.in(ALL_STRINGS) || (first && function.in(FIRST_IS_STRING))
                                ? Kind.STRING
                                : Kind.UNKNOWN);
    }

    private static List<Span> operandsAfter(Statement sql, int operator) {
        if (sql.is(operator, "IN")) {
            Span inside = sql.inside(operator + 1);
            return sql.is(inside.from(), "SELECT")
                    ? List.of(new Span(operator + 1, inside.to() + 1))
                    : sql.list(inside);
        }
        Span first = operandAt(
                sql,
                operator
                        + (sql.get(operator + 1).in(Set.of("ANY", "SOME", "ALL")) && sql.is(operator + 2, "(")
                                ? 2
                                : 1));
        return sql.is(operator, "BETWEEN") ? List.of(first, operandAt(sql, first.to() + 1)) : List.of(first);
    }

    private static List<Span> whens(Statement sql, int start) {
        List<Span> operands = new ArrayList<>();
        for (int i = start; i < sql.all().to() && !sql.get(i).in(Set.of("END", "CASE")); i = sql.after(i)) {
            if (sql.is(i, "WHEN")) {
                operands.add(operandAt(sql, i + 1));
            }
        }
        return operands;
    }

    private static Span operandAt(Statement sql, int start) {
        int end = start;
        while (end < sql.all().to()
                && (sql.is(end, "(") || !sql.get(end).in(OPERAND_ENDS))
                && !(sql.endsOperand(end - 1)
                        && end > start
                        && (sql.get(end).isName() || sql.is(end, "LEFT") || sql.is(end, "RIGHT")))) {
            end = sql.after(end);
        }
        return new Span(start, end);
    }

    private static Span operandBefore(Statement sql, int end) {
        int start = end;
        while (start > 0 && (sql.is(start - 1, ")") || !sql.get(start - 1).in(OPERAND_ENDS))) {
            start = Math.min(start - 1, sql.partner(start - 1));
        }
        return new Span(start, end);
    }
}
