package io.coldgate.jobs.snapshot;

import io.coldgate.archive.store.DamagedFileException;
import io.coldgate.archive.store.ObjectStore;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnVector;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.KeyValue;
import org.apache.parquet.format.RowGroup;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Reads one Parquet file of an export as rows of a table. A small file takes one request, and a large one little memory. */
public final class ExportFile {
    private record Field(Column column, int index, SchemaElement stored, ExportTypes.Mapping mapping) {}

    private static final int WHOLE_BYTES = 16 << 20;
    private static final int WINDOWS_BYTES = 32 << 20;
    private static final int PAGE_BYTES = 4 << 20;
    private static final int PAGE_ROWS = 2048;
    private static final int TRAILER_BYTES = 8;
    private static final int MAGIC = 0x31524150;

    private final ObjectStore store;
    private final SnapshotExport.Part part;
    private final byte @Nullable [] content;
    private final FileMetaData footer;
    private final List<Field> fields;
    private final Iterator<RowGroup> groups;
    private List<ChunkValues> chunks = List.of();
    private long position;
    private long groupEnd;
    private int pageRows;

    public ExportFile(ObjectStore store, SnapshotExport.Part part, TableLayout layout) {
        this(store, part, layout, false);
    }

    /** @param onlyCopy whether nothing will be compared with these rows, so that it is worth checking their text */
    public ExportFile(ObjectStore store, SnapshotExport.Part part, TableLayout layout, boolean onlyCopy) {
        this.store = store;
        this.part = part;
        this.content =
                part.bytes() > TRAILER_BYTES && part.bytes() <= WHOLE_BYTES ? fetch(0, (int) part.bytes()) : null;
        this.footer = decoding(this::readFooter);
        this.fields = decoding(() -> fieldsOf(layout, onlyCopy));
        this.groups = footer.getRow_groups().iterator();
    }

    public long rows() {
        return footer.getNum_rows();
    }

    public String location() {
        return store.locate(part.name());
    }

    /** Null after the last. */
    public @Nullable ExportPage next() {
        while (position == groupEnd) {
            if (!groups.hasNext()) {
                if (position != rows()) {
                    throw damaged("its row groups do not add up");
                }
                return null;
            }
            chunks = decoding(() -> open(groups.next()));
        }
        int rows = (int) Math.min(pageRows, groupEnd - position);
        List<BitSet> unfit = Stream.generate(BitSet::new).limit(chunks.size()).toList();
        List<ColumnVector> columns = decoding(() -> IntStream.range(0, chunks.size())
                .mapToObj(i -> chunks.get(i).next(rows, unfit.get(i)))
                .toList());
        position += rows;
        return new ExportPage(position - rows, rows, columns, unfit);
    }

