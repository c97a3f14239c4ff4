package io.coldgate.execution.hot;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.model.UnboundFilter;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Operator;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Turns the constants of one statement into {@link Operand}s, and numbers them for its template's filters. */
final class OperandPlanner {
    private static final Operand OPAQUE = new Operand.Known(Constant.Special.OPAQUE);
    private static final Operand ONE = new Operand.Known(ConstantEvaluator.exact("1"));
    private static final Map<String, Long> LONGEST_MICROS = Map.of(
            "SECOND",
            Temporals.SECOND,
            "MINUTE",
            Temporals.MINUTE,
            "HOUR",
            Temporals.HOUR,
            "DAY",
            Temporals.DAY,
            "WEEK",
            7 * Temporals.DAY,
            "MONTH",
            31 * Temporals.DAY,
            "QUARTER",
            92 * Temporals.DAY,
            "YEAR",
            366 * Temporals.DAY);

    /** A time with an interval added, or with {@code sign} -1, subtracted. */
    private record Shift(Expression moment, Interval interval, int sign) {}

    private final ParameterizedText text;
    private final List<Operand> operands = new ArrayList<>();

    OperandPlanner(ParameterizedText text) {
        this.text = text;
    }

    /** Whether it has an operand, and its value can differ between statements of one shape. A bare parameter needs none. */
    static boolean varies(Expression expression) {
        return isWritten(expression)
                || hexDigitsOf(expression) != null
                || isClock(expression)
                || isBuiltString(expression);
    }

    private static boolean isWritten(Expression expression) {
        if (expression instanceof Unary sign && sign.operator() == Operator.MINUS) {
            return sign.operand() instanceof Literal number && number.isNumber();
        }
        return expression instanceof Literal literal && !ConditionLiterals.isKeyword(literal);
    }

    private static boolean isValue(Expression expression) {
        return expression instanceof Placeholder || isWritten(expression);
    }

    /** Whether it is made of values by CONCAT or BINARY. */
    private static boolean isBuiltString(Expression expression) {
        boolean builds = (expression instanceof Call call && call.is("CONCAT") && !call.quoted())
                || (expression instanceof Unary cast && cast.operator() == Operator.BINARY);
        return builds
                && expression.children().stream()
                        .allMatch(child -> child instanceof Expression part && (isValue(part) || isBuiltString(part)));
    }

    private static @Nullable Expression hexDigitsOf(Expression expression) {
        return expression instanceof Call call
                        && call.is("UNHEX", "UUID_TO_BIN")
                        && call.arguments().size() == 1
                        && isValue(call.arguments().get(0))
                ? call.arguments().get(0)
                : null;
    }

    /** Whether it is the statement's date or time, perhaps moved by intervals. */
    private static boolean isClock(Expression expression) {
        Shift shift = shiftOf(expression);
        if (shift != null) {
            return LONGEST_MICROS.containsKey(shift.interval().unit())
                    && isValue(shift.interval().amount())
                    && isClock(shift.moment().unwrapped());
        }
        SqlFunction function = expression instanceof Call call ? FunctionRegistry.find(call) : null;
        return function != null
                && function.volatility() == SqlFunction.Volatility.CLOCK
                && (function.result() == TypeFamily.DATETIME || function.result() == TypeFamily.DATE);
    }

    private static @Nullable Shift shiftOf(Expression expression) {
        if (expression instanceof Binary binary && binary.right() instanceof Interval interval) {
            return binary.operator() == Operator.PLUS || binary.operator() == Operator.MINUS
                    ? new Shift(binary.left(), interval, binary.operator() == Operator.PLUS ? 1 : -1)
                    : null;
        }
        return expression instanceof Call call
                        && call.is("DATE_ADD", "ADDDATE", "DATE_SUB", "SUBDATE")
                        && call.arguments().size() == 2
                        && call.arguments().get(1) instanceof Interval interval
                ? new Shift(call.arguments().get(0), interval, call.is("DATE_ADD", "ADDDATE") ? 1 : -1)
                : null;
    }

    List<Operand> operands() {
        return operands;
    }

    /** The filter with its constants, which are the statement's own expressions, replaced by operands. */
    UnboundFilter plan(UnboundFilter filter, IntFunction<Expression> constants) {
        if (filter instanceof UnboundFilter.Junction junction) {
            return new UnboundFilter.Junction(
                    junction.all(),
                    junction.parts().stream().map(part -> plan(part, constants)).toList());
        }
        if (filter instanceof UnboundFilter.Compared compared) {
            return compare(compared.column(), compared.operator(), constants.apply(compared.constant()));
        }
        IntUnaryOperator added = index -> add(of(constants.apply(index), Operand.Strings.IN_KNOWN_SESSION));
        if (filter instanceof UnboundFilter.Like like) {
            Integer escape = like.escape();
            return new UnboundFilter.Like(
                    like.column(),
                    like.negated(),
                    added.applyAsInt(like.pattern()),
                    escape == null ? null : added.applyAsInt(escape));
        }
        if (filter instanceof UnboundFilter.Fixed fixed) {
            return new UnboundFilter.Fixed(
                    added.applyAsInt(fixed.left()), fixed.operator(), added.applyAsInt(fixed.right()));
        }
        return filter instanceof UnboundFilter.NullCheck ? filter : UnboundFilter.Unknown.PART;
    }

