package io.coldgate.archive.parquet;

import io.coldgate.core.value.HeapSized;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;

/**
 * One column's bytes for a page of rows, with the headers read. A wide column has several Parquet pages there, so that a
 * look-up need unpack only one.
 */
public record StoredPage(byte[] bytes, List<Part> parts) implements HeapSized {
    /**
     * One Parquet page.
     *
     * @param first the place of its first row among the page's
     * @param plainBytes the length of its body when unpacked
     */
    record Part(
            int first,
            int rows,
            int nulls,
            Encoding encoding,
            int levelsAt,
            int bodyAt,
            int end,
            int plainBytes,
            boolean compressed) {}

    public static StoredPage of(byte[] bytes) {
        List<Part> parts = new ArrayList<>();
        ByteArrayInputStream in = new ByteArrayInputStream(bytes);
        for (int first = 0;
                in.available() > 0;
                first += parts.get(parts.size() - 1).rows()) {
            PageHeader header;
            try {
                header = Util.readPageHeader(in);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            int start = bytes.length - in.available();
            int end = start + (int) in.skip(header.getCompressed_page_size());
            int plain = header.getUncompressed_page_size();
            DataPageHeaderV2 data = header.getData_page_header_v2();
            int levels = data == null ? 0 : data.getDefinition_levels_byte_length();
            parts.add(
                    data == null
                            ? new Part(
                                    first,
                                    header.getDictionary_page_header().getNum_values(),
                                    0,
                                    Encoding.PLAIN,
                                    start,
                                    start,
                                    end,
                                    plain,
                                    true)
                            : new Part(
                                    first,
                                    data.getNum_values(),
                                    data.getNum_nulls(),
                                    data.getEncoding(),
                                    start,
                                    start + levels,
                                    end,
                                    plain - levels,
                                    data.isIs_compressed()));
        }
        return new StoredPage(bytes, List.copyOf(parts));
    }

    @Override
    public int heapBytes() {
        return 192 + 48 * parts.size() + bytes.length;
    }
}
