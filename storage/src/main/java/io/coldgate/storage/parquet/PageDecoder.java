package io.coldgate.storage.parquet;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdDecompressCtx;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Temporals;
import io.coldgate.storage.value.Vector;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.Util;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Decodes the pages that {@link ArchiveFileWriter} writes. Each is given with its header. */
public final class PageDecoder {
    /** Making a context costs as much as unpacking a small page. Those that do not fit here are closed. */
    private static final BlockingQueue<ZstdDecompressCtx> CONTEXTS = new java.util.concurrent.ArrayBlockingQueue<>(16);

    private final ColumnType type;
    private final PrimitiveTypeName physical;

    public PageDecoder(ColumnType type) {
        this.type = type;
        this.physical = ParquetTypes.physical(type);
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
                all.set(row, Temporals.parseDateTime(literals.bytesAt(row)));
            } else if (!dates.isNull(row)) {
                all.set(row, dates.longAt(row));
            }
        }
        return all;
    }

    public Vector dictionary(byte[] page) {
        PageHeader header = header(page);
        boolean[] present = new boolean[header.getDictionary_page_header().getNum_values()];
        Arrays.fill(present, true);
        return plain(
                inflate(page, page.length - header.getCompressed_page_size(), header.getUncompressed_page_size()),
                present,
                present.length);
    }

    public Vector data(byte[] page, @Nullable Vector dictionary) {
        PageHeader header = header(page);
        DataPageHeaderV2 data = header.getData_page_header_v2();
        int count = data.getNum_values() - data.getNum_nulls();
        if (count == 0) {
            return new Vector(data.getNum_values(), type.heldAsBytes());
        }
        int levelsAt = page.length - header.getCompressed_page_size();
        int bodyAt = levelsAt + data.getDefinition_levels_byte_length();
        boolean[] present = new boolean[data.getNum_values()];
        Arrays.fill(present, true);
        if (count < present.length) {
            int[] levels = new Encodings(Arrays.copyOfRange(page, levelsAt, bodyAt + Encodings.SLACK_BYTES), 0)
                    .runs(present.length, 1);
            for (int row = 0; row < present.length; row++) {
                present[row] = levels[row] == 1;
            }
        }
        byte[] body = data.isIs_compressed()
                ? inflate(page, bodyAt, header.getUncompressed_page_size() - data.getDefinition_levels_byte_length())
                : Arrays.copyOfRange(page, bodyAt, page.length + Encodings.SLACK_BYTES);
        Encoding encoding = data.getEncoding();
        return switch (encoding) {
            case RLE_DICTIONARY ->
                coded(new Encodings(body, 1).runs(count, body[0]), requireNonNull(dictionary), present);
            case DELTA_BINARY_PACKED -> numbers(new Encodings(body, 0).deltas(), present);
            case DELTA_BYTE_ARRAY -> prefixed(body, present);
            case PLAIN -> plain(body, present, count);
            default ->
                throw new ColdgateException(
                        "an archive file has a page in encoding " + encoding + "; upgrade Coldgate");
        };
    }

    private static PageHeader header(byte[] page) {
        try {
            return Util.readPageHeader(new ByteArrayInputStream(page));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] inflate(byte[] page, int start, int length) {
        byte[] body = new byte[length + Encodings.SLACK_BYTES];
        ZstdDecompressCtx context = Objects.requireNonNullElseGet(CONTEXTS.poll(), ZstdDecompressCtx::new);
        try {
            context.decompressByteArray(body, 0, body.length, page, start, page.length - start);
            return body;
        } finally {
            if (!CONTEXTS.offer(context)) {
                context.close();
            }
        }
    }

    private Vector plain(byte[] body, boolean[] present, int count) {
        ByteBuffer in = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
        if (!type.heldAsBytes()) {
            long[] stored = new long[count];
            Arrays.setAll(stored, unused -> switch (physical) {
                case INT32 -> in.getInt();
                case FLOAT -> Double.doubleToRawLongBits(in.getFloat());
                default -> in.getLong();
            });
            return numbers(stored, present);
        }
        int[] offsets = new int[present.length + 1];
        for (int row = 0; row < present.length; row++) {
            int length = !present[row] ? 0 : physical == PrimitiveTypeName.BINARY ? in.getInt() : type.decimalBytes();
            // Without their lengths the strings fit where they were.
            System.arraycopy(body, in.position(), body, offsets[row], length);
            in.position(in.position() + length);
            offsets[row + 1] = offsets[row] + length;
        }
        return Vector.ofJoined(present, offsets, body);
    }

    /** @param stored the values of the rows that have one */
    private Vector numbers(long[] stored, boolean[] present) {
        long[] values = stored.length == present.length ? stored : new long[present.length];
        boolean narrow = physical == PrimitiveTypeName.INT32;
        for (int row = 0, next = 0; row < present.length; row++) {
            if (present[row]) {
                long value = stored[next++];
                values[row] = ParquetTypes.fromStored(type, narrow ? (int) value : value);
            }
        }
        return Vector.ofLongs(present, values);
    }

    private Vector coded(int[] codes, Vector dictionary, boolean[] present) {
        if (!type.heldAsBytes()) {
            long[] values = new long[present.length];
            for (int row = 0, next = 0; row < present.length; row++) {
                values[row] = present[row] ? dictionary.longAt(codes[next++]) : 0;
            }
            return Vector.ofLongs(present, values);
        }
        // The page keeps only the entries that it uses, and numbers them from 1 here.
        char[] places = new char[dictionary.size()];
        char[] own = new char[present.length];
        List<byte[]> distinct = new ArrayList<>();
        for (int row = 0, next = 0; row < present.length; row++) {
            if (present[row]) {
                int code = codes[next++];
                if (places[code] == 0) {
                    distinct.add(dictionary.bytesAt(code));
                    places[code] = (char) distinct.size();
                }
                own[row] = (char) (places[code] - 1);
            }
        }
        return Vector.ofCodes(present, own, distinct.toArray(byte[][]::new));
    }

    /** Each string is the start of the one before, and then bytes of its own. */
    private static Vector prefixed(byte[] body, boolean[] present) {
        Encodings lengths = new Encodings(body, 0);
        long[] shared = lengths.deltas();
        long[] own = lengths.deltas();
        int[] offsets = new int[present.length + 1];
        for (int row = 0, next = 0; row < present.length; row++) {
            offsets[row + 1] = offsets[row] + (present[row] ? (int) shared[next] + (int) own[next++] : 0);
        }
        byte[] joined = new byte[offsets[present.length]];
        for (int row = 0, next = 0, from = lengths.position(), previous = 0; row < present.length; row++) {
            if (present[row]) {
                int prefix = (int) shared[next];
                int rest = (int) own[next++];
                System.arraycopy(joined, previous, joined, offsets[row], prefix);
                System.arraycopy(body, from, joined, offsets[row] + prefix, rest);
                from += rest;
                previous = offsets[row];
            }
        }
        return Vector.ofJoined(present, offsets, joined);
    }
}
