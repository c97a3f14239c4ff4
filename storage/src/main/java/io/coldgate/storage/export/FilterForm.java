package io.coldgate.storage.export;

import static java.util.Objects.requireNonNull;

import io.coldgate.storage.Json;
import io.coldgate.storage.filter.Comparison;
import io.coldgate.storage.filter.Filter;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.Orders;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Filter} as JSON, without the orders that belong to one process.
 *
 * @param column a position in the table
 */
record FilterForm(Kind kind, int column, @Nullable Comparison operator, List<Object> values, List<FilterForm> parts) {
    /** A comparison holds if it does for any of the values. */
    enum Kind {
        AND,
        OR,
        COMPARE,
        NULL,
        NOT_NULL
    }

    static FilterForm of(Filter filter) {
        if (filter instanceof Filter.And and) {
            return combining(Kind.AND, and.parts());
        } else if (filter instanceof Filter.Or or) {
            return combining(Kind.OR, or.parts());
        } else if (filter instanceof Filter.Compare one) {
            return new FilterForm(
                    Kind.COMPARE, one.column().position(), one.operator(), List.of(one.value()), List.of());
        } else if (filter instanceof Filter.In in) {
            return new FilterForm(
                    Kind.COMPARE,
                    in.column().position(),
                    Comparison.EQUAL,
                    List.copyOf(in.valuesByKey().values()),
                    List.of());
        }
        Filter.NullTest test = (Filter.NullTest) filter;
        return new FilterForm(
                test.isNull() ? Kind.NULL : Kind.NOT_NULL, test.column().position(), null, List.of(), List.of());
    }

    private static FilterForm combining(Kind kind, List<Filter> parts) {
        return new FilterForm(
                kind, 0, null, List.of(), parts.stream().map(FilterForm::of).toList());
    }

    Filter bind(TableLayout layout, Orders orders) {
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
