package io.coldgate.execution.condition;

import io.coldgate.execution.condition.ConditionOperands.Kind;
import io.coldgate.execution.condition.ConditionOperands.Operand;
import io.coldgate.jobs.Blocker;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the places where a condition mixes unlike values, such as a number of seconds and a date. MySQL converts one of
 * them, often without a warning, and the condition then holds for every row or for none.
 */
final class ConditionTypes {
    /** As in 20241231 or 20241231235959. A lone 0 is the zero date. */
    private static final String DATE_DIGITS = "(19|20|21)\\d{6}(\\d{6})?|0";

    /** The texts that MySQL reads as the date that a person does. It takes '01/02/03' for 3 February 2001. */
    private static final Pattern YEAR_FIRST =
            Pattern.compile("(?s)\\s*(\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?([ T].*)?|" + DATE_DIGITS + ")\\s*");

    private static final Pattern ISO_DATE = Pattern.compile("(?s)\\d{4}-\\d\\d-\\d\\d([ T].*)?");

    private final Statement sql;
    private final ConditionOperands operands;
    private final List<Blocker> found = new ArrayList<>();

    private ConditionTypes(Statement sql, ConditionOperands operands) {
        this.sql = sql;
        this.operands = operands;
    }

    /** Each problem starts with a verb, whose subject is the condition. */
    static List<Blocker> problems(Statement sql, Span condition, ConditionOperands operands) {
        ConditionTypes types = new ConditionTypes(sql, operands);
        condition.indexes().forEach(types::examine);
        return types.found;
    }

    private void examine(int i) {
        int subjectEnd = sql.is(i - 1, "NOT") ? i - 1 : i;
        if (sql.get(i).in(Keywords.COMPARISONS)) {
            boolean quantified = sql.get(i + 1).in(Set.of("ANY", "SOME", "ALL"));
            Span left = operands.before(i);
            Span right = operands.after(i + (quantified ? 2 : 1));
            if (sql.get(right.to()).in(Keywords.COMPARISONS)) {
                add(
                        "chains comparisons, so the second gets the 0 or 1 of `"
                                + operands.text(new Span(left.from(), right.to())) + "`",
                        "write each comparison in full, and join them with AND");
            }
            compare(left, right, !sql.is(i, "<=>"));
        } else if (sql.is(i, "BETWEEN")) {
            Span low = operands.after(i + 1);
            compare(operands.before(subjectEnd), low, true);
            compare(operands.before(subjectEnd), operands.after(low.to() + 1), true);
        } else if (sql.is(i, "IN") && sql.is(i + 1, "(")) {
            List<Span> values =
                    sql.is(i + 2, "SELECT") ? List.of(new Span(i + 1, sql.after(i + 1))) : sql.list(sql.inside(i + 1));
            values.forEach(value -> compare(operands.before(subjectEnd), value, subjectEnd < i));
        } else if ((sql.is(i, "+") || sql.is(i, "-")) && sql.endsOperand(i - 1) && !sql.is(i + 1, "INTERVAL")) {
            examineSum(operands.of(operands.before(i)), sql.is(i, "-"), operands.after(i + 1));
        } else if (sql.is(i, "FROM_UNIXTIME") && sql.isCall(i)) {
            Operand seconds = operands.of(operands.after(i + 2));
            TimeScale scale = TimeScale.of(seconds.values());
            if (scale != null && scale != TimeScale.SECONDS) {
                add("gives FROM_UNIXTIME " + describe(seconds, scale), "convert that to seconds");
            }
        }
    }

    /** {@code NOW() - 90} subtracts from the digits of the date. Adding 0 is the usual way to get those digits. */
    private void examineSum(Operand left, boolean subtracts, Span rest) {
        Span term = new Span(rest.from(), sql.find(new Span(rest.from() + 1, rest.to()), Set.of("+", "-")));
        Operand right = operands.of(sql.is(rest.from(), "(") ? rest : term);
        if (left.kind() == Kind.OTHER || right.text().equals("0")) {
            return;
        }
        if (left.kind().hasDate() || right.kind().hasDate()) {
            add(
                    "calculates with a date's digits in `" + left.text() + (subtracts ? " - " : " + ") + right.text()
                            + "`",
                    "use INTERVAL, TIMESTAMPDIFF or UNIX_TIMESTAMP");
        } else if (subtracts && !(left.constant() && right.constant()) && (left.readsClock() || right.readsClock())) {
            compareScales(left, right);
        }
    }

