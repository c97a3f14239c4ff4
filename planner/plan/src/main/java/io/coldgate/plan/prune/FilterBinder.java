package io.coldgate.plan.prune;

import static io.coldgate.plan.prune.FilterBinder.Bound.exactly;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.model.UnboundFilter;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a condition and its constants into a filter, following MySQL's rules for comparing different types. */
public final class FilterBinder {
    /**
     * A filter that keeps at least the rows that the condition does.
     *
     * @param exact whether it keeps no others
     */
    public record Bound(Filter filter, boolean exact) {
        public static final Bound UNKNOWN = new Bound(Filter.all(), false);

        static Bound exactly(Filter filter) {
            return new Bound(filter, true);
        }
    }

    /** A string and a number may be compared as doubles, which keep this many digits. */
    private static final int DOUBLE_DIGITS = 15;

    private static final Pattern SMALL_INTEGER = Pattern.compile("-?\\d{1,15}");
    private static final Pattern SMALL_DECIMAL = Pattern.compile("-?(?=.{1,15}$)\\d+(\\.\\d+)?");

    private final Function<Column, @Nullable ValueOrder> orders;
    private final @Nullable ZoneOffset zone;

    /** @param zone null if the session's offset is not fixed */
    public FilterBinder(Function<Column, @Nullable ValueOrder> orders, @Nullable ZoneOffset zone) {
        this.orders = orders;
        this.zone = zone;
    }

    public Bound bind(UnboundFilter condition, List<Constant> constants) {
        if (condition instanceof UnboundFilter.Junction junction) {
            Set<Column> mixed = mixed(junction, constants);
            List<Filter> filters = new ArrayList<>(junction.parts().size());
            boolean exact = true;
            for (UnboundFilter part : junction.parts()) {
                Bound bound = part instanceof UnboundFilter.Compared compared
                                && !mixed.isEmpty()
                                && mixed.contains(compared.column())
                        ? Bound.UNKNOWN
                        : bind(part, constants);
                filters.add(bound.filter());
                exact &= bound.exact();
            }
            return new Bound(junction.all() ? Filter.and(filters) : Filter.or(filters), exact);
        }
        if (condition instanceof UnboundFilter.Compared compared) {
            return compare(compared.column(), compared.operator(), constants.get(compared.constant()));
        }
        if (condition instanceof UnboundFilter.Like like) {
            ValueOrder order = orders.apply(like.column());
            Integer escape = like.escape();
            return order == null
                    ? Bound.UNKNOWN
                    : new LikeBinder(like.column(), order, zone, like.negated())
                            .bind(
                                    readAs(like.column(), constants.get(like.pattern())),
                                    escape == null ? null : constants.get(escape));
        }
        if (condition instanceof UnboundFilter.Fixed fixed) {
            return constants.get(fixed.left()) instanceof Constant.Exact left
                            && constants.get(fixed.right()) instanceof Constant.Exact right
                    ? exactly(
                            fixed.operator().holds(left.value().compareTo(right.value()))
                                    ? Filter.all()
                                    : Filter.none())
                    : Bound.UNKNOWN;
        }
        if (!(condition instanceof UnboundFilter.NullCheck check)) {
            return Bound.UNKNOWN;
        }
        // On a NOT NULL column, IS NULL can find zero dates, or the last AUTO_INCREMENT id.
        return check.column().nullable()
                ? exactly(new Filter.NullTest(check.column(), check.isNull()))
                : check.isNull() ? Bound.UNKNOWN : notNull(check.column());
    }

    private static Bound notNull(Column column) {
        return column.type().family().hasDate() ? Bound.UNKNOWN : exactly(new Filter.NullTest(column, false));
    }

    /**
     * IN and BETWEEN pick one way to compare for all their operands, and a plan does not say where they stood. Returns
     * the columns that meet constants of different kinds.
     */
    private static Set<Column> mixed(UnboundFilter.Junction junction, List<Constant> constants) {
        Map<Column, Object> kinds = new HashMap<>();
        Set<Column> mixed = new HashSet<>();
        for (UnboundFilter part : junction.parts()) {
            if (part instanceof UnboundFilter.Compared compared
                    && constants.get(compared.constant()) != Constant.Special.NULL) {
                Object kind = kindOf(compared.column(), constants.get(compared.constant()));
                if (!kinds.computeIfAbsent(compared.column(), unused -> kind).equals(kind)) {
                    mixed.add(compared.column());
                }
            }
        }
        return mixed;
    }

