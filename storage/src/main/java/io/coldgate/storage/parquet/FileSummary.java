package io.coldgate.storage.parquet;

import static java.util.Objects.requireNonNull;

import io.coldgate.storage.filter.ValueRange;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Family;
import io.coldgate.storage.value.Order;
import io.coldgate.storage.value.Vector;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gathers the ranges and bloom filters of a file as its row groups are written. */
final class FileSummary {
    private static final int MAX_BOUND_BYTES = 512;

    /** One look-up's filters: for each row group its own, and then those of its pages. */
    record Filters(List<Column> columns, int pageBytes, List<byte[]> groups, List<byte[]> pages) {}

    private final TableLayout layout;
    private final List<@Nullable Order> orders = new ArrayList<>();
    private final List<List<ValueRange>> ranges = new ArrayList<>();
    private final List<Filters> filters = new ArrayList<>();

    /** @param pageRows 0 for a file of one page */
    FileSummary(TableLayout layout, Function<ColumnType, @Nullable Order> known, int pageRows) throws IOException {
        this.layout = layout;
        for (Column column : layout.columns()) {
            // Weights cost time, so free text gets no range.
            boolean free = column.type().family() == Family.TEXT
                    && layout.lookups().stream().noneMatch(lookup -> lookup.contains(column));
            orders.add(free ? null : known.apply(column.type()));
            ranges.add(new ArrayList<>());
        }
        for (List<Column> lookup : layout.lookups()) {
            // Ranges find the page for the column that the rows are sorted by.
            int pageBytes = pageRows == 0 || lookup.equals(layout.sortColumns().subList(0, 1))
                    ? 0
                    : Blooms.build(new long[0], pageRows).length;
            if (lookup.stream().allMatch(column -> order(column) != null)) {
                filters.add(new Filters(lookup, pageBytes, new ArrayList<>(), new ArrayList<>()));
            }
        }
    }

    @Nullable
    Order order(Column column) {
        return orders.get(column.position());
    }

    /** One for each page. */
    List<ValueRange> ranges(Column column) {
        return ranges.get(column.position());
    }

    List<Filters> filters() {
        return filters;
    }

    /** Takes a row group: for each column, its pages. */
    void add(List<List<Vector>> group) throws IOException {
        List<List<Vector>> keys = new ArrayList<>();
        for (Column column : layout.columns()) {
            Order order = order(column);
            List<Vector> pages = group.get(column.position());
            keys.add(order == null ? pages : pages.stream().map(order::keys).toList());
            keys.get(column.position()).forEach(page -> ranges(column).add(range(order, page)));
        }
        for (Filters lookup : filters) {
            List<long[]> hashes = new ArrayList<>();
            ByteArrayOutputStream pages = new ByteArrayOutputStream();
            for (int page = 0; page < group.get(0).size(); page++) {
                int at = page;
                hashes.add(Blooms.hashes(
                        lookup.columns(),
                        lookup.columns().stream()
                                .map(column -> keys.get(column.position()).get(at))
                                .toList()));
                pages.writeBytes(
                        lookup.pageBytes() == 0 ? new byte[0] : Blooms.build(hashes.get(page), lookup.pageBytes()));
            }
            long[] all = hashes.stream().flatMapToLong(Arrays::stream).toArray();
            // Ranges rule out the other files for the table's key, and its pages' filters most of what this lets
            // through.
            lookup.groups()
                    .add(
                            lookup.columns().equals(layout.key()) && lookup.pageBytes() > 0
                                    ? Blooms.build(all, all.length)
                                    : Blooms.build(all));
            lookup.pages().add(pages.toByteArray());
        }
    }

    private static ValueRange range(@Nullable Order order, Vector keys) {
        Object min = null;
        Object max = null;
        int nulls = 0;
        for (int row = 0; row < keys.size(); row++) {
            Object key = keys.get(row);
            if (key == null) {
                nulls++;
            } else if (order != null && (max == null || order.compare(key, max) > 0)) {
                max = key;
                min = min == null ? key : min;
            } else if (order != null && order.compare(key, requireNonNull(min)) < 0) {
                min = key;
            }
        }
        boolean keep = isShort(min) && isShort(max);
        return new ValueRange(keep ? min : null, keep ? max : null, nulls > 0, nulls < keys.size());
    }

    private static boolean isShort(@Nullable Object key) {
        return !(key instanceof byte[] bytes) || bytes.length <= MAX_BOUND_BYTES;
    }
}
