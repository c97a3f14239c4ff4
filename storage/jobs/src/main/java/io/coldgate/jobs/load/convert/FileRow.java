package io.coldgate.jobs.load.convert;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.store.ScratchFile;
import io.coldgate.core.table.Column;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One record of a slice, on its way to a tier. */
public final class FileRow {
    private final int record;

    /** By position. Only the columns that the file gives are stored from this. */
    private @Nullable Object[] values;

    /** The expressions of computed columns, until the server has evaluated them. */
    List<String> expressions = List.of();

    /** Every column as the table would hold it, where that is known. */
    @Nullable
    Object @Nullable [] whole;

    FileRow(int record, @Nullable Object[] values) {
        this.record = record;
        this.values = values;
    }

    /** The row's position in its slice. */
    public int record() {
        return record;
    }

    public @Nullable Object[] values() {
        return values;
    }

    /** Gives this row the values of another. */
    public void repeat(FileRow other) {
        values = other.values.clone();
    }

    public @Nullable Object @Nullable [] whole() {
        return whole;
    }

    /** Whether MySQL has yet to convert one of these columns. */
    public boolean awaitsServer(List<Column> columns) {
        for (Column column : columns) {
            if (values[column.position()] instanceof UnconvertedValue) {
                return true;
            }
        }
        return !expressions.isEmpty();
    }

    /**
     * Writes this row to the file, packed into one byte array, because the file's stream takes a lock for each write.
     */
    public void save(ScratchFile file) {
        int size = Integer.BYTES + Short.BYTES;
        for (Object value : values) {
            size += 1 + (value == null ? 0 : value instanceof Long ? Long.BYTES : Integer.BYTES + bytes(value).length);
        }
        ByteBuffer packed = ByteBuffer.allocate(size).putInt(record).putShort((short) values.length);
        for (Object value : values) {
            if (value == null) {
                packed.put((byte) '0');
            } else if (value instanceof Long number) {
                packed.put((byte) 'l').putLong(number);
            } else {
                byte[] bytes = bytes(value);
                packed.put((byte) (value instanceof UnconvertedValue ? 'u' : 'b'))
                        .putInt(bytes.length)
                        .put(bytes);
            }
        }
        file.add(new Object[] {packed.array()});
    }

    private static byte[] bytes(Object value) {
        return value instanceof UnconvertedValue unconverted ? unconverted.text() : (byte[]) value;
    }

    public static FileRow load(ScratchFile file) {
        ByteBuffer packed = ByteBuffer.wrap((byte[]) requireNonNull(file.next()[0]));
        FileRow row = new FileRow(packed.getInt(), new Object[packed.getShort()]);
        for (int i = 0; i < row.values.length; i++) {
            byte kind = packed.get();
            if (kind == 'l') {
                row.values[i] = packed.getLong();
            } else if (kind != '0') {
                byte[] bytes = new byte[packed.getInt()];
                packed.get(bytes);
                row.values[i] = kind == 'u' ? new UnconvertedValue(bytes) : bytes;
            }
        }
        return row;
    }
}
