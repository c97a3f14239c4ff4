package io.coldgate.archive.parquet;

import com.github.luben.zstd.ZstdCompressCtx;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.Values;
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
import org.apache.parquet.column.values.factory.DefaultV1ValuesWriterFactory;
import org.apache.parquet.column.values.factory.DefaultV2ValuesWriterFactory;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;

/** Writes row groups as a plain Parquet file in memory. */
final class RowGroupWriter {
    private static final String NAME = "coldgate";
    /** On pages this small, the higher levels take longer and save little. */
    private static final int ZSTD_LEVEL = 1;

    /** Negative levels leave out the entropy coding of literals. */
    private static final int ZSTD_UNCODED_LEVEL = -1;

    /**
     * One Parquet column: a column of the table, or its companion.
     *
     * @param partRows the rows in each of its Parquet pages
     * @param ranged whether long bounds are worth storing for its pages
     */
    record Field(Column column, boolean companion, int partRows, Style style, boolean ranged) {
        ColumnType type() {
            return companion ? ParquetTypes.LITERAL : column.type();
        }

        Type parquetType() {
            return companion
                    ? ParquetTypes.builder(type()).named("_coldgate_literal_" + column.name())
                    : ParquetTypes.builder(type()).id(column.id()).named(column.name());
        }
    }

    /** How a column's values are encoded. */
    enum Style {
        /** With a dictionary, for as long as that pays. */
        USUAL,
        /** Strings of one length that seldom repeat: their lengths then take no room. */
        PREFIXED,
        /** Other strings that seldom repeat, which compress best with their lengths among them. */
        PLAIN
    }

    private final MemoryFile memory;
    private final List<Field> fields;
    private final ParquetFileWriter file;

    RowGroupWriter(List<Field> fields) throws IOException {
        this.fields = fields;
        memory = new MemoryFile();
        file = new ParquetFileWriter(
                memory,
                new MessageType(NAME, fields.stream().map(Field::parquetType).toList()),
                ParquetFileWriter.Mode.CREATE,
                Long.MAX_VALUE,
                0,
                null,
                properties(fields.get(0)));
        file.start();
    }

    private static ParquetProperties properties(Field field) {
        return ParquetProperties.builder()
                .withWriterVersion(ParquetProperties.WriterVersion.PARQUET_2_0)
                // Sizes are looked at only where the row count cuts a page anyway, so this only sizes the buffers.
                .withPageSize(64 << 10)
                .withPageRowCountLimit(field.partRows())
                .withMinRowCountForPageSizeCheck(field.partRows())
                .withMaxRowCountForPageSizeCheck(field.partRows())
                .estimateRowCountForPageSizeCheck(false)
                .withDictionaryPageSize(128 << 10)
                .withDictionaryEncoding(field.style() == Style.USUAL)
                .withValuesWriterFactory(
                        field.style() == Style.PLAIN
                                ? new DefaultV1ValuesWriterFactory()
                                : new DefaultV2ValuesWriterFactory())
                .withStatisticsTruncateLength(256)
                .withColumnIndexTruncateLength(field.ranged() ? 64 : 4)
                .withSizeStatisticsEnabled(false)
                .build();
    }

    /** Takes a row group: for each column of the table, its pages. */
    void add(List<List<ColumnVector>> group) throws IOException {
        file.startBlock(group.get(0).stream().mapToInt(ColumnVector::size).sum());
        for (Field field : fields) {
            // Each column has a write store of its own, so that it can have its own page length.
            MessageType schema = new MessageType(NAME, field.parquetType());
            ParquetProperties properties = properties(field);
            try (ZstdCompressCtx zstd = new ZstdCompressCtx();
                    ColumnChunkPageWriteStore pages = ColumnChunkPageWriteStore.builder()
                            .withCompressorProvider(column -> new ZstdCompressor(zstd))
                            .withSchema(schema)
                            .withAllocator(HeapByteBufferAllocator.getInstance())
                            .withColumnIndexTruncateLength(properties.getColumnIndexTruncateLength())
                            .withPageWriteChecksumEnabled(true)
                            .build();
                    ColumnWriteStore store = properties.newColumnWriteStore(schema, pages)) {
                ColumnWriter writer = store.getColumnWriter(schema.getColumns().get(0));
                group.get(field.column().position()).forEach(page -> write(field, page, writer, store));
                store.flush();
                pages.flushToFileWriter(file);
            }
        }
        file.endBlock();
    }

    private static void write(Field field, ColumnVector page, ColumnWriter writer, ColumnWriteStore store) {
        ColumnType type = field.column().type();
        PrimitiveTypeName physical = ParquetTypes.physical(type);
        boolean dated = type.family().hasDate();
        for (int row = 0; row < page.size(); row++) {
            if (page.isNull(row) || (dated && ParquetTypes.needsLiteral(type, page.longAt(row)) != field.companion())) {
                writer.writeNull(0, 0);
            } else if (field.companion()) {
                writer.write(Binary.fromString(Values.text(type, page.longAt(row), ZoneOffset.UTC)), 0, 1);
            } else {
                switch (physical) {
                    case INT32 -> writer.write((int) ParquetTypes.toStored(type, page.longAt(row)), 0, 1);
                    case INT64 -> writer.write(ParquetTypes.toStored(type, page.longAt(row)), 0, 1);
                    case FLOAT -> writer.write((float) Double.longBitsToDouble(page.longAt(row)), 0, 1);
                    case DOUBLE -> writer.write(Double.longBitsToDouble(page.longAt(row)), 0, 1);
                    default -> writer.write(Binary.fromConstantByteArray(page.bytesAt(row)), 0, 1);
                }
            }
            store.endRecord();
        }
    }

    byte[] finish() throws IOException {
        file.end(Map.of());
        return memory.bytes.toByteArray();
    }

    /** The library's own codecs need Hadoop. */
    private record ZstdCompressor(ZstdCompressCtx zstd) implements BytesInputCompressor {
        @Override
        public BytesInput compress(BytesInput page) throws IOException {
            ByteArrayOutputStream plain = new ByteArrayOutputStream(Math.toIntExact(page.size()));
            page.writeAllTo(plain);
            byte[] bytes = plain.toByteArray();
            byte[] packed = zstd.setLevel(ZSTD_LEVEL).compress(bytes);
            // For a look-up, decoding the entropy coding of a short page takes longer than all its other work on that
            // page.
            return BytesInput.from(
                    packed.length > bytes.length / 16 * 15
                            ? zstd.setLevel(ZSTD_UNCODED_LEVEL).compress(bytes)
                            : packed);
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
