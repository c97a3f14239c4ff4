package io.coldgate.plan.prune;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.DateString;
import io.coldgate.plan.prune.FilterBinder.Bound;
import java.time.ZoneOffset;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns the comparison of a DATE, DATETIME or TIMESTAMP column with a constant into a filter. */
final class DateBinder {
    private final Column column;
    private final ValueOrder order;
    private final @Nullable ZoneOffset zone;

    DateBinder(Column column, ValueOrder order, @Nullable ZoneOffset zone) {
        this.column = column;
        this.order = order;
        this.zone = zone;
    }

    Bound compare(Comparison operator, Constant constant) {
        if (constant instanceof Constant.Moment moment) {
            return moment(operator, moment.packed());
        }
        DateString date = constant instanceof Constant.Text text ? DateString.parse(text.value(), zone) : null;
        if (date == null) {
            return Bound.UNKNOWN;
        }
        return date.exact() ? moment(operator, date.earliest()) : between(operator, date.earliest(), date.latest());
    }

    /** For a constant that is only known to lie between two packed times. */
    Bound between(Comparison operator, long earliest, long latest) {
        return within(
                operator,
                moment(Comparison.GREATER_OR_EQUAL, earliest).filter(),
                moment(Comparison.LESS_OR_EQUAL, latest).filter());
    }

    private Bound moment(Comparison operator, long packed) {
        ColumnType type = column.type();
        long step = type.family() == TypeFamily.DATE ? Temporals.DAY : (long) Math.pow(10, 6 - type.scale());
        if (type.family() != TypeFamily.TIMESTAMP) {
            long floor = packed - packed % step;
            // The next packed value can be a day that the month lacks, which MySQL rejects as a literal.
            long next = Temporals.fromEpochMicros(Temporals.toEpochMicros(floor) + step);
            return floor == packed
                    ? Bound.exactly(Filter.compare(column, order, operator, packed))
                    : around(operator, floor, next);
        }
        long instant = Temporals.toEpochMicros(packed) - (zone == null ? 0 : zone.getTotalSeconds() * Temporals.SECOND);
        if (instant < 2 * Temporals.DAY || instant > Integer.MAX_VALUE * Temporals.SECOND - 2 * Temporals.DAY) {
            return Bound.UNKNOWN;
        }
        long floor = instant - instant % step;
        return zone == null
                ? around(operator, floor - Temporals.DAY, floor + Temporals.DAY)
                : floor == instant
                        ? Bound.exactly(Filter.compare(column, order, operator, instant))
                        : around(operator, floor, floor + step);
    }

    /** As {@link #between}, for two values of the column. */
    private Bound around(Comparison operator, long low, long high) {
        return within(
                operator,
                Filter.compare(column, order, Comparison.GREATER_OR_EQUAL, low),
                Filter.compare(column, order, Comparison.LESS_OR_EQUAL, high));
    }

    private static Bound within(Comparison operator, Filter above, Filter below) {
        return new Bound(
                switch (operator) {
                    case LESS, LESS_OR_EQUAL -> below;
                    case GREATER, GREATER_OR_EQUAL -> above;
                    case EQUAL -> Filter.and(List.of(above, below));
                    case NOT_EQUAL -> Filter.all();
                },
                false);
    }
}
