package io.coldgate.archive.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.parquet.RowGroupWriter.Field;
import io.coldgate.archive.parquet.RowGroupWriter.Style;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.json.Json;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.RowBuffer;
import io.coldgate.core.value.ValueOrder;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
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
    /**
     * The most that a look-up may have to decompress for one value. Strings of one length, such as keys, compress as
     * well in parts of half this size.
     */
    private static final int PART_BYTES = 40 << 10;

    private static final int TRAILER_BYTES = ParquetFooter.TRAILER_BYTES;

    private final TableLayout layout;
    private final Function<ColumnType, @Nullable ValueOrder> orders;
    private final RowBuffer rows;
    /** The rows' numbers in the order of the file. */
    private final int[] sorted;

    private final int pageRows;

    private ArchiveFileWriter(TableLayout layout, Function<ColumnType, @Nullable ValueOrder> orders, RowBuffer rows) {
        this.layout = layout;
        this.orders = orders;
        this.rows = rows;
        this.sorted = byTenant();
        long rowBytes = layout.columns().stream()
                .mapToLong(column -> 28 + width(column))
                .sum();
        this.pageRows = (int) Long.highestOneBit(Math.max(1, Math.min(MAX_PAGE_ROWS, PAGE_HEAP_BYTES / rowBytes)));
    }

    /** As {@link #write(TableLayout, Function, RowBuffer)}. */
    public static Written write(
            TableLayout layout, Function<ColumnType, @Nullable ValueOrder> orders, List<@Nullable Object[]> rows) {
        RowBuffer buffer = layout.buffer();
        rows.forEach(buffer::add);
        return write(layout, orders, buffer);
    }

    /**
     * Writes a file in memory.
     *
     * @param rows at least one, in the order of their key
     */
    public static Written write(TableLayout layout, Function<ColumnType, @Nullable ValueOrder> orders, RowBuffer rows) {
        try {
            return new ArchiveFileWriter(layout, orders, rows).write();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Where MySQL's order is not known, any order that keeps equal values together will do. */
    public static ValueOrder sortOrder(ColumnType type, @Nullable ValueOrder known) {
        return Objects.requireNonNullElse(
                known, type.heldAsBytes() ? ValueOrder.Natural.BYTES : ValueOrder.Natural.SIGNED);
    }

    /** Gathers rows by tenant, which keeps each tenant's in key order. */
    private int[] byTenant() {
        Column tenant = layout.tenant();
        if (tenant == null) {
            return IntStream.range(0, rows.size()).toArray();
        }
        ValueOrder order = sortOrder(tenant.type(), orders.apply(tenant.type()));
        IntStream.Builder without = IntStream.builder();
        Map<Object, IntStream.Builder> byKey = new TreeMap<>(order);
        Map<Object, IntStream.Builder> byValue = new HashMap<>();
        for (int row = 0; row < rows.size(); row++) {
            Object value = rows.get(tenant.position(), row);
            (value == null
                            ? without
                            : byValue.computeIfAbsent(
                                    hashable(value),
                                    unused -> byKey.computeIfAbsent(order.key(value), key -> IntStream.builder())))
                    .add(row);
        }
        return Stream.concat(Stream.of(without), byKey.values().stream())
                .flatMapToInt(IntStream.Builder::build)
                .toArray();
    }

    private static Object hashable(Object value) {
        return value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value;
    }

    private long width(Column column) {
        return rows.stringBytes(column.position()) / rows.size();
    }

    /** Cuts a wide column's pages into parts, unless its strings repeat and so will be a dictionary's short codes. */
    private Field field(Column column, boolean ordered) {
        int fitting = (int) Long.highestOneBit(Math.max(1, PART_BYTES / (1 + width(column))));
        List<ByteBuffer> sample = IntStream.range(0, fitting >= pageRows ? 0 : Math.min(pageRows, rows.size()))
                .mapToObj(i -> (byte[]) rows.get(column.position(), sorted[i]))
                .filter(Objects::nonNull)
                .map(ByteBuffer::wrap)
                .toList();
        if (sample.stream().distinct().count() <= sample.size() / 4) {
            return new Field(column, false, pageRows, Style.USUAL, true);
        }
        boolean oneLength =
                sample.stream().map(ByteBuffer::remaining).distinct().count() == 1;
        // Free text has many parts, and their bounds would take more room than they could save.
        return oneLength
                ? new Field(column, false, Math.max(1, fitting / 2), Style.PREFIXED, ordered)
                : new Field(column, false, fitting, Style.PLAIN, ordered);
    }

    private Field companion(Column column) {
        return new Field(column, true, pageRows, Style.USUAL, true);
    }

    private List<Field> fields(FileSummary summary) {
        List<Field> fields = new ArrayList<>();
        layout.columns().forEach(column -> fields.add(field(column, summary.order(column) != null)));
        for (Column column : layout.columns()) {
            if (column.type().family().hasDate()
                    && IntStream.range(0, rows.size())
                            .anyMatch(row -> rows.get(column.position(), row) instanceof Long date
                                    && ParquetTypes.needsLiteral(column.type(), date))) {
                fields.add(companion(column));
            }
        }
        return fields;
    }

    private byte[] writePages(List<Field> fields, FileSummary summary) throws IOException {
        RowGroupWriter writer = new RowGroupWriter(fields);
        for (List<Integer> starts : slices(
                        IntStream.iterate(0, row -> row < rows.size(), row -> row + pageRows)
                                .boxed()
                                .toList(),
                        GROUP_PAGES)
                .toList()) {
            List<List<ColumnVector>> group = layout.columns().stream()
                    .map(column -> starts.stream()
                            .map(start -> rows.gather(
                                    column.position(), sorted, start, Math.min(rows.size(), start + pageRows)))
                            .toList())
                    .toList();
            writer.add(group);
            summary.add(group);
        }
        return writer.finish();
    }

    private Written write() throws IOException {
        FileSummary summary = new FileSummary(layout, orders, rows.size() <= pageRows ? 0 : pageRows);
        List<Field> fields = fields(summary);
        byte[] plain = writePages(fields, summary);
        int footerLength = ByteBuffer.wrap(plain).order(ByteOrder.LITTLE_ENDIAN).getInt(plain.length - TRAILER_BYTES);
        int footerStart = plain.length - TRAILER_BYTES - footerLength;
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(plain, footerStart, footerLength));
        ByteArrayOutputStream file = new ByteArrayOutputStream(plain.length + (2 << 20));
        file.write(plain, 0, footerStart);

        List<FileIndex.BloomEntry> blooms = new ArrayList<>();
        for (FileSummary.Filters filters : summary.filters()) {
            blooms.add(append(filters, file, footer));
        }
        List<FileIndex.ColumnEntry> entries = new ArrayList<>();
        Map<Integer, ColumnRange> ranges = new TreeMap<>();
        for (Column column : layout.columns()) {
            ValueOrder order = summary.order(column);
            List<ValueRange> pages = summary.ranges(column);
            int companion = fields.indexOf(companion(column));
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
        footer.addToKey_value_metadata(new KeyValue(ParquetFooter.INDEX_KEY).setValue(Json.text(index)));
        footer.addToKey_value_metadata(new KeyValue(ParquetFooter.SORT_KEY)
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

    private FileIndex.BloomEntry append(FileSummary.Filters filters, ByteArrayOutputStream file, FileMetaData footer)
            throws IOException {
        List<Column> lookup = filters.columns();
        List<Extent> extents = new ArrayList<>();
        for (byte[] bits : filters.groups()) {
            ByteArrayOutputStream withPages = new ByteArrayOutputStream();
            withPages.writeBytes(bits);
            withPages.writeBytes(filters.pages().get(extents.size()));
            if (BloomFilters.standard(lookup)) {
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
                lookup.stream()
                        .map(column ->
                                requireNonNull(orders.apply(column.type())).name())
                        .toList(),
                extents,
                filters.pageBytes());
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
            int first = 0;
            for (int next = 1; next <= locations.size(); next++) {
                if (next < locations.size() && locations.get(next).getFirst_row_index() % pageRows != 0) {
                    continue;
                }
                PageLocation start = locations.get(first);
                PageLocation last = locations.get(next - 1);
                if (start.getFirst_row_index() != (long) (pages.size() % GROUP_PAGES) * pageRows) {
                    throw new IllegalStateException("Parquet cut a page at row " + start.getFirst_row_index());
                }
                pages.add(Extent.of(
                        plain,
                        start.getOffset(),
                        (int) (last.getOffset() - start.getOffset()) + last.getCompressed_page_size()));
                first = next;
            }
        }
        if (pages.size() != (rows.size() + pageRows - 1) / pageRows) {
            throw new IllegalStateException("Parquet cut " + rows.size() + " rows into " + pages.size() + " pages");
        }
        return new FileIndex.Chunks(dictionaries, pages);
    }

    private static ValueRange union(List<ValueRange> ranges, @Nullable ValueOrder order) {
        return ranges.stream().reduce(ValueRange.EMPTY, (a, b) -> a.union(b, order));
    }

    private static <T> Stream<List<T>> slices(List<T> all, int size) {
        return IntStream.iterate(0, start -> start < all.size(), start -> start + size)
                .mapToObj(start -> all.subList(start, Math.min(start + size, all.size())));
    }
}
