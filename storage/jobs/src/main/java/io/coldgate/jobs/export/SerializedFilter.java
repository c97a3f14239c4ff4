package io.coldgate.jobs.export;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.json.Json;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.ValueOrders;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Filter} as JSON, without the orders that belong to one process.
 *
 * @param column a position in the table
 */
record SerializedFilter(
        Kind kind, int column, @Nullable Comparison operator, List<Object> values, List<SerializedFilter> parts) {
    /** A comparison holds if it does for any of the values. */
    enum Kind {
        AND,
        OR,
        COMPARE,
        NULL,
        NOT_NULL
    }

    static SerializedFilter of(Filter filter) {
        if (filter instanceof Filter.And and) {
            return combining(Kind.AND, and.parts());
        } else if (filter instanceof Filter.Or or) {
            return combining(Kind.OR, or.parts());
        } else if (filter instanceof Filter.Compare one) {
            return new SerializedFilter(
                    Kind.COMPARE, one.column().position(), one.operator(), List.of(one.value()), List.of());
        } else if (filter instanceof Filter.In in) {
            return new SerializedFilter(
                    Kind.COMPARE,
                    in.column().position(),
                    Comparison.EQUAL,
                    List.copyOf(in.valuesByKey().values()),
                    List.of());
        }
        Filter.NullTest test = (Filter.NullTest) filter;
        return new SerializedFilter(
                test.isNull() ? Kind.NULL : Kind.NOT_NULL, test.column().position(), null, List.of(), List.of());
    }

    private static SerializedFilter combining(Kind kind, List<Filter> parts) {
        return new SerializedFilter(
                kind,
                0,
                null,
                List.of(),
                parts.stream().map(SerializedFilter::of).toList());
    }

    Filter bind(TableLayout layout, ValueOrders orders) {
        Column subject = layout.columns().get(column);
        List<Filter> bound =
                parts.stream().map(part -> part.bind(layout, orders)).toList();
        return switch (kind) {
            case AND -> Filter.and(bound);
            case OR -> Filter.or(bound);
            case NULL, NOT_NULL -> new Filter.NullTest(subject, kind == Kind.NULL);
            case COMPARE ->
                Filter.or(values.stream()
                        .map(value -> Filter.compare(
                                subject,
                                requireNonNull(orders.of(subject.type())),
                                requireNonNull(operator),
                                Json.storedValue(value)))
                        .toList());
        };
    }
}