    /** Constants of equal kinds are compared with the column in the same way. */
    private static Object kindOf(Column column, Constant given) {
        Constant constant = readAs(column, given);
        ColumnType type = column.type();
        if (!(constant instanceof Constant.Text text)) {
            return constant.getClass();
        } else if (type.family().hasDate()) {
            return Constant.Moment.class;
        } else if (type.family() == TypeFamily.BINARY) {
            return Constant.Bytes.class;
        }
        return text.collation() == null || text.collation().equals(type.collation())
                ? Constant.Text.class
                : text.collation();
    }

    private static Constant readAs(Column column, Constant constant) {
        return constant instanceof Constant.Encoded encoded ? encoded.readAs(column.type()) : constant;
    }

    public Bound compare(Column column, Comparison operator, Constant constant) {
        if (constant == Constant.Special.NULL) {
            return exactly(Filter.none());
        }
        Constant value = readAs(column, constant);
        ValueOrder order = value == Constant.Special.OPAQUE ? null : orders.apply(column);
        if (order == null) {
            return Bound.UNKNOWN;
        }
        return switch (column.type().family()) {
            case INTEGER, DECIMAL ->
                asNumber(column.type(), value) instanceof Constant.Exact number
                        ? number(column, order, operator, number.value())
                        : Bound.UNKNOWN;
            case DATE, DATETIME, TIMESTAMP -> new DateBinder(column, order, zone).compare(operator, value);
            case TEXT -> text(column, order, operator, value);
            // With an index, an ENUM's < and > may go by position and not by label.
            case ENUM ->
                operator == Comparison.EQUAL || operator == Comparison.NOT_EQUAL
                        ? text(column, order, operator, value)
                        : Bound.UNKNOWN;
            case BINARY ->
                value instanceof Constant.Bytes bytes
                        ? exactly(Filter.compare(column, order, operator, bytes.value()))
                        : value instanceof Constant.Text text
                                ? exactly(Filter.compare(column, order, operator, text.bytes()))
                                : Bound.UNKNOWN;
            default -> Bound.UNKNOWN;
        };
    }

    private static Constant asNumber(ColumnType type, Constant value) {
        boolean integer = type.family() == TypeFamily.INTEGER;
        return value instanceof Constant.Text text
                        && (integer || type.precision() <= DOUBLE_DIGITS)
                        && (integer ? SMALL_INTEGER : SMALL_DECIMAL)
                                .matcher(text.value())
                                .matches()
                ? ConstantEvaluator.exact(text.value())
                : value;
    }

    private static Bound number(Column column, ValueOrder order, Comparison operator, BigDecimal constant) {
        ColumnType type = column.type();
        BigDecimal unscaled = constant.movePointRight(type.scale());
        if (unscaled.stripTrailingZeros().scale() > 0) {
            // With an index on the column, the servers round such a constant in ways that depend on the plan.
            boolean below = operator == Comparison.LESS || operator == Comparison.LESS_OR_EQUAL;
            return operator == Comparison.EQUAL || operator == Comparison.NOT_EQUAL
                    ? Bound.UNKNOWN
                    : number(
                            column,
                            order,
                            below ? Comparison.LESS_OR_EQUAL : Comparison.GREATER_OR_EQUAL,
                            constant.setScale(type.scale(), below ? RoundingMode.FLOOR : RoundingMode.CEILING));
        }
        BigInteger size = type.family() == TypeFamily.DECIMAL
                ? BigInteger.TEN.pow(type.precision())
                : BigInteger.TWO.pow(type.precision() - (type.unsigned() ? 0 : 1));
        BigInteger least = type.unsigned()
                ? BigInteger.ZERO
                : size.negate().add(type.family() == TypeFamily.DECIMAL ? BigInteger.ONE : BigInteger.ZERO);
        BigInteger value = unscaled.toBigInteger();
        int outside = value.compareTo(least) < 0 ? 1 : value.compareTo(size) >= 0 ? -1 : 0;
        if (outside != 0) {
            return exactly(operator.holds(outside) ? new Filter.NullTest(column, false) : Filter.none());
        }
        return exactly(Filter.compare(column, order, operator, Values.fromUnscaled(type, value)));
    }

    private static Bound text(Column column, ValueOrder order, Comparison operator, Constant constant) {
        String equalBytes = constant instanceof Constant.Bytes bytes && operator == Comparison.EQUAL
                ? Charsets.decode(bytes.value(), column.type().charset())
                : null;
        if (equalBytes != null) {
            // Equal bytes are equal in every collation.
            return new Bound(Filter.compare(column, order, operator, equalBytes.getBytes(UTF_8)), false);
        }
        if (constant instanceof Constant.Text text && text.takesCollationOf(column.type())) {
            return exactly(Filter.compare(column, order, operator, text.value().getBytes(UTF_8)));
        }
        return Bound.UNKNOWN;
    }
}
