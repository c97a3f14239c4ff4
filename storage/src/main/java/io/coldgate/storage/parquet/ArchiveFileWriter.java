package io.coldgate.storage.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.coldgate.storage.Json;
import io.coldgate.storage.filter.ColumnRange;
import io.coldgate.storage.filter.ValueRange;
import io.coldgate.storage.parquet.RowGroupWriter.Field;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.TableLayout;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Family;
import io.coldgate.storage.value.Order;
import io.coldgate.storage.value.Values;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.format.BloomFilterAlgorithm;
import org.apache.parquet.format.BloomFilterCompression;
import org.apache.parquet.format.BloomFilterHash;
import org.apache.parquet.format.BloomFilterHeader;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SplitBlockAlgorithm;
import org.apache.parquet.format.Uncompressed;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.XxHash;
import org.jspecify.annotations.Nullable;

/** Turns a chunk of rows into one file: sorted pages, then bloom filters, the {@link FileIndex} and Parquet's footer. */
public final class ArchiveFileWriter {
    /**
     * A file, and what the catalog keeps of it.
     *
     * @param ranges by column id */
    public record Written(byte[] content, Extent index, Map<Integer, ColumnRange> ranges) {}

    private static final int MAX_PAGE_ROWS = 2048;
    private static final int PAGE_HEAP_BYTES = 2 << 20;
    private static final int GROUP_PAGES = 16;
    private static final int MAX_BOUND_BYTES = 512;
    private static final int TRAILER_BYTES = Footer.TRAILER_BYTES;

    private final TableLayout layout;
    private final Function<ColumnType, @Nullable Order> orders;
    private final List<@Nullable Object[]> rows;
    private final int pageRows;
    private final int groupRows;

    private ArchiveFileWriter(
            TableLayout layout, Function<ColumnType, @Nullable Order> orders, List<@Nullable Object[]> unsorted) {
        this.layout = layout;
        this.orders = orders;
        this.rows = sorted(unsorted);
        long rowBytes = rows.stream().mapToLong(Values::heapBytes).sum() / rows.size();
        this.pageRows = (int) Math.max(1, Math.min(MAX_PAGE_ROWS, PAGE_HEAP_BYTES / rowBytes));
        this.groupRows = pageRows * GROUP_PAGES;
    }

