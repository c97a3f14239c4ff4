package io.coldgate.plan.prune;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.model.UnboundFilter;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Operator;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the comparisons of columns with constants in a condition, and pushes NOT inwards to them. */
public final class ConditionTranslator {
    private static final UnboundFilter UNKNOWN = UnboundFilter.Unknown.PART;
    private static final int MAX_CONSTANTS = 20_000;

    /** No key has more columns. Each part of an ordered comparison of rows adds a level to the filter. */
    private static final int MAX_ORDERED_PARTS = 32;

    /**
     * A condition's filter.
     *
     * @param constants the expressions that it compares with, by their indexes in it
     */
    public record Translation(UnboundFilter filter, List<Expression> constants) {}

    private final Function<ColumnRef, @Nullable Column> columns;
    private final VolatilityCheck volatility;
    private final List<Expression> constants = new ArrayList<>();

    private ConditionTranslator(Function<ColumnRef, @Nullable Column> columns, VolatilityCheck volatility) {
        this.columns = columns;
        this.volatility = volatility;
    }

    /**
     * Translates conditions that must all be true.
     *
     * @param columns gives null for a name that is no column of the table
     */
    public static Translation translate(
            List<Expression> conjuncts, Function<ColumnRef, @Nullable Column> columns, VolatilityCheck volatility) {
        ConditionTranslator translator = new ConditionTranslator(columns, volatility);
        // A junction of its own keeps each conjunct's constants from being taken for those of one IN or BETWEEN.
        List<UnboundFilter> parts = conjuncts.stream()
                .map(conjunct -> junction(true, List.of(translator.condition(conjunct, false))))
                .toList();
        return translator.constants.size() > MAX_CONSTANTS
                ? new Translation(UNKNOWN, List.of())
                : new Translation(junction(true, parts), translator.constants);
    }

    private UnboundFilter condition(Expression typed, boolean negated) {
        Expression condition = typed.unwrapped();
        if (condition instanceof Logical logical && logical.operator() != Operator.XOR) {
            return junction(
                    (logical.operator() == Operator.AND) != negated,
                    logical.operands().stream()
                            .map(part -> condition(part, negated))
                            .toList());
        } else if (condition instanceof Unary negation && negation.operator() == Operator.NOT) {
            return condition(negation.operand(), !negated);
        } else if (condition instanceof Is is && is.value() == Literal.Kind.NULL) {
            Column column = column(is.subject());
            return column == null ? UNKNOWN : new UnboundFilter.NullCheck(column, is.negated() == negated);
        } else if (condition instanceof Between between) {
            boolean outside = between.negated() != negated;
            return whole(
                    !outside,
                    List.of(
                            compare(
                                    between.subject(),
                                    outside ? Comparison.LESS : Comparison.GREATER_OR_EQUAL,
                                    between.low()),
                            compare(
                                    between.subject(),
                                    outside ? Comparison.GREATER : Comparison.LESS_OR_EQUAL,
                                    between.high())));
        } else if (condition instanceof InList in) {
            boolean none = in.negated() != negated;
            Comparison operator = none ? Comparison.NOT_EQUAL : Comparison.EQUAL;
            return whole(
                    none,
                    in.values().stream()
                            .map(value -> compare(in.subject(), operator, value))
                            .toList());
        } else if (condition instanceof Like like && like.operator() == Operator.LIKE) {
            return like(like, like.negated() != negated);
        } else if (condition instanceof Binary binary) {
            Comparison operator = comparison(binary.operator());
            return operator == null
                    ? UNKNOWN
                    : compare(binary.left(), negated ? operator.negated() : operator, binary.right());
        } else if (condition instanceof Literal literal && isTruthValue(literal)) {
            boolean holds = literal.kind() == Literal.Kind.TRUE
                    || (literal.isNumber() && new BigDecimal(literal.value()).signum() != 0);
            return junction(holds != negated, List.of());
        }
        return UNKNOWN;
    }

