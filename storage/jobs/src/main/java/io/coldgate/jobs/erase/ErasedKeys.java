package io.coldgate.jobs.erase;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.ValueOrders;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.ValueOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys of some rows that are being erased, converted to the key columns of one archive. */
final class ErasedKeys {
    /** How many are held in the heap at a time. */
    static final int CHUNK = 50_000;

    /** @param rowId of the matching copy, or {@link #NEWEST} */
    record ErasedKey(List<Object> values, long rowId) {}

    /** Stands for a row that is later than everything in an archive. */
    static final long NEWEST = Long.MAX_VALUE;

    private final ValueOrders orders;
    private final List<Column> columns;
    private final Map<Tuple, Long> latest = new HashMap<>();
    private final List<Filter> firstParts = new ArrayList<>();

    /** @param from the columns that the keys are values of */
    ErasedKeys(ValueOrders orders, TableLayout archive, List<Column> from, List<ErasedKey> keys) {
        this.orders = orders;
        List<Column> named = from.stream()
                .flatMap(column -> Stream.ofNullable(archive.column(column.name())))
                .toList();
        // The key's columns may have been renamed since the archive ended.
        this.columns = named.size() == from.size() ? named : archive.key();
        if (columns.size() == from.size()) {
            keys.forEach(key -> add(from, key));
        }
    }

    private void add(List<Column> from, ErasedKey key) {
        List<Object> values = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            TypeConversion conversion =
                    new TypeConversion(from.get(i).type(), columns.get(i).type());
            Object value = key.values().get(i);
            Object stored = conversion.changesNothing() ? value : conversion.exact(value);
            if (stored == null) {
                return;
            }
            values.add(stored);
        }
        latest.merge(orders.comparable(columns, values), key.rowId(), Math::max);
        ValueOrder order = orders.of(columns.get(0).type());
        firstParts.add(
                order == null ? Filter.all() : Filter.compare(columns.get(0), order, Comparison.EQUAL, values.get(0)));
    }

    List<Column> columns() {
        return columns;
    }

    /** Keeps at least the rows with these keys. */
    Filter filter() {
        return Filter.or(firstParts);
    }

    /** Whether a stored copy, with these values of {@link #columns}, is an earlier state of an erased row. */
    boolean supersede(@Nullable Object[] key, long rowId) {
        List<Object> values = Stream.of(key)
                .filter(Objects::nonNull)
                .<Object>map(Objects::requireNonNull)
                .toList();
        return values.size() == columns.size() && rowId < latest.getOrDefault(orders.comparable(columns, values), 0L);
    }
}
