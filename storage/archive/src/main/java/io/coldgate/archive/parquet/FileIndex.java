package io.coldgate.archive.parquet;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.core.type.TypeReference;
import com.github.luben.zstd.Zstd;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.filter.ColumnRange;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.json.FormatVersion;
import io.coldgate.core.json.Json;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.HeapSized;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.ValueOrder;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Coldgate's own page index, stored just before Parquet's footer. It has each page's position, and its range under
 * MySQL's order. Parquet's page index cannot serve, because it knows neither collations nor zero dates. All columns
 * start their pages at the same rows.
 */
public record FileIndex(
        @JsonProperty("version") int version,
        @JsonProperty("rows") int rows,
        @JsonProperty("pageRows") int pageRows,
        @JsonProperty("groupPages") int groupPages,
        @JsonProperty("columns") List<ColumnEntry> columns,
        @JsonProperty("blooms") List<BloomEntry> blooms)
        implements HeapSized {
    public static final int VERSION = 1;

    /** One Parquet column: a dictionary or null for each row group, and the pages of all row groups. */
    public record Chunks(
            @JsonProperty("dictionaries") List<@Nullable Extent> dictionaries,
            @JsonProperty("pages") List<Extent> pages) {}

    /**
     * One column of the table.
     *
     * @param literals the companion column, in a file that holds dates which Parquet cannot
     * @param order the name of the order that the ranges are keys of
     */
    public record ColumnEntry(
            @JsonProperty("id") int id,
            @JsonProperty("name") String name,
            @JsonProperty("type") String type,
            @JsonProperty("collation") @Nullable String collation,
            @JsonProperty("values") Chunks values,
            @JsonProperty("literals") @Nullable Chunks literals,
            @JsonProperty("order") String order,
            @JsonProperty("groupRanges") List<ValueRange> groupRanges,
            @JsonProperty("pageRanges") List<ValueRange> pageRanges) {
        /** From the type that the column was stored in to today's. */
        public TypeConversion conversionTo(ColumnType today) {
            boolean same = type.equals(today.declared()) && Objects.equals(collation, today.collation());
            return new TypeConversion(
                    same ? today : ColumnType.parse(type, collation).orElseThrow(), today);
        }
    }

    /**
     * The bits of one bloom filter in each row group.
     *
     * @param pageBytes the size of a looser filter for each of the group's pages, which follow the group's own; or 0
     */
    public record BloomEntry(
            @JsonProperty("columns") List<Integer> columns,
            @JsonProperty("orders") List<String> orders,
            @JsonProperty("groups") List<Extent> groups,
            @JsonProperty("pageBytes") int pageBytes) {}

    public int pageCount() {
        return (rows + pageRows - 1) / pageRows;
    }

    public int groupCount() {
        return (pageCount() + groupPages - 1) / groupPages;
    }

    public int rowsIn(int page) {
        return Math.min(pageRows, rows - page * pageRows);
    }

    public IntStream pagesOf(int group) {
        return IntStream.range(group * groupPages, Math.min((group + 1) * groupPages, pageCount()));
    }

    /** Null if the column was added after the file was written. */
    public @Nullable ColumnEntry entry(Column column) {
        for (ColumnEntry entry : columns) {
            if (entry.id == column.id()) {
                return entry;
            }
        }
        return null;
    }

    @Override
    public int heapBytes() {
        return 1024 + 256 * columns.size() * pageCount();
    }

    byte[] encode() {
        return Zstd.compress(Json.bytes(this));
    }

    public static FileIndex decode(byte[] stored) {
        byte[] json = Zstd.decompress(stored, (int) Zstd.getFrameContentSize(stored));
        FormatVersion.require(VERSION, json, "an archive file");
        return Json.read(json, new TypeReference<FileIndex>() {}, "the index of an archive file");
    }

    /** Whether the file was rewritten, so that a row's place no longer tells its id. */
    public boolean hasRowIds() {
        return columns.get(columns.size() - 1).id == RowIds.COLUMN.id();
    }

    /** The table's columns as the file holds them. */
    public List<Column> ownColumns() {
        return IntStream.range(0, columns.size() - (hasRowIds() ? 1 : 0))
                .mapToObj(i -> {
                    ColumnEntry entry = columns.get(i);
                    return new Column(
                            entry.id,
                            i,
                            entry.name,
                            ColumnType.parse(entry.type, entry.collation).orElseThrow(),
                            true,
                            false);
                })
                .toList();
    }

    /** What one row group or page may hold in a column, for a reader with this order. */
    public ValueRange range(
            Column column, @Nullable ValueOrder order, Function<ColumnEntry, List<ValueRange>> level, int part) {
        ColumnEntry entry = entry(column);
        if (entry == null) {
            return ColumnRange.ofAbsent(column, order);
        }
        int scale = column.type().isExactNumber()
                ? entry.conversionTo(column.type()).from().scale()
                : 0;
        return new ColumnRange(entry.order(), scale, level.apply(entry).get(part)).under(column.type(), order);
    }
}
