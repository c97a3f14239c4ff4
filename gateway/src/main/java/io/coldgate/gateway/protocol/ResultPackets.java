package io.coldgate.gateway.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.execution.session.Completion;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The packets of a server's answer, to and from the planner's types. */
public final class ResultPackets {
    public static final int CURSOR_EXISTS = 64;
    public static final int LAST_ROW_SENT = 128;

    private static final int NULL_CELL = 0xFB;

    /** A binary row's NULL bitmap leaves its first two bits unused. */
    private static final int BITMAP_OFFSET = 2;

    private ResultPackets() {}

    public static SqlError readError(byte[] payload) {
        ByteBuf in = Unpooled.wrappedBuffer(payload).skipBytes(1);
        int code = in.readUnsignedShortLE();
        String state = in.isReadable(6) && in.getByte(3) == '#'
                ? in.skipBytes(1).readCharSequence(5, ISO_8859_1).toString()
                : "HY000";
        return new SqlError(code, state, WireFormat.readBytes(in, in.readableBytes()));
    }

    public static byte[] error(SqlError error) {
        return WireFormat.payload(out -> out.writeByte(WireFormat.ERROR)
                .writeShortLE(error.code())
                .writeBytes(("#" + error.sqlState()).getBytes(ISO_8859_1))
                .writeBytes(error.text()));
    }

    /** Before the greeting there is no SQL state. */
    public static byte[] earlyError(SqlError error) {
        return WireFormat.payload(out ->
                out.writeByte(WireFormat.ERROR).writeShortLE(error.code()).writeBytes(error.text()));
    }

    /** Reads an OK or EOF packet. */
    public static Completion readCompletion(byte[] payload) {
        ByteBuf in = Unpooled.wrappedBuffer(payload);
        if (in.readUnsignedByte() == WireFormat.EOF) {
            return new Completion(0, 0, in.getUnsignedShortLE(3), in.getUnsignedShortLE(1), new byte[0]);
        }
        return new Completion(
                WireFormat.readLength(in),
                WireFormat.readLength(in),
                in.readUnsignedShortLE(),
                in.readUnsignedShortLE(),
                WireFormat.readBytes(in, in.readableBytes()));
    }

    public static byte[] ok(Completion completion) {
        return WireFormat.payload(out -> {
            WireFormat.writeLength(out.writeByte(WireFormat.OK), completion.affectedRows());
            WireFormat.writeLength(out, completion.insertId());
            out.writeShortLE(completion.status())
                    .writeShortLE(completion.warnings())
                    .writeBytes(completion.info());
        });
    }

    public static byte[] eof(int warnings, int status) {
        return WireFormat.payload(
                out -> out.writeByte(WireFormat.EOF).writeShortLE(warnings).writeShortLE(status));
    }

    public static ResultColumn readColumn(byte[] payload) {
        ByteBuf in = Unpooled.wrappedBuffer(payload);
        List<RawSql> names = Stream.generate(() -> RawSql.fromBytes(WireFormat.readCounted(in)))
                .limit(6)
                .toList();
        in.skipBytes(1);
        return new ResultColumn(
                names,
                in.readUnsignedShortLE(),
                in.readUnsignedIntLE(),
                in.readUnsignedByte(),
                in.readUnsignedShortLE(),
                in.readUnsignedByte());
    }

    public static byte[] column(ResultColumn column) {
        return WireFormat.payload(out -> {
            column.names().forEach(name -> WireFormat.writeCounted(out, name.bytes()));
            out.writeByte(12)
                    .writeShortLE(column.charset())
                    .writeIntLE((int) column.length())
                    .writeByte(column.type())
                    .writeShortLE(column.flags())
                    .writeByte(column.decimals())
                    .writeZero(2);
        });
    }

    public static byte[] @Nullable [] readRow(byte[] payload, List<ResultColumn> columns, boolean binary) {
        ByteBuf in = Unpooled.wrappedBuffer(payload).skipBytes(binary ? 1 + bitmapBytes(columns) : 0);
        byte[][] cells = new byte[columns.size()][];
        for (int i = 0; i < cells.length; i++) {
            if (binary) {
                int bit = i + BITMAP_OFFSET;
                cells[i] = (payload[1 + bit / 8] >> bit % 8 & 1) == 1
                        ? null
                        : readValue(in, columns.get(i).type());
            } else if (in.getUnsignedByte(in.readerIndex()) == NULL_CELL) {
                in.skipBytes(1);
            } else {
                cells[i] = WireFormat.readCounted(in);
            }
        }
        return cells;
    }

    public static byte[] row(byte[] @Nullable [] cells, List<ResultColumn> columns, boolean binary) {
        return WireFormat.payload(out -> {
            out.writeZero(binary ? 1 + bitmapBytes(columns) : 0);
            for (int i = 0; i < cells.length; i++) {
                byte[] cell = cells[i];
                if (cell == null && binary) {
                    int bit = i + BITMAP_OFFSET;
                    out.setByte(1 + bit / 8, out.getByte(1 + bit / 8) | 1 << bit % 8);
                } else if (cell == null) {
                    out.writeByte(NULL_CELL);
                } else {
                    writeValue(out, binary ? columns.get(i).type() : FieldType.STRING, cell);
                }
            }
        });
    }

    static byte[] readValue(ByteBuf in, int type) {
        int width = FieldType.binaryWidth(type);
        return width < 0 ? WireFormat.readCounted(in) : WireFormat.readBytes(in, width);
    }

    static void writeValue(ByteBuf out, int type, byte[] value) {
        if (FieldType.binaryWidth(type) < 0) {
            WireFormat.writeLength(out, value.length);
        }
        out.writeBytes(value);
    }

    private static int bitmapBytes(List<ResultColumn> columns) {
        return (columns.size() + BITMAP_OFFSET + 7) / 8;
    }
}