    /**
     * Writes a file in memory.
     *
     * @param rows at least one, in the order of their key */
    public static Written write(
            TableLayout layout, Function<ColumnType, @Nullable Order> orders, List<@Nullable Object[]> rows) {
        try {
            return new ArchiveFileWriter(layout, orders, rows).write();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Where MySQL's order is not known, any order that keeps equal values together will do. */
    public static Order sortOrder(ColumnType type, @Nullable Order known) {
        return Objects.requireNonNullElse(known, type.heldAsBytes() ? Order.Natural.BYTES : Order.Natural.SIGNED);
    }

    /** Gathers rows by tenant, which keeps each tenant's in key order. */
    private List<@Nullable Object[]> sorted(List<@Nullable Object[]> inKeyOrder) {
        Column tenant = layout.tenant();
        if (tenant == null) {
            return inKeyOrder;
        }
        Order order = sortOrder(tenant.type(), orders.apply(tenant.type()));
        List<@Nullable Object[]> sorted = new ArrayList<>(inKeyOrder.size());
        Map<Object, List<@Nullable Object[]>> tenants = new TreeMap<>(order);
        for (@Nullable Object[] row : inKeyOrder) {
            Object value = row[tenant.position()];
            (value == null ? sorted : tenants.computeIfAbsent(order.key(value), unused -> new ArrayList<>())).add(row);
        }
        tenants.values().forEach(sorted::addAll);
        return sorted;
    }

    private Written write() throws IOException {
        List<Field> fields = new ArrayList<>();
        layout.columns().forEach(column -> fields.add(new Field(column, false)));
        layout.columns().stream()
                .filter(column -> column.type().family().hasDate())
                .filter(column ->
                        rows.stream().anyMatch(row -> ParquetTypes.needsLiteral(column.type(), row[column.position()])))
                .forEach(column -> fields.add(new Field(column, true)));
        byte[] plain = RowGroupWriter.write(fields, rows, pageRows, groupRows);

        int footerLength = ByteBuffer.wrap(plain).order(ByteOrder.LITTLE_ENDIAN).getInt(plain.length - TRAILER_BYTES);
        int footerStart = plain.length - TRAILER_BYTES - footerLength;
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(plain, footerStart, footerLength));
        ByteArrayOutputStream file = new ByteArrayOutputStream(plain.length + (2 << 20));
        file.write(plain, 0, footerStart);

        List<FileIndex.BloomEntry> blooms = new ArrayList<>();
        for (List<Column> lookup : layout.lookups()) {
            if (lookup.stream().allMatch(column -> orders.apply(column.type()) != null)) {
                blooms.add(appendBlooms(lookup, file, footer));
            }
        }
        List<FileIndex.ColumnEntry> entries = new ArrayList<>();
        Map<Integer, ColumnRange> ranges = new TreeMap<>();
        for (Column column : layout.columns()) {
            Order order = rangeOrder(column);
            List<ValueRange> pages = slices(rows, pageRows)
                    .map(page -> range(column, order, page))
                    .toList();
            int companion = fields.indexOf(new Field(column, true));
            String orderName = order == null ? "" : order.name();
            entries.add(new FileIndex.ColumnEntry(
                    column.id(),
                    column.name(),
                    column.type().declared(),
                    column.type().collation(),
                    chunks(plain, footer, column.position()),
                    companion < 0 ? null : chunks(plain, footer, companion),
                    orderName,
                    slices(pages, GROUP_PAGES).map(group -> union(group, order)).toList(),
                    pages));
            ranges.put(column.id(), new ColumnRange(orderName, column.type().scale(), union(pages, order)));
        }
        Extent index = append(
                file, new FileIndex(FileIndex.VERSION, rows.size(), pageRows, GROUP_PAGES, entries, blooms).encode());

        footer.addToKey_value_metadata(new KeyValue("coldgate.format").setValue(Integer.toString(FileIndex.VERSION)));
        footer.addToKey_value_metadata(new KeyValue(Footer.INDEX_KEY).setValue(Json.text(index)));
        footer.addToKey_value_metadata(new KeyValue(Footer.SORT_KEY)
                .setValue(Json.text(
                        layout.sortColumns().stream().map(Column::name).toList())));
        Util.writeFileMetaData(footer, file);
        file.writeBytes(ByteBuffer.allocate(TRAILER_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(file.size() - (int) index.end())
                .put("PAR1".getBytes(US_ASCII))
                .array());
        return new Written(file.toByteArray(), index, ranges);
    }

    private static Extent append(ByteArrayOutputStream file, byte[] part) {
        Extent extent = new Extent(
                file.size(), part.length, Extent.of(part, 0, part.length).checksum());
        file.writeBytes(part);
        return extent;
    }

    private FileIndex.BloomEntry appendBlooms(List<Column> lookup, ByteArrayOutputStream file, FileMetaData footer)
            throws IOException {
        List<Order> keyOrders = lookup.stream()
                .<Order>map(column -> requireNonNull(orders.apply(column.type())))
                .toList();
        List<Extent> extents = new ArrayList<>();
        // Ranges find the page for the column that the rows are sorted by.
        int pageBytes = lookup.equals(layout.sortColumns().subList(0, 1)) || rows.size() <= pageRows
                ? 0
                : Blooms.build(new long[0], pageRows).length;
        for (List<@Nullable Object[]> group : slices(rows, groupRows).toList()) {
            List<long[]> pages = slices(group, pageRows)
                    .map(page -> hashes(lookup, keyOrders, page))
                    .toList();
            byte[] bits =
                    Blooms.build(pages.stream().flatMapToLong(Arrays::stream).toArray());
            ByteArrayOutputStream withPages = new ByteArrayOutputStream();
            withPages.writeBytes(bits);
            for (long[] page : pageBytes == 0 ? List.<long[]>of() : pages) {
                withPages.writeBytes(Blooms.build(page, pageBytes));
            }
            if (Blooms.standard(lookup)) {
                int start = file.size();
                Util.writeBloomFilterHeader(
                        new BloomFilterHeader(
                                bits.length,
                                BloomFilterAlgorithm.BLOCK(new SplitBlockAlgorithm()),
                                BloomFilterHash.XXHASH(new XxHash()),
                                BloomFilterCompression.UNCOMPRESSED(new Uncompressed())),
                        file);
                footer.getRow_groups()
                        .get(extents.size())
                        .getColumns()
                        .get(lookup.get(0).position())
                        .getMeta_data()
                        .setBloom_filter_offset(start)
                        .setBloom_filter_length(file.size() - start + bits.length);
            }
            extents.add(append(file, withPages.toByteArray()));
        }
        return new FileIndex.BloomEntry(
                lookup.stream().map(Column::id).toList(),
                keyOrders.stream().map(Order::name).toList(),
                extents,
                pageBytes);
    }

    /** Of the rows that have no NULL in these columns. */
    private static long[] hashes(List<Column> lookup, List<Order> keyOrders, List<@Nullable Object[]> page) {
        long[] hashes = new long[page.size()];
        int count = 0;
        for (@Nullable Object[] row : page) {
            List<Object> keys = new ArrayList<>(lookup.size());
            for (int i = 0; i < lookup.size(); i++) {
                Object value = row[lookup.get(i).position()];
                if (value != null) {
                    keys.add(keyOrders.get(i).key(value));
                }
            }
            if (keys.size() == lookup.size()) {
                hashes[count++] = Blooms.hash(lookup, keys);
            }
        }
        return Arrays.copyOf(hashes, count);
    }

    /** Copies a column's page locations out of Parquet's page index. */
    private FileIndex.Chunks chunks(byte[] plain, FileMetaData footer, int field) throws IOException {
        List<@Nullable Extent> dictionaries = new ArrayList<>();
        List<Extent> pages = new ArrayList<>();
        for (RowGroup group : footer.getRow_groups()) {
            ColumnChunk chunk = group.getColumns().get(field);
            List<PageLocation> locations = Util.readOffsetIndex(new ByteArrayInputStream(
                            plain, (int) chunk.getOffset_index_offset(), chunk.getOffset_index_length()))
                    .getPage_locations();
            long dictionary = chunk.getMeta_data().getDictionary_page_offset();
            dictionaries.add(
                    dictionary > 0
                            ? Extent.of(
                                    plain, dictionary, (int) (locations.get(0).getOffset() - dictionary))
                            : null);
            for (PageLocation page : locations) {
                if (page.getFirst_row_index() != (long) (pages.size() % GROUP_PAGES) * pageRows) {
                    throw new IllegalStateException("Parquet cut a page at row " + page.getFirst_row_index());
                }
                pages.add(Extent.of(plain, page.getOffset(), page.getCompressed_page_size()));
            }
        }
        return new FileIndex.Chunks(dictionaries, pages);
    }

    /** Weights cost time, so free text gets no range. */
    private @Nullable Order rangeOrder(Column column) {
        boolean free = column.type().family() == Family.TEXT
                && layout.lookups().stream().noneMatch(lookup -> lookup.contains(column));
        return free ? null : orders.apply(column.type());
    }

    private static ValueRange range(Column column, @Nullable Order order, List<@Nullable Object[]> page) {
        Object min = null;
        Object max = null;
        int nulls = 0;
        for (@Nullable Object[] row : page) {
            Object value = row[column.position()];
            if (value == null) {
                nulls++;
            } else if (order != null) {
                Object key = order.key(value);
                min = min == null || order.compare(key, min) < 0 ? key : min;
                max = max == null || order.compare(key, max) > 0 ? key : max;
            }
        }
        boolean keep = isShort(min) && isShort(max);
        return new ValueRange(keep ? min : null, keep ? max : null, nulls > 0, nulls < page.size());
    }

    private static boolean isShort(@Nullable Object key) {
        return !(key instanceof byte[] bytes) || bytes.length <= MAX_BOUND_BYTES;
    }

    private static ValueRange union(List<ValueRange> ranges, @Nullable Order order) {
        return ranges.stream().reduce(ValueRange.EMPTY, (a, b) -> a.union(b, order));
    }

    private static <T> Stream<List<T>> slices(List<T> all, int size) {
        return IntStream.iterate(0, start -> start < all.size(), start -> start + size)
                .mapToObj(start -> all.subList(start, Math.min(start + size, all.size())));
    }
}
