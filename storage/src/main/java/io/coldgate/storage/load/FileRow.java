package io.coldgate.storage.load;

import static java.util.Objects.requireNonNull;

import io.coldgate.storage.store.ScratchFile;
import io.coldgate.storage.table.Column;
import java.util.Arrays;
import java.util.BitSet;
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

    /** Its place in the slice. */
    public int record() {
        return record;
    }

    public @Nullable Object[] values() {
        return values;
    }

    /** Makes it say what another row does. */
    public void repeat(FileRow other) {
        values = other.values.clone();
    }

    public @Nullable Object @Nullable [] whole() {
        return whole;
    }

    /** Whether MySQL has yet to convert one of these columns. */
    public boolean awaitsServer(List<Column> columns) {
        for (Column column : columns) {
            if (values[column.position()] instanceof Unconverted) {
                return true;
            }
        }
        return !expressions.isEmpty();
    }

    public void save(ScratchFile file) {
        @Nullable Object[] flat = Arrays.copyOf(values, values.length + 2);
        BitSet unconverted = new BitSet(0);
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof Unconverted value) {
                flat[i] = value.text();
                unconverted.set(i);
            }
        }
        flat[values.length] = (long) record;
        flat[values.length + 1] = unconverted.toByteArray();
        file.add(flat);
    }

    public static FileRow load(ScratchFile file) {
        @Nullable Object[] flat = file.next();
        @Nullable Object[] values = Arrays.copyOf(flat, flat.length - 2);
        BitSet unconverted = BitSet.valueOf((byte[]) requireNonNull(flat[values.length + 1]));
        for (int i = unconverted.nextSetBit(0); i >= 0; i = unconverted.nextSetBit(i + 1)) {
            values[i] = new Unconverted((byte[]) requireNonNull(values[i]));
        }
        return new FileRow(Math.toIntExact((Long) requireNonNull(flat[values.length])), values);
    }
}
