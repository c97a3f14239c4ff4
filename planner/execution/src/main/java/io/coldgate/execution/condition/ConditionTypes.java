package io.coldgate.execution.condition;

import io.coldgate.execution.condition.ConditionOperands.Kind;
import io.coldgate.execution.condition.ConditionOperands.Operand;
import io.coldgate.jobs.Blocker;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Quantified;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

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
    static List<Blocker> problems(Statement sql, ConditionOperands operands) {
        ConditionTypes types = new ConditionTypes(sql, operands);
        types.visit(operands.condition());
        return types.found;
    }

    /** An operator is examined after its left operand, so that the problems come in the order of the text. */
    private void visit(Node node) {
        List<Node> children = node.children();
        children.stream().limit(1).forEach(this::visit);
        examine(node);
        children.stream().skip(1).forEach(this::visit);
    }

    private void examine(Node node) {
        if (node instanceof Binary binary && binary.operator().isComparison()) {
            examineComparison(binary.left(), binary.operator(), binary.right());
        } else if (node instanceof Quantified quantified) {
            examineComparison(quantified.subject(), quantified.operator(), quantified.subquery());
        } else if (node instanceof Between between) {
            compare(between.subject(), between.low(), true);
            compare(between.subject(), between.high(), true);
        } else if (node instanceof InList in) {
            in.values().forEach(value -> compare(in.subject(), value, in.negated()));
        } else if (node instanceof InSubquery in) {
            compare(in.subject(), in.subquery(), in.negated());
        } else if (node instanceof Binary sum
                && (sum.operator() == Operator.PLUS || sum.operator() == Operator.MINUS)) {
            examineSum(sum);
        } else if (node instanceof Call call
                && call.is("FROM_UNIXTIME")
                && !call.arguments().isEmpty()) {
            Operand seconds = operands.of(call.arguments().get(0));
            TimeScale scale = TimeScale.of(seconds.values());
            if (scale != null && scale != TimeScale.SECONDS) {
                add("gives FROM_UNIXTIME " + describe(seconds, scale), "convert that to seconds");
            }
        } else if (node instanceof Opaque unknown && isUsedAsCondition(unknown)) {
            add("cannot be checked (it cannot be read near '" + unknown.near() + "')", "simplify it");
        }
    }

    /** Unknown syntax in such a place may hide comparisons. In an operand, the server still tells its type. */
    private boolean isUsedAsCondition(Opaque unknown) {
        Node user = sql.parent(sql.wrapped(unknown));
        return user instanceof Logical
                || user instanceof Select
                || user instanceof Join
                || (user instanceof Unary unary && unary.operator() == Operator.NOT);
    }

    private void examineComparison(Expression left, Operator operator, Expression right) {
        if (left instanceof Quantified
                || (left instanceof Binary first && first.operator().isComparison())) {
            add(
                    "chains comparisons, so the second gets the 0 or 1 of `" + operands.text(left) + "`",
                    "write each comparison in full, and join them with AND");
        }
        compare(left, right, operator != Operator.NULL_SAFE_EQUAL);
    }

    /** {@code NOW() - 90} subtracts from the digits of the date. Adding 0 is the usual way to get those digits. */
    private void examineSum(Binary sum) {
        if (sum.left() instanceof Interval || sum.right() instanceof Interval) {
            return;
        }
        Operand left = operands.of(sum.left());
        Operand right = operands.of(sum.right());
        if (left.kind() == Kind.OTHER || right.text().equals("0")) {
            return;
        }
        if (left.kind().hasDate() || right.kind().hasDate()) {
            add(
                    "calculates with a date's digits in `" + operands.text(sum) + "`",
                    "use INTERVAL, TIMESTAMPDIFF or UNIX_TIMESTAMP");
        } else if (sum.operator() == Operator.MINUS
                && !(left.constant() && right.constant())
                && (left.readsClock() || right.readsClock())) {
            TimeScale first = TimeScale.of(left.expression(), left.values());
            TimeScale second = TimeScale.of(right.expression(), right.values());
            // Subtracting a part, such as the second of the minute, is a way to round.
            if (first != TimeScale.DATE_PARTS && second != TimeScale.DATE_PARTS) {
                compareScales(left, first, right, second);
            }
        }
    }

    /** @param nullDecides whether a NULL keeps the comparison from ever being true */
    private void compare(Expression left, Expression right, boolean nullDecides) {
        List<Expression> lefts = operands.parts(left);
        List<Expression> rights = operands.parts(right);
        for (int i = 0; i < Math.min(lefts.size(), rights.size()); i++) {
            Operand a = operands.of(lefts.get(i));
            Operand b = operands.of(rights.get(i));
            compare(a, b, nullDecides);
            compare(b, a, nullDecides);
            compareScales(a, scaleOf(a, b), b, scaleOf(b, a));
        }
    }

    /** Numbers near 2000 are common, so they count as years only where they are compared with the clock. */
    private static @Nullable TimeScale scaleOf(Operand operand, Operand other) {
        TimeScale scale = TimeScale.of(operand.expression(), operand.values());
        return scale == null && !operand.constant() && other.readsClock() && TimeScale.YEARS.holdsAll(operand.values())
                ? TimeScale.YEARS
                : scale;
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

    private void compareScales(Operand a, @Nullable TimeScale first, Operand b, @Nullable TimeScale second) {
        if (first != null
                && second != null
                && first != second
                && (contradicts(a, first, b, second) || contradicts(b, second, a, first))) {
            add(
                    "mixes " + describe(a, first) + ", and " + describe(b, second),
                    !first.isToldBySize() || !second.isToldBySize()
                            ? "give both the same unit, or compare the dates themselves"
                            : first.spellsDate() && second.spellsDate()
                                    ? "give both the same digits"
                                    : "give both the same unit; UNIX_TIMESTAMP counts seconds");
        }
    }

    /** Whether the first operand is so surely a time that the other's different scale must be a mistake. */
    private static boolean contradicts(Operand operand, TimeScale scale, Operand other, TimeScale otherScale) {
        if (!scale.isToldBySize()) {
            // A column or constant may be in the function's unit, as 202401 may be a week.
            return !otherScale.isToldBySize()
                    || (otherScale != TimeScale.THOUSANDS_OF_SECONDS && !scale.holdsMedian(other.values()));
        }
        return otherScale.isToldBySize()
                && (operand.readsClock()
                        || (scale.isUnixTime() && otherScale.isUnixTime())
                        || (scale == TimeScale.MONTH_DIGITS && !operand.constant() && otherScale.spellsDate()));
    }

    private static String describe(Operand operand, TimeScale scale) {
        return "`" + operand.text() + "`, whose values are " + scale.label();
    }

    private void add(String problem, String remedy) {
        found.add(new Blocker(problem, remedy));
    }
}
