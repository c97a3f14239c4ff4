package io.coldgate.archive.parquet;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gathers the ranges and bloom filters of a file as its row groups are written. */
final class FileSummary {
    private static final int MAX_BOUND_BYTES = 512;

    /** The bloom filters of one look-up: one for each row group, and one for each of the group's pages. */
    record Filters(List<Column> columns, int pageBytes, List<byte[]> groups, List<byte[]> pages) {}

    private final TableLayout layout;
    private final int pageRows;
    private final List<@Nullable ValueOrder> orders = new ArrayList<>();
    private final List<List<ValueRange>> ranges = new ArrayList<>();
    private final List<Filters> filters = new ArrayList<>();

    /** @param pageRows 0 for a file of one page */
    FileSummary(TableLayout layout, Function<ColumnType, @Nullable ValueOrder> known, int pageRows) {
        this.layout = layout;
        this.pageRows = pageRows;
        for (Column column : layout.columns()) {
            // Fetching collation weights is slow, so free text gets no range.
            boolean free = column.type().family() == TypeFamily.TEXT
                    && layout.lookups().stream().noneMatch(lookup -> lookup.contains(column));
            orders.add(free ? null : known.apply(column.type()));
            ranges.add(new ArrayList<>());
        }
        for (List<Column> lookup : layout.lookups()) {
            // The leading sort column needs no filters for its pages, since ranges already find the page.
            int pageBytes = pageRows == 0 || lookup.equals(layout.sortColumns().subList(0, 1))
                    ? 0
                    : BloomFilters.build(new long[0], pageRows).length;
            if (lookup.stream().allMatch(column -> order(column) != null)) {
                filters.add(new Filters(lookup, pageBytes, new ArrayList<>(), new ArrayList<>()));
            }
        }
    }

    @Nullable
    ValueOrder order(Column column) {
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
    void add(List<List<ColumnVector>> group) {
        List<List<ColumnVector>> keys = new ArrayList<>();
        for (Column column : layout.columns()) {
            ValueOrder order = order(column);
            List<ColumnVector> pages = group.get(column.position());
            keys.add(order == null ? pages : pages.stream().map(order::keys).toList());
            keys.get(column.position()).forEach(page -> ranges(column).add(range(order, page)));
        }
        for (int i = 0; i < filters.size(); i++) {
            List<Column> columns = filters.get(i).columns();
            filters.set(
                    i,
                    extended(
                            filters.get(i),
                            IntStream.range(0, group.get(0).size())
                                    .mapToObj(page -> BloomFilters.hashes(
                                            columns,
                                            columns.stream()
                                                    .map(column -> keys.get(column.position())
                                                            .get(page))
                                                    .toList()))
                                    .toList()));
        }
    }

    /**
     * Adds a row group's filters, given the hashes of each page. An absent key must pass both the group's filter and a
     * page's, so it matters little which is the larger. A present key always passes the group's, and then each false
     * positive among the pages costs a decode. So keys that seldom repeat get two bytes in their page's filter and one
     * in the group's. The primary key gets one byte in each: ranges rule out the other files, and its pages are quick
     * to decode.
     */
    private Filters extended(Filters before, List<long[]> hashes) {
        long[] all = hashes.stream().flatMapToLong(Arrays::stream).toArray();
        int distinct = BloomFilters.distinct(all);
        int least = BloomFilters.build(new long[0], pageRows).length;
        boolean isKey = before.columns().equals(layout.key());
        Filters lookup = before.groups().isEmpty() && !isKey && 2 * distinct > hashes.size() * pageRows
                ? new Filters(before.columns(), 2 * before.pageBytes(), before.groups(), before.pages())
                : before;
        ByteArrayOutputStream pages = new ByteArrayOutputStream();
        for (int page = 0; lookup.pageBytes() > 0 && page < hashes.size(); page++) {
            pages.writeBytes(BloomFilters.build(hashes.get(page), lookup.pageBytes()));
        }
        lookup.pages().add(pages.toByteArray());
        boolean loose = lookup.pageBytes() > (isKey ? 0 : least);
        lookup.groups().add(BloomFilters.build(all, loose ? distinct : distinct * BloomFilters.BYTES_PER_KEY));
        return lookup;
    }

    private static ValueRange range(@Nullable ValueOrder order, ColumnVector keys) {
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
