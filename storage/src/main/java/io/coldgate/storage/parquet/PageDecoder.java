package io.coldgate.storage.parquet;

import static java.util.Objects.requireNonNull;

import com.github.luben.zstd.ZstdDecompressCtx;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.Haste;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.Temporals;
import io.coldgate.storage.value.Vector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Decodes the pages that {@link ArchiveFileWriter} writes. */
public final class PageDecoder {
    /** Finding more values than this one by one takes longer than decoding them all. */
    public static final int MAX_PICKED_ROWS = 8;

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

    /** Decodes a page of values, or a dictionary. */
    public Vector all(StoredPage page, @Nullable Vector dictionary) {
        return page.parts().size() == 1
                ? all(page, page.parts().get(0), dictionary)
                : Vector.concat(page.parts().stream()
                        .map(part -> all(page, part, dictionary))
                        .toList());
    }

    private Vector all(StoredPage page, StoredPage.Part part, @Nullable Vector dictionary) {
        int count = part.rows() - part.nulls();
        if (count == 0) {
            return new Vector(part.rows(), type.heldAsBytes());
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
        byte[] body = body(page, part);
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

    /** The values of a few rows, given in ascending order. Decodes no more than it must. */
    public Vector pick(StoredPage page, @Nullable Vector dictionary, int[] rows) {
        Vector values = new Vector(rows.length, type.heldAsBytes());
        int i = 0;
        for (StoredPage.Part part : page.parts()) {
            byte[] body = null;
            for (; i < rows.length && rows[i] < part.first() + part.rows(); i++) {
                int row = rows[i] - part.first();
                int index = part.nulls() == 0 ? row : new Encodings(page.bytes(), part.levelsAt()).rankAt(row);
                if (index < 0) {
                    continue;
                }
                body = body == null ? body(page, part) : body;
                values.set(
                        i,
                        requireNonNull(
                                switch (part.encoding()) {
                                    case RLE_DICTIONARY ->
                                        requireNonNull(dictionary).get(new Encodings(body, 1).runAt(index, body[0]));
                                    case DELTA_BINARY_PACKED -> number(new Encodings(body, 0).deltas(index + 1)[index]);
                                    case DELTA_BYTE_ARRAY -> prefixedAt(body, index);
                                    default ->
                                        physical == PrimitiveTypeName.BINARY && part.encoding() == Encoding.PLAIN
                                                ? plainAt(body, index)
                                                : all(page, part, dictionary).get(row);
                                }));
            }
        }
        return values;
    }

    private static byte[] body(StoredPage page, StoredPage.Part part) {
        if (part.plainBytes() > MAX_HURRIED_BYTES) {
            Haste.requireTime();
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
        for (int row = 0, next = 0; row < present.length; row++) {
            if (present[row]) {
                values[row] = number(stored[next++]);
            }
        }
        return Vector.ofLongs(present, values);
    }

    private long number(long stored) {
        return ParquetTypes.fromStored(type, physical == PrimitiveTypeName.INT32 ? (int) stored : stored);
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

    private static byte[] plainAt(byte[] body, int index) {
        ByteBuffer in = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
        int at = 0;
        for (int i = 0; i < index; i++) {
            at += Integer.BYTES + in.getInt(at);
        }
        return Arrays.copyOfRange(body, at + Integer.BYTES, at + Integer.BYTES + in.getInt(at));
    }

    /** Goes back through the strings before it until its start is complete. */
    private static byte[] prefixedAt(byte[] body, int index) {
        Encodings lengths = new Encodings(body, 0);
        long[] shared = lengths.deltas(index + 1);
        long[] own = lengths.deltas(index + 1);
        int end = lengths.position();
        for (long length : own) {
            end += (int) length;
        }
        byte[] value = new byte[(int) (shared[index] + own[index])];
        for (int i = index, missing = value.length; missing > 0; i--) {
            end -= (int) own[i];
            if (shared[i] < missing) {
                System.arraycopy(body, end, value, (int) shared[i], missing - (int) shared[i]);
                missing = (int) shared[i];
            }
        }
        return value;
    }
}