    /** @param nullDecides whether a NULL keeps the comparison from ever being true */
    private void compare(Span left, Span right, boolean nullDecides) {
        List<Span> lefts = operands.parts(left);
        List<Span> rights = operands.parts(right);
        for (int i = 0; i < Math.min(lefts.size(), rights.size()); i++) {
            Operand a = operands.of(lefts.get(i));
            Operand b = operands.of(rights.get(i));
            compare(a, b, nullDecides);
            compare(b, a, nullDecides);
            compareScales(a, b);
        }
    }

    private void compare(Operand subject, Operand other, boolean nullDecides) {
        if (other.constant() && other.values().isEmpty()) {
            if (nullDecides) {
                add(
                        "compares with `" + other.text() + "`, which is NULL, so no row matches",
                        "correct it, or use IS NULL");
            }
            return;
        }
        boolean writtenDate = other.kind() == Kind.TEXT
                && other.constant()
                && ISO_DATE.matcher(other.values().get(0)).matches();
        if (!other.kind().hasDate() && !writtenDate) {
            return;
        }
        String date = " with the date `" + other.text() + "`";
        if (subject.kind() == Kind.NUMBER && !spellsDate(subject, other)) {
            add("compares the number `" + subject.text() + "`" + date, remedyFor(subject, other));
        } else if (subject.kind() == Kind.TIME) {
            add("compares the time of day `" + subject.text() + "`" + date, "compare it with a time");
        } else if (subject.kind() == Kind.TEXT) {
            subject.values().stream()
                    .filter(value -> !YEAR_FIRST.matcher(value).matches() && !(writtenDate && value.isEmpty()))
                    .findFirst()
                    .ifPresent(value -> add(
                            "compares the text `" + subject.text() + "`" + date
                                    + (subject.constant() ? "" : ", and it holds '" + value + "'"),
                            "write dates as '2024-12-31', or convert with STR_TO_DATE or UNIX_TIMESTAMP"
                                    + (subject.constant()
                                            ? ""
                                            : ", or rule such values out earlier in the condition")));
        }
    }

    /** Whether the number has the digits of a date, as in {@code day < 20240101}. A result of arithmetic may by chance. */
    private static boolean spellsDate(Operand number, Operand date) {
        if (number.constant()) {
            return date.kind().hasDate() && number.text().matches(DATE_DIGITS);
        }
        TimeScale scale = TimeScale.of(number.values());
        return (scale == TimeScale.DATE_DIGITS && date.kind() == Kind.DATE)
                || (scale == TimeScale.DATETIME_DIGITS && date.kind() == Kind.DATETIME);
    }

    private static String remedyFor(Operand number, Operand date) {
        if (number.constant()) {
            return "write a date in quotes, as '2024-12-31'; if the number is of seconds, write FROM_UNIXTIME("
                    + number.text() + ")";
        }
        TimeScale scale = TimeScale.of(number.values());
        String seconds = "UNIX_TIMESTAMP(" + date.text() + ")";
        if (scale == TimeScale.DATE_DIGITS) {
            return "it holds " + scale.label() + ", so compare it with DATE(" + date.text() + ")";
        }
        if (scale == TimeScale.MONTH_DIGITS) {
            return "it holds " + scale.label() + ", so compare it with EXTRACT(YEAR_MONTH FROM " + date.text() + ")";
        }
        return scale == TimeScale.MILLISECONDS
                ? "it holds milliseconds, so compare it with " + seconds + " * 1000"
                : "if it holds seconds, compare it with " + seconds;
    }

    private void compareScales(Operand a, Operand b) {
        TimeScale first = TimeScale.of(a.values());
        TimeScale second = TimeScale.of(b.values());
        if (first != null
                && second != null
                && first != second
                && (a.readsClock()
                        || b.readsClock()
                        || (first.isUnixTime() && second.isUnixTime())
                        || (first == TimeScale.MONTH_DIGITS && !a.constant() && second.spellsDate())
                        || (second == TimeScale.MONTH_DIGITS && !b.constant() && first.spellsDate()))) {
            add(
                    "mixes " + describe(a, first) + ", and " + describe(b, second),
                    first.spellsDate() && second.spellsDate()
                            ? "give both the same digits"
                            : "give both the same unit; UNIX_TIMESTAMP counts seconds");
        }
    }

    private static String describe(Operand operand, TimeScale scale) {
        return "`" + operand.text() + "`, whose values are " + scale.label();
    }

    private void add(String problem, String remedy) {
        found.add(new Blocker(problem, remedy));
    }
}
