package io.coldgate.jobs.admission;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.ValueOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A unique or foreign key whose values Coldgate can compare as MySQL does.
 *
 * @param columns of the table whose rows are checked
 */
public record KeyConstraint(String name, List<Column> columns, List<ValueOrder> orders) {
    /** Null if only the server can compare one of the columns. */
    static @Nullable KeyConstraint of(String name, List<String> names, TableLayout layout, ValueOrders known) {
        List<Column> columns = names.stream()
                .<Column>map(column -> requireNonNull(layout.column(column)))
                .toList();
        List<ValueOrder> orders = columns.stream()
                .flatMap(column -> Stream.ofNullable(known.of(column.type())))
                .toList();
        return orders.size() == columns.size() ? new KeyConstraint(name, columns, orders) : null;
    }

    /** The row's values in this key. Null if one is NULL, since the key does not constrain such a row. */
    public @Nullable List<Object> valuesIn(@Nullable Object[] row) {
        List<Object> values = new ArrayList<>(columns.size());
        for (Column column : columns) {
            Object value = row[column.position()];
            if (value == null) {
                return null;
            }
            values.add(value);
        }
        return values;
    }

    /** Keeps at least the rows that share this key with one of these. */
    public Filter anyOf(List<@Nullable Object[]> rows) {
        List<Filter> parts = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            ValueOrder order = orders.get(i);
            NavigableMap<Object, Object> values = new TreeMap<>(order);
            for (@Nullable Object[] row : rows) {
                Object value = row[columns.get(i).position()];
                if (value != null) {
                    values.put(order.key(value), value);
                }
            }
            parts.add(values.isEmpty() ? Filter.none() : new Filter.In(columns.get(i), order, values));
        }
        return Filter.and(parts);
    }
}
