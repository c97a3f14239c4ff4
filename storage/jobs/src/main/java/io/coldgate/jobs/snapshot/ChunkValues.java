package io.coldgate.jobs.snapshot;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import java.util.BitSet;
import org.apache.parquet.VersionParser;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type.Repetition;
import org.jspecify.annotations.Nullable;

/** Decodes one column chunk of an export into a table's values. A dictionary's entries are converted once. */
final class ChunkValues extends PrimitiveConverter {
    /** Only an old writer's version changes how pages are read. */
    private static final VersionParser.ParsedVersion WRITER =
            new VersionParser.ParsedVersion("parquet-mr", "1.10.1", "");

    private final Column column;
    private final ExportTypes.Mapping mapping;
    private final PrimitiveTypeName physical;
    private final int defined;
    private final ColumnReader reader;
    private @Nullable Object[] entries = {};
    private @Nullable Object current;

    ChunkValues(Column column, SchemaElement stored, ExportTypes.Mapping mapping, PageReader pages) {
        this.column = column;
        this.mapping = mapping;
        this.physical = stored.getType() == org.apache.parquet.format.Type.BYTE_ARRAY
                ? PrimitiveTypeName.BINARY
                : PrimitiveTypeName.valueOf(stored.getType().name());
        this.defined = stored.getRepetition_type() == FieldRepetitionType.REQUIRED ? 0 : 1;
        PrimitiveType type = new PrimitiveType(
                defined == 0 ? Repetition.REQUIRED : Repetition.OPTIONAL,
                physical,
                stored.getType_length(),
                stored.getName());
        this.reader = new ColumnReaderImpl(
                new ColumnDescriptor(new String[] {stored.getName()}, type, 0, defined), pages, this, WRITER);
    }

    /** The next rows. Those whose value the column could not have had are NULL, and are set in {@code unfit}. */
    ColumnVector next(int rows, BitSet unfit) {
        ColumnVector values = new ColumnVector(rows, column.type().heldAsBytes());
        for (int row = 0; row < rows; row++) {
            boolean present = reader.getCurrentDefinitionLevel() == defined;
            current = null;
            if (present) {
                reader.writeCurrentValueToConverter();
            }
            if (current != null) {
                values.set(row, current);
            } else if (present || !column.nullable()) {
                unfit.set(row);
            }
            reader.consume();
        }
        return values;
    }

    @Override
    public boolean hasDictionarySupport() {
        return true;
    }

    @Override
    public void setDictionary(Dictionary dictionary) {
        entries = new Object[dictionary.getMaxId() + 1];
        for (int id = 0; id < entries.length; id++) {
            switch (physical) {
                case INT32 -> addInt(dictionary.decodeToInt(id));
                case INT64 -> addLong(dictionary.decodeToLong(id));
                case FLOAT -> addFloat(dictionary.decodeToFloat(id));
                case DOUBLE -> addDouble(dictionary.decodeToDouble(id));
                default -> addBinary(dictionary.decodeToBinary(id));
            }
            entries[id] = current;
        }
    }

    @Override
    public void addValueFromDictionary(int id) {
        current = entries[id];
    }

    @Override
    public void addBoolean(boolean value) {
        addLong(value ? 1 : 0);
    }

    @Override
    public void addInt(int value) {
        addLong(value);
    }

    @Override
    public void addLong(long value) {
        current = mapping.apply(value);
    }

    @Override
    public void addFloat(float value) {
        addDouble(value);
    }

    @Override
    public void addDouble(double value) {
        current = mapping.apply(value);
    }

    @Override
    public void addBinary(Binary value) {
        current = mapping.apply(value.getBytes());
    }
}
