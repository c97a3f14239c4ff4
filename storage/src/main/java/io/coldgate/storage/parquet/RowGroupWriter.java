package io.coldgate.storage.parquet;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.github.luben.zstd.Zstd;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Values;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Writes rows as a plain Parquet file in memory, with every column's pages cut at the same rows. */
final class RowGroupWriter {
    /** One Parquet column: a column of the table, or its companion. */
    record Field(Column column, boolean companion) {
        ColumnType type() {
            return companion ? ParquetTypes.LITERAL : column.type();
        }

        Type parquetType() {
            return companion
                    ? ParquetTypes.builder(type()).named("_coldgate_literal_" + column.name())
                    : ParquetTypes.builder(type()).id(column.id()).named(column.name());
        }

        @Nullable
        Object valueIn(@Nullable Object[] row) {
            Object value = row[column.position()];
            if (value == null || ParquetTypes.needsLiteral(column.type(), value) != companion) {
                return null;
            }
            return companion ? Values.text(column.type(), value, ZoneOffset.UTC).getBytes(US_ASCII) : value;
        }
    }

    private RowGroupWriter() {}

    static byte[] write(List<Field> fields, List<@Nullable Object[]> rows, int pageRows, int groupRows)
            throws IOException {
        MessageType schema = new MessageType(
                "coldgate", fields.stream().map(Field::parquetType).toList());
        ParquetProperties properties = ParquetProperties.builder()
                .withWriterVersion(ParquetProperties.WriterVersion.PARQUET_2_0)
                .withPageSize(Integer.MAX_VALUE)
                .withPageRowCountLimit(pageRows)
                .withMinRowCountForPageSizeCheck(pageRows)
                .withMaxRowCountForPageSizeCheck(pageRows)
                .estimateRowCountForPageSizeCheck(false)
                .withDictionaryPageSize(128 << 10)
                .withStatisticsTruncateLength(256)
                .build();
        MemoryFile memory = new MemoryFile();
        try (ParquetFileWriter file = new ParquetFileWriter(
                memory, schema, ParquetFileWriter.Mode.CREATE, Long.MAX_VALUE, 0, null, properties)) {
            file.start();
            for (int start = 0; start < rows.size(); start += groupRows) {
                List<@Nullable Object[]> group = rows.subList(start, Math.min(start + groupRows, rows.size()));
                try (ColumnChunkPageWriteStore pages = ColumnChunkPageWriteStore.builder()
                                .withCompressorProvider(column -> new ZstdCompressor())
                                .withSchema(schema)
                                .withAllocator(HeapByteBufferAllocator.getInstance())
                                .withColumnIndexTruncateLength(properties.getColumnIndexTruncateLength())
                                .withPageWriteChecksumEnabled(true)
                                .build();
                        ColumnWriteStore columns = properties.newColumnWriteStore(schema, pages)) {
                    List<ColumnWriter> writers = schema.getColumns().stream()
                            .map(columns::getColumnWriter)
                            .toList();
                    for (@Nullable Object[] row : group) {
                        for (int i = 0; i < fields.size(); i++) {
                            writeValue(
                                    writers.get(i),
                                    fields.get(i).type(),
                                    fields.get(i).valueIn(row));
                        }
                        columns.endRecord();
                    }
                    file.startBlock(group.size());
                    columns.flush();
                    pages.flushToFileWriter(file);
                    file.endBlock();
                }
            }
            file.end(Map.of());
        }
        return memory.bytes.toByteArray();
    }

    private static void writeValue(ColumnWriter writer, ColumnType type, @Nullable Object value) {
        if (value == null) {
            writer.writeNull(0, 0);
            return;
        }
        switch (ParquetTypes.physical(type)) {
            case INT32 -> writer.write((int) ParquetTypes.toStored(type, (Long) value), 0, 1);
            case INT64 -> writer.write(ParquetTypes.toStored(type, (Long) value), 0, 1);
            case FLOAT -> writer.write((float) Double.longBitsToDouble((Long) value), 0, 1);
            case DOUBLE -> writer.write(Double.longBitsToDouble((Long) value), 0, 1);
            default -> writer.write(Binary.fromConstantByteArray((byte[]) value), 0, 1);
        }
    }

    /** The library's own codecs need Hadoop. */
    private static final class ZstdCompressor implements BytesInputCompressor {
        @Override
        public BytesInput compress(BytesInput page) throws IOException {
            ByteArrayOutputStream plain = new ByteArrayOutputStream(Math.toIntExact(page.size()));
            page.writeAllTo(plain);
            return BytesInput.from(Zstd.compress(plain.toByteArray()));
        }

        @Override
        public CompressionCodecName getCodecName() {
            return CompressionCodecName.ZSTD;
        }

        @Override
        public void release() {}
    }

    private static final class MemoryFile extends PositionOutputStream implements OutputFile {
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        @Override
        public long getPos() {
            return bytes.size();
        }

        @Override
        public void write(int b) {
            bytes.write(b);
        }

        @Override
        public void write(byte[] source, int offset, int length) {
            bytes.write(source, offset, length);
        }

        @Override
        public PositionOutputStream create(long blockSizeHint) {
            return this;
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSizeHint) {
            return this;
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }
}