    private UnboundFilter like(Like like, boolean negated) {
        Column column = column(like.subject());
        Expression escape = like.escape();
        return column != null
                        && volatility.isConstant(like.pattern())
                        && (escape == null || volatility.isConstant(escape))
                ? new UnboundFilter.Like(
                        column, negated, constant(like.pattern()), escape == null ? null : constant(escape))
                : UNKNOWN;
    }

    private static boolean isTruthValue(Literal literal) {
        return literal.kind() == Literal.Kind.TRUE
                || literal.kind() == Literal.Kind.FALSE
                || (literal.kind() == Literal.Kind.INTEGER && literal.value().length() < 20);
    }

    /** IN and BETWEEN pick one way to compare for all their operands, so one that is not understood spoils the rest. */
    private static UnboundFilter whole(boolean all, List<UnboundFilter> parts) {
        return parts.stream().allMatch(UnboundFilter::isKnown) ? junction(all, parts) : UNKNOWN;
    }

    private static @Nullable Comparison comparison(Operator operator) {
        return switch (operator) {
            case LESS -> Comparison.LESS;
            case LESS_OR_EQUAL -> Comparison.LESS_OR_EQUAL;
            case EQUAL -> Comparison.EQUAL;
            case NOT_EQUAL -> Comparison.NOT_EQUAL;
            case GREATER_OR_EQUAL -> Comparison.GREATER_OR_EQUAL;
            case GREATER -> Comparison.GREATER;
            default -> null;
        };
    }

    private UnboundFilter compare(Expression left, Comparison operator, Expression right) {
        if (left.unwrapped() instanceof Row ours && right.unwrapped() instanceof Row theirs) {
            return ours.items().size() == theirs.items().size() && !ours.items().isEmpty()
                    ? compareRows(ours.items(), operator, theirs.items())
                    : UNKNOWN;
        }
        Column column = column(left);
        if (!volatility.isConstant(right)) {
            return column(right) != null && volatility.isConstant(left)
                    ? compare(right, operator.mirrored(), left)
                    : UNKNOWN;
        }
        if (column != null) {
            return new UnboundFilter.Compared(column, operator, constant(right));
        }
        return volatility.isConstant(left)
                ? new UnboundFilter.Fixed(constant(left), operator, constant(right))
                : UNKNOWN;
    }

    /** Rows compare part by part: {@code (a, b) > (x, y)} is {@code a > x OR a = x AND b > y}. */
    private UnboundFilter compareRows(List<Expression> left, Comparison operator, List<Expression> right) {
        if (operator == Comparison.EQUAL || operator == Comparison.NOT_EQUAL) {
            return junction(
                    operator == Comparison.EQUAL,
                    IntStream.range(0, left.size())
                            .mapToObj(i -> compare(left.get(i), operator, right.get(i)))
                            .toList());
        }
        if (left.size() == 1 || left.size() > MAX_ORDERED_PARTS) {
            return left.size() == 1 ? compare(left.get(0), operator, right.get(0)) : UNKNOWN;
        }
        UnboundFilter decided =
                compare(left.get(0), operator.holds(1) ? Comparison.GREATER : Comparison.LESS, right.get(0));
        UnboundFilter tied = compare(left.get(0), Comparison.EQUAL, right.get(0));
        UnboundFilter rest = compareRows(left.subList(1, left.size()), operator, right.subList(1, right.size()));
        return junction(false, List.of(decided, junction(true, List.of(tied, rest))));
    }

    private @Nullable Column column(Expression operand) {
        return operand.unwrapped() instanceof ColumnRef name ? columns.apply(name) : null;
    }

    private int constant(Expression value) {
        constants.add(value);
        return constants.size() - 1;
    }

    private static UnboundFilter junction(boolean all, List<UnboundFilter> parts) {
        return new UnboundFilter.Junction(all, parts);
    }
}
