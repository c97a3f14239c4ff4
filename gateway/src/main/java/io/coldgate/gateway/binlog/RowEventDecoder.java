package io.coldgate.gateway.binlog;

import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.coldgate.core.value.Temporals;
import java.io.IOException;
import java.io.Serializable;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one row event. The library would turn a zero date into null and lose the sign of a TIME, so times are read
 * here, as the text that MySQL takes them back in. Strings stay bytes, as an event does not say their character set.
 */
final class RowEventDecoder extends AbstractRowsEventDataDeserializer<RowEventDecoder.Rows> {
    record Rows(List<RowChange> changes) implements EventData {}

    private static final Set<EventType> WITH_EXTRA_DATA =
            Set.of(EventType.EXT_WRITE_ROWS, EventType.EXT_UPDATE_ROWS, EventType.EXT_DELETE_ROWS);

    private final EventType kind;

    RowEventDecoder(TableMapEventData table, EventType kind) {
        super(Map.of(table.getTableId(), table));
        this.kind = kind;
    }

    @Override
    public Rows deserialize(ByteArrayInputStream in) throws IOException {
        long table = in.readLong(6);
        in.readInteger(2);
        if (WITH_EXTRA_DATA.contains(kind)) {
            in.read(in.readInteger(2) - 2);
        }
        int width = in.readPackedInteger();
        BitSet first = in.readBitSet(width, true);
        BitSet second = EventType.isUpdate(kind) ? in.readBitSet(width, true) : first;
        List<RowChange> changes = new ArrayList<>();
        while (in.available() > 0) {
            RowImage before = EventType.isWrite(kind) ? null : image(table, width, first, in);
            changes.add(new RowChange(before, EventType.isDelete(kind) ? null : image(table, width, second, in)));
        }
        return new Rows(changes);
    }

    private RowImage image(long table, int width, BitSet present, ByteArrayInputStream in) throws IOException {
        Serializable[] cells = deserializeRow(table, present, in);
        @Nullable Object[] values = new Object[width];
        int next = 0;
        for (int i = present.nextSetBit(0); i >= 0 && i < width; i = present.nextSetBit(i + 1)) {
            values[i] = cells[next++];
        }
        return new RowImage(values, present);
    }

    @Override
    protected Serializable deserializeCell(ColumnType type, int meta, int length, ByteArrayInputStream in)
            throws IOException {
        return switch (type) {
            case STRING -> in.read(in.readInteger(length < 256 ? 1 : 2));
            case VARCHAR, VAR_STRING -> in.read(in.readInteger(meta < 256 ? 1 : 2));
            case YEAR -> {
                int since1900 = in.readInteger(1);
                yield since1900 == 0 ? 0 : 1900 + since1900;
            }
            case DATE -> {
                int date = in.readInteger(3);
                yield Temporals.formatDate(Temporals.pack(date >> 9, (date >> 5) & 15, date & 31, 0));
            }
            case DATETIME_V2 -> {
                long time = bigEndian(in, 5) - (1L << 39);
                long micros = clock(time & 0x1FFFF) + deserializeFractionalSeconds(meta, in);
                yield Temporals.formatDateTime((time >> 17) * Temporals.DAY + micros, 6);
            }
            case TIMESTAMP_V2 ->
                Temporals.formatDateTime(
                        Temporals.localTime(
                                bigEndian(in, 4) * Temporals.SECOND + deserializeFractionalSeconds(meta, in),
                                ZoneOffset.UTC),
                        6);
            case TIME_V2 -> time((meta + 1) / 2, in);
            default -> super.deserializeCell(type, meta, length, in);
        };
    }

    /** The fraction has two digits to a byte, and the whole is offset by half its range. */
    private static String time(int fractionBytes, ByteArrayInputStream in) throws IOException {
        int fractionBits = 8 * fractionBytes;
        long signed = bigEndian(in, 3 + fractionBytes) - (1L << (23 + fractionBits));
        long size = Math.abs(signed);
        long fraction = (size & ((1L << fractionBits) - 1)) * (long) Math.pow(100, 3 - fractionBytes);
        return Temporals.formatTime(Long.signum(signed) * (clock(size >> fractionBits) + fraction), 6);
    }

    private static long clock(long bits) {
        return (bits >> 12) * Temporals.HOUR + ((bits >> 6) & 63) * Temporals.MINUTE + (bits & 63) * Temporals.SECOND;
    }

    private static long bigEndian(ByteArrayInputStream in, int bytes) throws IOException {
        return Long.reverseBytes(in.readLong(bytes)) >>> (Long.SIZE - Byte.SIZE * bytes);
    }
}