    private UnboundFilter compare(Column column, Comparison operator, Expression constant) {
        if (!isClock(constant)) {
            return new UnboundFilter.Compared(column, operator, add(of(constant, stringsFor(column, operator))));
        }
        // Only the earliest time is known, and a comparison with a date is the only one that it bounds.
        return isLowerBound(operator) && column.type().family().hasDate()
                ? new UnboundFilter.Compared(column, Comparison.GREATER_OR_EQUAL, add(earliest(constant)))
                : column.type().family().hasDate()
                        ? UnboundFilter.Unknown.PART
                        : new UnboundFilter.Compared(column, operator, add(OPAQUE));
    }

    /** Keeps the rows that hold the value which an INSERT gives the column. */
    UnboundFilter inserted(Column column, boolean autoIncrement, Expression value) {
        Operand given = of(value.unwrapped(), stringsFor(column, Comparison.EQUAL));
        return new UnboundFilter.Compared(
                column, Comparison.EQUAL, add(Operand.Inserted.into(column, autoIncrement, given)));
    }

    private static boolean isLowerBound(Comparison operator) {
        return operator == Comparison.EQUAL
                || operator == Comparison.GREATER
                || operator == Comparison.GREATER_OR_EQUAL;
    }

    /** PAD_CHAR_TO_FULL_LENGTH changes how a CHAR sorts, but makes it equal no further string that lacks padding. */
    private static Operand.Strings stringsFor(Column column, Comparison operator) {
        ColumnType type = column.type();
        if (type.family() == TypeFamily.BINARY) {
            return Operand.Strings.AS_BYTES;
        }
        return !type.family().hasCollation() || (operator == Comparison.EQUAL && type.heldAsUtf8())
                ? Operand.Strings.IN_ANY_SESSION
                : Operand.Strings.IN_KNOWN_SESSION;
    }

    private int add(Operand operand) {
        operands.add(operand);
        return operands.size() - 1;
    }

    private Operand of(Expression constant, Operand.Strings strings) {
        if (constant instanceof Placeholder placeholder) {
            return new Operand.Bound(placeholder, strings);
        }
        if (isWritten(constant)) {
            return new Operand.Written(text.placeOf(constant.span()), strings);
        }
        if (isBuiltString(constant)) {
            List<Operand> parts = constant.children().stream()
                    .map(part -> of((Expression) part, Operand.Strings.IN_KNOWN_SESSION))
                    .toList();
            return constant instanceof Call ? new Operand.Concatenated(parts) : new Operand.AsBinary(parts.get(0));
        }
        if (constant instanceof Literal keyword) {
            return new Operand.Known(
                    keyword.kind() == Literal.Kind.NULL
                            ? Constant.Special.NULL
                            : ConstantEvaluator.exact(keyword.kind() == Literal.Kind.TRUE ? "1" : "0"));
        }
        Expression digits = hexDigitsOf(constant);
        return digits != null && strings == Operand.Strings.AS_BYTES
                ? new Operand.Unhexed(of(digits, Operand.Strings.IN_ANY_SESSION), ((Call) constant).is("UUID_TO_BIN"))
                : OPAQUE;
    }

    private Operand earliest(Expression clock) {
        Shift shift = shiftOf(clock);
        if (shift != null) {
            return new Operand.Shifted(
                    earliest(shift.moment().unwrapped()),
                    of(shift.interval().amount(), Operand.Strings.IN_ANY_SESSION),
                    shift.sign() * LONGEST_MICROS.getOrDefault(shift.interval().unit(), 0L));
        }
        SqlFunction function = FunctionRegistry.find((Call) clock);
        return function != null && function.result() == TypeFamily.DATETIME
                ? new Operand.EarliestNow()
                : new Operand.Shifted(new Operand.EarliestNow(), ONE, -Temporals.DAY);
    }

    /** The integer columns that a planned filter bounds from below in every row that it keeps. */
    List<LowerBound> lowerBounds(UnboundFilter filter, ArchiveHandle archive) {
        List<UnboundFilter> parts = filter instanceof UnboundFilter.Junction junction && junction.all()
                ? junction.parts()
                : List.of(filter);
        List<LowerBound> bounds = new ArrayList<>();
        for (UnboundFilter part : parts) {
            if (part instanceof UnboundFilter.Junction inner && inner.all()) {
                bounds.addAll(lowerBounds(inner, archive));
            } else if (part instanceof UnboundFilter.Compared compared
                    && compared.column().type().family() == TypeFamily.INTEGER
                    && isLowerBound(compared.operator())) {
                bounds.add(new LowerBound(
                        compared.column(),
                        archive.order(compared.column()),
                        operands.get(compared.constant()),
                        parts.stream()
                                .filter(other -> !other.equals(compared))
                                .filter(UnboundFilter.Compared.class::isInstance)
                                .map(UnboundFilter.Compared.class::cast)
                                .filter(other -> other.column().equals(compared.column()))
                                .map(other -> operands.get(other.constant()))
                                .toList()));
            }
        }
        return List.copyOf(bounds);
    }

    /** The same literals by their numbers in the statement. */
    Map<Integer, String> numbered(Map<Span, String> literals) {
        Map<Integer, String> numbered = new HashMap<>();
        literals.forEach((span, literal) -> numbered.put(text.placeOf(span).first(), literal));
        return numbered;
    }
}
