package io.coldgate.plan.repair;

import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * How the expression around a value treats it.
 *
 * @param other the operands that it is compared with
 */
public record ValueUsage(Kind kind, List<Span> other) {
    /** The treatments that differ for some type. */
    public enum Kind {
        /** Selected, counted, tested for NULL or passed on. */
        KEPT,
        SORTED,
        GROUPED,
        NUMBER,
        STRING,
        COMPARED,
        /** Compared through a subquery, where the plan decides whether an ENUM meets a number as a number. */
        COMPARED_BY_PLAN,
        /** An argument of GREATEST or LEAST. */
        EXTREME,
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
            LTRIM RTRIM REVERSE QUOTE ASCII ORD HEX MD5 SHA SHA1 SHA2 CRC32 TO_BASE64 SOUNDEX
            CHARSET COLLATION COERCIBILITY WEIGHT_STRING REGEXP_LIKE REGEXP_REPLACE REGEXP_SUBSTR REGEXP_INSTR JSON_QUOTE""");
    /** For functions that take both: whether each argument is read as a string or a number. The last repeats. */
    private static final Map<String, String> SIGNATURES = Map.of(
            "ELT", "ns",
            "MAKE_SET", "ns",
            "EXPORT_SET", "nsssn",
            "FORMAT", "nns",
            "INSERT", "snns",
            "LOCATE", "ssn",
            "LPAD", "sns",
            "RPAD", "sns",
            "REPEAT", "sn",
            "SUBSTRING_INDEX", "ssn");

    private static final Set<String> JSON_BUILDERS = Keywords.of("JSON_ARRAY JSON_OBJECT JSON_ARRAYAGG JSON_OBJECTAGG");
    private static final Set<String> JSON_EDITORS =
            Keywords.of("JSON_SET JSON_INSERT JSON_REPLACE JSON_ARRAY_APPEND JSON_ARRAY_INSERT");
    private static final Set<String> STRING_OPERATORS =
            Keywords.of("LIKE REGEXP RLIKE COLLATE BINARY SOUNDS LEADING TRAILING BOTH");
    private static final Set<String> LOGIC = Keywords.of("AND OR XOR && ||");
    private static final Set<String> CONDITION_STARTS = Keywords.of("WHERE HAVING ON NOT AND OR XOR && ||");

    boolean compares() {
        return kind == Kind.COMPARED || kind == Kind.COMPARED_BY_PLAN;
    }

    public static boolean buildsJson(Statement sql) {
        return sql.has(sql.all(), JSON_BUILDERS) || sql.has(sql.all(), JSON_EDITORS);
    }

    private static ValueUsage of(Kind kind) {
        return new ValueUsage(kind, List.of());
    }

    public static ValueUsage of(QueryContext context, Span bare) {
        Statement sql = context.sql();
        Span value = Operands.widened(sql, bare);
        Token before = sql.get(value.from() - 1);
        int operator = sql.is(value.to(), "NOT") ? value.to() + 1 : value.to();
        Token after = sql.get(operator);
        boolean concatenated = (before.is("||") || after.is("||"))
                && context.session().state().sqlMode().contains("PIPES_AS_CONCAT");
        if (before.is("BINARY") || after.is("COLLATE") || concatenated) {
            return of(Kind.STRING);
        }
        if (before.in(Keywords.ARITHMETIC) || after.in(Keywords.ARITHMETIC) || before.is("INTERVAL")) {
            return of(Kind.NUMBER);
        }
        if ((before.is("IN") || after.is("IN")) && sql.is(sql.enclosing(value.from()) - 1, "POSITION")) {
            return of(Kind.STRING);
        }
        if (before.in(STRING_OPERATORS) || after.in(STRING_OPERATORS)) {
            return of(Kind.STRING);
        }
        if (after.is("MEMBER") && sql.get(operator + 1).in(Set.of("OF", "("))) {
            return of(Kind.JSON_VALUE);
        }
        if (before.in(Keywords.COMPARISONS)) {
            return new ValueUsage(Kind.COMPARED, List.of(Operands.before(sql, value.from() - 1)));
        }
        if (after.in(Keywords.COMPARISONS)
                || after.is("IN")
                || after.is("BETWEEN")
                || (before.is("CASE") && after.is("WHEN"))) {
            return before.is("CASE") && after.is("WHEN")
                    ? new ValueUsage(Kind.COMPARED, Operands.whens(sql, value.to()))
                    : new ValueUsage(
                            SubqueryComparisons.cachesSubject(context, value, operator)
                                    ? Kind.COMPARED_BY_PLAN
                                    : Kind.COMPARED,
                            Operands.after(sql, operator));
        }
        if (after.is("IS")) {
            return of(sql.is(operator + 1, "NULL") || sql.is(operator + 2, "NULL") ? Kind.KEPT : Kind.NUMBER);
        }
        int between = before.is("AND") ? Operands.before(sql, value.from() - 1).from() - 1 : value.from() - 1;
        if (sql.is(between, "BETWEEN")) {
            List<Span> bounds = new ArrayList<>(Operands.after(sql, between));
            bounds.add(Operands.subjectOf(sql, between));
            return new ValueUsage(
                    Kind.COMPARED,
                    bounds.stream().filter(bound -> !bound.equals(value)).toList());
        }
        if (after.in(LOGIC)
                || (before.in(CONDITION_STARTS) && (after.in(Operands.ENDS) || after.equals(Token.NOTHING)))) {
            return of(Kind.NUMBER);
        }
        if (before.is("WHEN") && after.is("THEN")) {
            int start = Operands.caseAround(sql, value.from());
            return sql.is(start + 1, "WHEN")
                    ? of(Kind.NUMBER)
                    : new ValueUsage(Kind.COMPARED, List.of(Operands.at(sql, start + 1)));
        }
        if (before.is(":=")) {
            return of(Kind.STRING);
        }
        if (before.is("THEN") || before.is("ELSE")) {
            return after.in(Set.of("WHEN", "ELSE", "END"))
                    ? passedOn(
                            context,
                            new Span(Operands.caseAround(sql, value.from()), Operands.endOfCase(sql, value.to())))
                    : of(Kind.UNKNOWN);
        }
        return inList(context, value);
    }

    /** For a value that IF or CASE returns. MySQL asks it for the number or the string that is asked of them. */
    private static ValueUsage passedOn(QueryContext context, Span choice) {
        Statement sql = context.sql();
        ValueUsage usage = sql.dialect().version().mariaDb() ? of(Kind.KEPT) : of(context, choice);
        boolean string = usage.kind == Kind.STRING && !sql.is(choice.from() - 2, "HEX");
        return string || usage.kind == Kind.NUMBER || usage.compares() ? usage : of(Kind.KEPT);
    }

    /** For a value that is a whole entry of a select list. */
    private static ValueUsage selected(QueryContext context, QueryBlock block, Span value) {
        Statement sql = context.sql();
        QueryExpression query = block.query();
        if (!query.users().isEmpty() || query.equals(context.structure().root())) {
            return of(Kind.KEPT);
        }
        int operator = SubqueryComparisons.operatorBefore(sql, query);
        if (operator >= 0) {
            List<Span> subject = List.of(Operands.subjectOf(sql, operator));
            List<Span> other = block.items().size() == 1
                    ? subject
                    : RowOperands.entries(
                            context.structure(),
                            subject,
                            RowOperands.items(block).indexOf(value));
            // For an inequality the server may take the subquery's MIN or MAX, which go by labels.
            boolean settled = query.blocks().size() == 1 && sql.get(operator).in(Set.of("IN", "=", "<>", "!="));
            return other == null || block.items().stream().anyMatch(context.columns()::isStar)
                    ? of(Kind.UNKNOWN)
                    : new ValueUsage(settled ? Kind.COMPARED : Kind.COMPARED_BY_PLAN, other);
        }
        if (query.blocks().size() != 1) {
            return of(Kind.KEPT);
        }
        // Without a table, the subquery is its expression.
        int innermost = sql.enclosing(value.from());
        return block.has(QueryBlock.Clause.FROM)
                ? of(Kind.KEPT)
                : passedOn(context, new Span(innermost, sql.after(innermost)));
    }

    /** For a value that is a whole entry of a row. */
    private static ValueUsage inRow(QueryContext context, Span row, int position) {
        Statement sql = context.sql();
        ValueUsage usage = of(context, row);
        List<Span> other = usage.compares() ? RowOperands.entries(context.structure(), usage.other, position) : null;
        // MySQL compares a row with a list of several by the types of the row's own entries.
        boolean ownTypes = other != null
                && usage.kind == Kind.COMPARED
                && usage.other.size() > 1
                && !sql.dialect().version().mariaDb();
        return other == null ? of(Kind.UNKNOWN) : ownTypes ? of(Kind.KEPT) : new ValueUsage(usage.kind, other);
    }

    /** For a value that is a whole entry of a select list, a key list, a row or a call. */
    private static ValueUsage inList(QueryContext context, Span value) {
        Statement sql = context.sql();
        QueryBlock block = context.structure().blockAt(value.from());
        if (block != null && RowOperands.items(block).contains(value)) {
            return selected(context, block, value);
        }
        if (!sql.get(value.from() - 1).in(Set.of(",", "(", "BY", "DISTINCT", "ALL", "FROM"))) {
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
            return new ValueUsage(Kind.COMPARED, List.of(Operands.subjectOf(sql, open - 1)));
        }
        Span row = RowOperands.rowAt(sql, open);
        if (row != null && sql.list(sql.inside(open)).contains(value)) {
            return inRow(context, row, sql.list(sql.inside(open)).indexOf(value));
        }
        return open > 0 && sql.isCall(open - 1) ? argument(context, open, value) : of(Kind.UNKNOWN);
    }

    private static ValueUsage argument(QueryContext context, int open, Span value) {
        Statement sql = context.sql();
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
        if (first
                && function.is("NULLIF")
                && passedOn(context, new Span(open - 1, sql.after(open))).kind == Kind.NUMBER) {
            return of(Kind.UNKNOWN);
        }
        List<Span> arguments = sql.list(sql.inside(open));
        int position = arguments.indexOf(value);
        List<Span> others =
                arguments.stream().filter(argument -> !argument.equals(value)).toList();
        if (function.is("FIELD") || function.is("NULLIF")) {
            return new ValueUsage(Kind.COMPARED, others);
        }
        if (function.is("GREATEST") || function.is("LEAST")) {
            return new ValueUsage(Kind.EXTREME, others);
        }
        if (function.is("ROLLUP") || function.is("GROUPING")) {
            return of(Kind.GROUPED);
        }
        if (function.is("IF") && !first) {
            return passedOn(context, new Span(open - 1, sql.after(open)));
        }
        String signature = SIGNATURES.get(function.keyword());
        if (signature != null && position >= 0) {
            return of(signature.charAt(Math.min(position, signature.length() - 1)) == 'n' ? Kind.NUMBER : Kind.STRING);
        }
        if (function.in(JSON_BUILDERS) || (function.in(JSON_EDITORS) && !first)) {
            return of(Kind.JSON_VALUE);
        }
        if (function.in(KEEPING)) {
            return of(Kind.KEPT);
        }
        return of(
                function.in(NUMERIC) || function.is("IF")
                        ? Kind.NUMBER
                        : function.in(ALL_STRINGS) || (first && function.in(FIRST_IS_STRING))
                                ? Kind.STRING
                                : Kind.UNKNOWN);
    }
}