    /** The library meets damage with all kinds of exception. */
    private <T> T decoding(Supplier<T> work) {
        try {
            return work.get();
        } catch (RuntimeException e) {
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (cause instanceof ColdgateException own) {
                    throw own;
                }
            }
            throw damaged(ColdgateException.reason(e));
        }
    }

    private ExportException damaged(String how) {
        return new ExportException(location() + " is damaged (" + how + "); copy it again");
    }

    private FileMetaData readFooter() {
        try {
            long end = part.bytes() - TRAILER_BYTES;
            ByteBuffer trailer = ByteBuffer.wrap(
                            end <= 0
                                    ? new byte[TRAILER_BYTES]
                                    : stream(end, TRAILER_BYTES, TRAILER_BYTES).readAllBytes())
                    .order(ByteOrder.LITTLE_ENDIAN);
            int length = trailer.getInt();
            if (trailer.getInt() != MAGIC || length <= 0 || length > Math.min(end, WHOLE_BYTES)) {
                throw damaged("it has no Parquet footer");
            }
            return Util.readFileMetaData(stream(end - length, length, length));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private List<Field> fieldsOf(TableLayout layout, boolean onlyCopy) {
        Map<String, String> notes = Stream.ofNullable(footer.getKey_value_metadata())
                .flatMap(List::stream)
                .collect(Collectors.toMap(
                        KeyValue::getKey, note -> String.valueOf(note.getValue()), (first, again) -> first));
        // Spark's own rule: before version 3, which was the first to name itself, it knew no other calendar.
        boolean julian = notes.containsKey("org.apache.spark.legacyDateTime")
                || (notes.containsKey("org.apache.spark.sql.parquet.row.metadata")
                        && notes.getOrDefault("org.apache.spark.version", "2.").startsWith("2."));
        Map<Column, Field> found = new HashMap<>();
        for (SchemaElement stored :
                footer.getSchema().subList(1, footer.getSchema().size())) {
            Column column = layout.column(stored.getName());
            if (column == null || found.containsKey(column)) {
                throw mismatch(layout, "it has a further column " + Sql.name(stored.getName()));
            }
            ExportTypes.Mapping mapping =
                    stored.isSetType() && stored.getRepetition_type() != FieldRepetitionType.REPEATED
                            ? ExportTypes.of(column.type(), stored, julian, onlyCopy)
                            : null;
            if (mapping == null) {
                throw mismatch(
                        layout,
                        "its " + stored.getType()
                                + (stored.isSetConverted_type() ? " " + stored.getConverted_type() : "")
                                + (stored.getScale() == 0 ? "" : " of scale " + stored.getScale())
                                + " cannot be read as column " + column.sql() + " "
                                + (column.type().declared() + " "
                                                + column.type().collationName())
                                        .strip());
            }
            found.put(column, new Field(column, found.size(), stored, mapping));
        }
        return layout.columns().stream()
                .map(column -> Optional.ofNullable(found.get(column))
                        .orElseThrow(() -> mismatch(layout, "it has no column " + column.sql())))
                .toList();
    }

    private ExportException mismatch(TableLayout layout, String how) {
        return new ExportException("the schema of " + layout.name() + " does not match " + location() + ": " + how
                + "; export a new snapshot, or use `coldgate archive`");
    }

    private List<ChunkValues> open(RowGroup group) {
        if (group.getNum_rows() == 0) {
            return List.of();
        }
        groupEnd += group.getNum_rows();
        pageRows = (int) Math.max(
                1, Math.min(PAGE_ROWS, PAGE_BYTES / Math.max(1, group.getTotal_byte_size() / group.getNum_rows())));
        return fields.stream()
                .map(field -> {
                    ColumnMetaData chunk = group.getColumns().get(field.index()).getMeta_data();
                    long start = chunk.getDictionary_page_offset() > 0
                            ? Math.min(chunk.getDictionary_page_offset(), chunk.getData_page_offset())
                            : chunk.getData_page_offset();
                    if (chunk.getNum_values() != group.getNum_rows()
                            || start < 0
                            || start + chunk.getTotal_compressed_size() > part.bytes()) {
                        throw damaged("its footer is wrong about column "
                                + field.column().sql());
                    }
                    InputStream in = stream(start, chunk.getTotal_compressed_size(), WINDOWS_BYTES / fields.size());
                    return new ChunkValues(
                            field.column(), field.stored(), field.mapping(), new ChunkPages(location(), chunk, in));
                })
                .toList();
    }

    /** Some of the file, fetched a window at a time. */
    @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing newer.
    private InputStream stream(long start, long length, int window) {
        if (content != null) {
            return new ByteArrayInputStream(content, (int) start, (int) length);
        }
        return new java.io.SequenceInputStream(new java.util.Enumeration<InputStream>() {
            private long done;

            @Override
            public boolean hasMoreElements() {
                return done < length;
            }

            @Override
            public InputStream nextElement() {
                byte[] bytes = fetch(start + done, (int) Math.min(window, length - done));
                done += bytes.length;
                return new ByteArrayInputStream(bytes);
            }
        });
    }

    private byte[] fetch(long offset, int length) {
        try {
            return store.read(part.name(), offset, length);
        } catch (DamagedFileException e) {
            throw new ExportException(location()
                    + " has gone or shrunk since it was listed; run the command again when the export is at rest");
        }
    }
}
