package io.coldgate.storage.parquet;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.Zstd;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Temporals;
import io.coldgate.storage.value.Vector;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridDecoder;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;

/** Decodes the pages that {@link ArchiveFileWriter} writes. Each is given with its header. */
public final class PageDecoder {
    private final ColumnType type;
    private final ColumnDescriptor descriptor;

    public PageDecoder(ColumnType type) {
        this.type = type;
        this.descriptor = ParquetTypes.descriptor(type);
    }

    /** Decodes a companion column. */
    public static PageDecoder ofLiterals() {
        return new PageDecoder(ParquetTypes.LITERAL);
    }

    /** Puts the dates of a companion page back among their neighbours. The zero timestamp packs to 0 too. */
    public static Vector withLiterals(Vector dates, Vector literals) {
        Vector all = new Vector(dates.size(), false);
        for (int row = 0; row < dates.size(); row++) {
            if (!literals.isNull(row)) {
                all.setLong(row, Temporals.parseDateTime(literals.bytesAt(row)));
            } else if (!dates.isNull(row)) {
                all.setFrom(row, dates, row);
            }
        }
        return all;
    }

    public Vector dictionary(byte[] page) {
        try {
            ByteArrayInputStream in = new ByteArrayInputStream(page);
            PageHeader header = Util.readPageHeader(in);
            Vector entries = new Vector(header.getDictionary_page_header().getNum_values(), type.heldAsBytes());
            ValuesReader reader = reader(
                    Encoding.PLAIN,
                    entries.size(),
                    Zstd.decompress(in.readAllBytes(), header.getUncompressed_page_size()));
            for (int i = 0; i < entries.size(); i++) {
                readValue(reader, entries, i);
            }
            return entries;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Vector data(byte[] page, @Nullable Vector dictionary) {
        try {
            ByteArrayInputStream in = new ByteArrayInputStream(page);
            PageHeader header = Util.readPageHeader(in);
            DataPageHeaderV2 data = header.getData_page_header_v2();
            Vector values = new Vector(data.getNum_values(), type.heldAsBytes());
            if (data.getNum_nulls() == values.size()) {
                return values;
            }
            byte[] levels = in.readNBytes(data.getDefinition_levels_byte_length());
            RunLengthBitPackingHybridDecoder present =
                    new RunLengthBitPackingHybridDecoder(1, new ByteArrayInputStream(levels));
            byte[] body = data.isIs_compressed()
                    ? Zstd.decompress(in.readAllBytes(), header.getUncompressed_page_size() - levels.length)
                    : in.readAllBytes();
            Encoding encoding = Encoding.valueOf(data.getEncoding().name());
            if (encoding.usesDictionary()) {
                RunLengthBitPackingHybridDecoder codes = new RunLengthBitPackingHybridDecoder(
                        body[0], new ByteArrayInputStream(body, 1, body.length - 1));
                for (int row = 0; row < values.size(); row++) {
                    if (present.readInt() == 1) {
                        values.setFrom(row, requireNonNull(dictionary), codes.readInt());
                    }
                }
            } else {
                ValuesReader reader = reader(encoding, values.size(), body);
                for (int row = 0; row < values.size(); row++) {
                    if (present.readInt() == 1) {
                        readValue(reader, values, row);
                    }
                }
            }
            return values;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ValuesReader reader(Encoding encoding, int count, byte[] body) throws IOException {
        ValuesReader reader = encoding.getValuesReader(descriptor, ValuesType.VALUES);
        reader.initFromPage(count, ByteBufferInputStream.wrap(ByteBuffer.wrap(body)));
        return reader;
    }

    private void readValue(ValuesReader reader, Vector into, int row) {
        switch (descriptor.getPrimitiveType().getPrimitiveTypeName()) {
            case INT32 -> into.setLong(row, ParquetTypes.fromStored(type, reader.readInteger()));
            case INT64 -> into.setLong(row, ParquetTypes.fromStored(type, reader.readLong()));
            case FLOAT -> into.setLong(row, Double.doubleToRawLongBits(reader.readFloat()));
            case DOUBLE -> into.setLong(row, Double.doubleToRawLongBits(reader.readDouble()));
            default -> into.setBytes(row, reader.readBytes().getBytes());
        }
    }
}
