package io.coldgate.archive.parquet;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdDecompressCtx;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.Temporals;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Decodes the pages that {@link ArchiveFileWriter} writes. */
public final class PageDecoder {

    private static final int MAX_HURRIED_BYTES = 256 << 10;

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

    /**
     * Merges the zero and invalid dates of a companion page back into their column. The zero timestamp packs to 0 too.
     */
    public static ColumnVector withLiterals(ColumnVector dates, ColumnVector literals) {
        ColumnVector all = new ColumnVector(dates.size(), false);
        for (int row = 0; row < dates.size(); row++) {
            if (!literals.isNull(row)) {
                all.set(row, Temporals.parseDateTime(literals.bytesAt(row)));
            } else if (!dates.isNull(row)) {
                all.set(row, dates.longAt(row));
            }
        }
        return all;
    }

    /** Decodes a page of values, or a dictionary. */
    public ColumnVector all(StoredPage page, @Nullable ColumnVector dictionary) {
        return page.parts().size() == 1
                ? all(page, page.parts().get(0), dictionary)
                : ColumnVector.concat(page.parts().stream()
                        .map(part -> all(page, part, dictionary))
                        .toList());
    }

    ColumnVector all(StoredPage page, StoredPage.Part part, @Nullable ColumnVector dictionary) {
        int count = part.rows() - part.nulls();
        if (count == 0) {
            return new ColumnVector(part.rows(), type.heldAsBytes());
        }
        boolean[] present = new boolean[part.rows()];
        Arrays.fill(present, true);
        if (count < present.length) {
            int[] levels = new Encodings(
                            Arrays.copyOfRange(page.bytes(), part.levelsAt(), part.bodyAt() + Encodings.SLACK_BYTES), 0)
                    .runs(present.length, 1);
            for (int row = 0; row < present.length; row++) {
                present[row] = levels[row] == 1;
            }
        }
        return values(part, body(page, part), dictionary, present, count);
    }

    /** @param count how many of the rows are present */
    ColumnVector values(
            StoredPage.Part part, byte[] body, @Nullable ColumnVector dictionary, boolean[] present, int count) {
        return switch (part.encoding()) {
            case RLE_DICTIONARY ->
                coded(new Encodings(body, 1).runs(count, body[0]), requireNonNull(dictionary), present);
            case DELTA_BINARY_PACKED -> numbers(new Encodings(body, 0).deltas(), present);
            case DELTA_BYTE_ARRAY -> prefixed(body, present);
            case PLAIN -> plain(body, present, count);
            default ->
                throw new ColdgateException(
                        "an archive file has a page in encoding " + part.encoding() + "; upgrade Coldgate");
        };
    }

    /** A part's values, decompressed and followed by {@link Encodings#SLACK_BYTES}. */
    static byte[] body(StoredPage page, StoredPage.Part part) {
        if (part.plainBytes() > MAX_HURRIED_BYTES) {
            EventLoopBudget.requireTime();
        }
        if (!part.compressed()) {
            return Arrays.copyOfRange(page.bytes(), part.bodyAt(), part.end() + Encodings.SLACK_BYTES);
        }
        byte[] body = new byte[part.plainBytes() + Encodings.SLACK_BYTES];
        ZstdDecompressCtx context = Objects.requireNonNullElseGet(CONTEXTS.poll(), ZstdDecompressCtx::new);
        try {
            context.decompressByteArray(body, 0, body.length, page.bytes(), part.bodyAt(), part.end() - part.bodyAt());
            return body;
        } finally {
            if (!CONTEXTS.offer(context)) {
                context.close();
            }
        }
    }

    private ColumnVector plain(byte[] body, boolean[] present, int count) {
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
        return ColumnVector.ofJoined(present, offsets, body);
    }

    /** @param stored the values of the rows that have one */
    private ColumnVector numbers(long[] stored, boolean[] present) {
        ParquetTypes.fromStored(type, stored);
        if (stored.length == present.length) {
            return ColumnVector.ofLongs(present, stored);
        }
        long[] values = new long[present.length];
        for (int row = 0, next = 0; row < present.length; row++) {
            if (present[row]) {
                values[row] = stored[next++];
            }
        }
        return ColumnVector.ofLongs(present, values);
    }

    private ColumnVector coded(int[] codes, ColumnVector dictionary, boolean[] present) {
        if (!type.heldAsBytes()) {
            long[] values = new long[present.length];
            for (int row = 0, next = 0; row < present.length; row++) {
                values[row] = present[row] ? dictionary.longAt(codes[next++]) : 0;
            }
            return ColumnVector.ofLongs(present, values);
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
        return ColumnVector.ofCodes(present, own, distinct.toArray(byte[][]::new));
    }

    /** Decodes DELTA_BYTE_ARRAY, in which each string is a prefix of the one before, followed by bytes of its own. */
    private static ColumnVector prefixed(byte[] body, boolean[] present) {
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
        return ColumnVector.ofJoined(present, offsets, joined);
    }
}
