package io.coldgate.jobs.snapshot;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.Zstd;
import io.coldgate.archive.parquet.NativeLibraries;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.zip.CRC32;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** The pages of one column chunk, read and unpacked one at a time. The library's own reader needs Hadoop. */
final class ChunkPages implements PageReader {
    private static final long MAX_PAGE_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private final String file;
    private final ColumnMetaData chunk;
    private final InputStream in;
    private @Nullable PageHeader ahead;

    ChunkPages(String file, ColumnMetaData chunk, InputStream in) {
        this.file = file;
        this.chunk = chunk;
        this.in = in;
    }

    @Override
    public long getTotalValueCount() {
        return chunk.getNum_values();
    }

    /** Goes by the first page's header, as RDS leaves the dictionary's offset unset. */
    @Override
    public @Nullable DictionaryPage readDictionaryPage() {
        try {
            PageHeader header = nextHeader();
            if (!header.isSetDictionary_page_header()) {
                ahead = header;
                return null;
            }
            if (header.getDictionary_page_header().getNum_values() > header.getUncompressed_page_size()) {
                throw new IOException("a dictionary has more values than bytes");
            }
            return new DictionaryPage(
                    unpack(body(header), 0, header.getUncompressed_page_size()),
                    header.getDictionary_page_header().getNum_values(),
                    encoding(header.getDictionary_page_header().getEncoding()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public DataPage readPage() {
        try {
            PageHeader header = nextHeader();
            byte[] body = body(header);
            int size = header.getUncompressed_page_size();
            if (header.isSetData_page_header()) {
                DataPageHeader page = header.getData_page_header();
                return new DataPageV1(
                        unpack(body, 0, size),
                        page.getNum_values(),
                        size,
                        null,
                        encoding(page.getRepetition_level_encoding()),
                        encoding(page.getDefinition_level_encoding()),
                        encoding(page.getEncoding()));
            }
            DataPageHeaderV2 page = requireNonNull(header.getData_page_header_v2(), "a page holds no values");
            int repetition = page.getRepetition_levels_byte_length();
            int levels = repetition + page.getDefinition_levels_byte_length();
            return DataPageV2.uncompressed(
                    page.getNum_rows(),
                    page.getNum_nulls(),
                    page.getNum_values(),
                    BytesInput.from(body, 0, repetition),
                    BytesInput.from(body, repetition, levels - repetition),
                    encoding(page.getEncoding()),
                    page.isIs_compressed()
                            ? unpack(body, levels, size - levels)
                            : BytesInput.from(body, levels, size - levels),
                    null);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private PageHeader nextHeader() throws IOException {
        PageHeader header = ahead == null ? Util.readPageHeader(in) : ahead;
        ahead = null;
        return header;
    }

    private byte[] body(PageHeader header) throws IOException {
        int size = Math.max(header.getCompressed_page_size(), header.getUncompressed_page_size());
        if (size > MAX_PAGE_BYTES) {
            throw new ExportException(file + " has a page of " + (size >> 20)
                    + " MB, more than an eighth of the heap; raise it with JAVA_OPTS=-Xmx...");
        }
        byte[] body = new byte[header.getCompressed_page_size()];
        if (in.readNBytes(body, 0, body.length) < body.length) {
            throw new EOFException("a page is cut short");
        }
        if (header.isSetCrc()) {
            CRC32 checksum = new CRC32();
            checksum.update(body);
            if ((int) checksum.getValue() != header.getCrc()) {
                throw new IOException("a page fails its checksum");
            }
        }
        return body;
    }

    private BytesInput unpack(byte[] body, int start, int size) throws IOException {
        int length = body.length - start;
        byte[] plain = new byte[size];
        long found = switch (chunk.getCodec()) {
            case UNCOMPRESSED -> new ByteArrayInputStream(body, start, length).readNBytes(plain, 0, size);
            case GZIP -> {
                try (InputStream gzip =
                        new GZIPInputStream(new ByteArrayInputStream(body, start, length), Math.max(1, length))) {
                    // Reading past the end is what checks the CRC.
                    int read = gzip.readNBytes(plain, 0, size);
                    yield gzip.read() < 0 ? read : -1;
                }
            }
            case SNAPPY -> {
                NativeLibraries.loadSnappy();
                yield Snappy.uncompressedLength(body, start, length) == size
                        ? Snappy.uncompress(body, start, length, plain, 0)
                        : -1;
            }
            case ZSTD -> Zstd.decompressByteArray(plain, 0, size, body, start, length);
            default ->
                throw new ExportException(
                        file + " is compressed with " + chunk.getCodec() + "; use the export as RDS wrote it");
        };
        if (found != size) {
            throw new IOException("a page has the wrong size");
        }
        return BytesInput.from(plain);
    }

    private static Encoding encoding(org.apache.parquet.format.Encoding stored) {
        return Encoding.valueOf(stored.name());
    }
}
