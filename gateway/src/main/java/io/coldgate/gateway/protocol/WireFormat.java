package io.coldgate.gateway.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.function.Consumer;

/** The protocol's basic encodings. Strings have one char for each byte. */
public final class WireFormat {
    public static final int HEADER_BYTES = 4;

    /** A payload of this length goes on in the next packet. */
    public static final int MAX_PART_BYTES = 0xFF_FFFF;

    public static final int OK = 0;
    public static final int MORE_DATA = 1;
    public static final int LOCAL_FILE = 0xFB;
    public static final int EOF = 0xFE;
    public static final int ERROR = 0xFF;

    private WireFormat() {}

    public static byte[] payload(Consumer<ByteBuf> writer) {
        ByteBuf buffer = Unpooled.buffer(64);
        writer.accept(buffer);
        return ByteBufUtil.getBytes(buffer);
    }

    /** The first byte, or -1 of an empty payload. */
    public static int kind(byte[] payload) {
        return payload.length == 0 ? -1 : payload[0] & 0xFF;
    }

    /** A row can start with the same byte, but is longer. */
    public static boolean isEof(int kind, int length) {
        return kind == EOF && length < 9;
    }

    /** Writes a payload as one or more packets, and returns the next sequence number. */
    public static int frame(ByteBuf out, int sequence, byte[] payload) {
        int next = sequence;
        for (int start = 0; start <= payload.length; start += MAX_PART_BYTES) {
            int length = Math.min(MAX_PART_BYTES, payload.length - start);
            out.writeMediumLE(length).writeByte(next++).writeBytes(payload, start, length);
        }
        return next;
    }

    public static long readLength(ByteBuf in) {
        int first = in.readUnsignedByte();
        return switch (first) {
            case 0xFC -> in.readUnsignedShortLE();
            case 0xFD -> in.readUnsignedMediumLE();
            case 0xFE -> in.readLongLE();
            default -> first;
        };
    }

    public static void writeLength(ByteBuf out, long length) {
        if (length >= 0 && length < 0xFB) {
            out.writeByte((int) length);
        } else if (length >= 0 && length <= 0xFFFF) {
            out.writeByte(0xFC).writeShortLE((int) length);
        } else if (length >= 0 && length <= MAX_PART_BYTES) {
            out.writeByte(0xFD).writeMediumLE((int) length);
        } else {
            out.writeByte(0xFE).writeLongLE(length);
        }
    }

    public static byte[] readBytes(ByteBuf in, long length) {
        if (length < 0 || length > in.readableBytes()) {
            throw new IndexOutOfBoundsException("a length reaches past its packet");
        }
        return ByteBufUtil.getBytes(in.readSlice((int) length));
    }

    public static byte[] readCounted(ByteBuf in) {
        return readBytes(in, readLength(in));
    }

    public static void writeCounted(ByteBuf out, byte[] bytes) {
        writeLength(out, bytes.length);
        out.writeBytes(bytes);
    }

    /** Reads up to a zero byte, or to the end. */
    public static String readTerminated(ByteBuf in) {
        int length = in.bytesBefore((byte) 0);
        String text = in.readCharSequence(length < 0 ? in.readableBytes() : length, ISO_8859_1)
                .toString();
        in.skipBytes(length < 0 ? 0 : 1);
        return text;
    }

    public static byte[] command(int command, RawSql sql) {
        return payload(out ->
                out.ensureWritable(sql.length() + 1).writeByte(command).writeCharSequence(sql.chars(), ISO_8859_1));
    }

    public static byte[] command(int command, int statementId) {
        return payload(out -> out.writeByte(command).writeIntLE(statementId));
    }
}
