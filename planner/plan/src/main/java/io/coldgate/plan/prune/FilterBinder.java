package io.coldgate.plan.prune;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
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
    }

    /** A string and an integer compare as doubles, which are exact up to here. */
    private static final Pattern SMALL_INTEGER = Pattern.compile("-?\\d{1,15}");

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
        Map<Column, Class<?>> kinds = new HashMap<>();
        Set<Column> mixed = new HashSet<>();
        for (UnboundFilter part : junction.parts()) {
            if (part instanceof UnboundFilter.Compared compared
                    && constants.get(compared.constant()) != Constant.Special.NULL) {
                Constant constant = constants.get(compared.constant());
                // Against a date, a string is read as one.
                Class<?> kind = constant instanceof Constant.Text
                                && compared.column().type().family().hasDate()
                        ? Constant.Moment.class
                        : constant.getClass();
                if (kinds.computeIfAbsent(compared.column(), unused -> kind) != kind) {
                    mixed.add(compared.column());
                }
            }
        }
        return mixed;
    }

    public Bound compare(Column column, Comparison operator, Constant constant) {
        if (constant == Constant.Special.NULL) {
            return exactly(Filter.none());
        }
        ValueOrder order = constant == Constant.Special.OPAQUE ? null : orders.apply(column);
        if (order == null) {
            return Bound.UNKNOWN;
        }
        TypeFamily family = column.type().family();
        Constant value = constant;
        if (constant instanceof Constant.Text text
                && (family.hasDate()
                        || (family == TypeFamily.INTEGER
                                && SMALL_INTEGER.matcher(text.value()).matches()))) {
            value = family.hasDate() ? ConstantEvaluator.moment(text.value()) : ConstantEvaluator.exact(text.value());
        }
        return switch (family) {
            case INTEGER, DECIMAL ->
                value instanceof Constant.Exact number
                        ? number(column, order, operator, number.value())
                        : Bound.UNKNOWN;
            case DATE, DATETIME, TIMESTAMP ->
                value instanceof Constant.Moment moment
                        ? moment(column, order, operator, moment.packed())
                        : Bound.UNKNOWN;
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
                                ? exactly(Filter.compare(
                                        column,
                                        order,
                                        operator,
                                        Charsets.fromUtf8(text.value().getBytes(UTF_8), text.charset())))
                                : Bound.UNKNOWN;
            default -> Bound.UNKNOWN;
        };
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

    private Bound moment(Column column, ValueOrder order, Comparison operator, long packed) {
        ColumnType type = column.type();
        long step = type.family() == TypeFamily.DATE ? Temporals.DAY : (long) Math.pow(10, 6 - type.scale());
        if (type.family() != TypeFamily.TIMESTAMP) {
            long floor = packed - packed % step;
            // The next packed value can be a day that the month lacks, which MySQL rejects as a literal.
            long next = Temporals.fromEpochMicros(Temporals.toEpochMicros(floor) + step);
            return floor == packed
                    ? exactly(Filter.compare(column, order, operator, packed))
                    : around(column, order, operator, floor, next);
        }
        long instant = Temporals.toEpochMicros(packed) - (zone == null ? 0 : zone.getTotalSeconds() * Temporals.SECOND);
        if (instant < 2 * Temporals.DAY || instant > Integer.MAX_VALUE * Temporals.SECOND - 2 * Temporals.DAY) {
            return Bound.UNKNOWN;
        }
        long floor = instant - instant % step;
        return zone == null
                ? around(column, order, operator, floor - Temporals.DAY, floor + Temporals.DAY)
                : floor == instant
                        ? exactly(Filter.compare(column, order, operator, instant))
                        : around(column, order, operator, floor, floor + step);
    }

    /** For a constant that is only known to lie between two values. */
    private static Bound around(Column column, ValueOrder order, Comparison operator, long low, long high) {
        Filter above = Filter.compare(column, order, Comparison.GREATER_OR_EQUAL, low);
        Filter below = Filter.compare(column, order, Comparison.LESS_OR_EQUAL, high);
        return new Bound(
                switch (operator) {
                    case LESS, LESS_OR_EQUAL -> below;
                    case GREATER, GREATER_OR_EQUAL -> above;
                    case EQUAL -> Filter.and(List.of(above, below));
                    case NOT_EQUAL -> Filter.all();
                },
                false);
    }

    private static Bound text(Column column, ValueOrder order, Comparison operator, Constant constant) {
        if (constant instanceof Constant.Bytes bytes
                && operator == Comparison.EQUAL
                && Charsets.isAscii(bytes.value())) {
            // Equal bytes are equal in every collation.
            return new Bound(Filter.compare(column, order, operator, bytes.value()), false);
        }
        ColumnType type = column.type();
        if (constant instanceof Constant.Text text
                && (text.collation() == null || text.collation().equals(type.collation()))
                && text.value().codePoints().allMatch(c -> Charsets.canHold(type.charset(), c))) {
            return exactly(Filter.compare(column, order, operator, text.value().getBytes(UTF_8)));
        }
        return Bound.UNKNOWN;
    }

    private static Bound exactly(Filter filter) {
        return new Bound(filter, true);
    }
}
