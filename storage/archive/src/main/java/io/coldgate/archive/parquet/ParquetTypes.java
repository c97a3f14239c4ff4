package io.coldgate.archive.parquet;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import org.apache.parquet.schema.ColumnOrder;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;

/** Which Parquet type holds each MySQL type, and the numbers that stand for its values there. */
final class ParquetTypes {
    /** The type of a companion column, which holds the text of dates that are not on the calendar. */
    static final ColumnType LITERAL = ColumnType.parse("text", "utf8mb4_bin").orElseThrow();

    private ParquetTypes() {}

    static Types.PrimitiveBuilder<PrimitiveType> builder(ColumnType type) {
        PrimitiveTypeName physical = physical(type);
        Types.PrimitiveBuilder<PrimitiveType> builder = Types.optional(physical);
        return switch (type.family()) {
            case INTEGER, BIT ->
                builder.as(
                        LogicalTypeAnnotation.intType(physical == PrimitiveTypeName.INT32 ? 32 : 64, !type.unsigned()));
            case DECIMAL ->
                (type.heldAsBytes() ? builder.length(type.decimalBytes()) : builder)
                        .as(LogicalTypeAnnotation.decimalType(type.scale(), type.precision()));
            // The library's default, the IEEE 754 total order, is too new for most readers.
            case FLOAT, DOUBLE -> builder.columnOrder(ColumnOrder.typeDefined());
            case DATE -> builder.as(LogicalTypeAnnotation.dateType());
            case DATETIME, TIMESTAMP ->
                builder.as(LogicalTypeAnnotation.timestampType(
                        type.family() == TypeFamily.TIMESTAMP,
                        inMillis(type)
                                ? LogicalTypeAnnotation.TimeUnit.MILLIS
                                : LogicalTypeAnnotation.TimeUnit.MICROS));
            case JSON -> builder.as(LogicalTypeAnnotation.jsonType());
            case TEXT, ENUM, SET -> type.heldAsUtf8() ? builder.as(LogicalTypeAnnotation.stringType()) : builder;
            // Parquet's TIME is a time of day; MySQL's spans 838 hours either way.
            case TIME, YEAR, BINARY, GEOMETRY -> builder;
        };
    }

    static PrimitiveTypeName physical(ColumnType type) {
        return switch (type.family()) {
            case INTEGER, BIT -> type.precision() <= 32 ? PrimitiveTypeName.INT32 : PrimitiveTypeName.INT64;
            case DECIMAL ->
                type.heldAsBytes()
                        ? PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY
                        : type.precision() <= 9 ? PrimitiveTypeName.INT32 : PrimitiveTypeName.INT64;
            case FLOAT -> PrimitiveTypeName.FLOAT;
            case DOUBLE -> PrimitiveTypeName.DOUBLE;
            case YEAR, DATE -> PrimitiveTypeName.INT32;
            case DATETIME, TIMESTAMP, TIME -> PrimitiveTypeName.INT64;
            case TEXT, ENUM, SET, JSON, BINARY, GEOMETRY -> PrimitiveTypeName.BINARY;
        };
    }

    /** Whether a value of a date type goes to the companion column and leaves NULL in its own. */
    static boolean needsLiteral(ColumnType type, long value) {
        return type.family() == TypeFamily.TIMESTAMP ? value == 0 : !Temporals.onCalendar(value);
    }

    private static boolean inMillis(ColumnType type) {
        return type.scale() <= 3;
    }

    static long toStored(ColumnType type, long value) {
        return switch (type.family()) {
            case DATE -> Temporals.toEpochMicros(value) / Temporals.DAY;
            case DATETIME -> inMillis(type) ? Temporals.toEpochMicros(value) / 1000 : Temporals.toEpochMicros(value);
            case TIMESTAMP -> inMillis(type) ? value / 1000 : value;
            default -> value;
        };
    }

    /** As {@link #fromStored(ColumnType, long)}, in place. */
    static void fromStored(ColumnType type, long[] stored) {
        if (physical(type) == PrimitiveTypeName.INT32 || type.family().hasDate()) {
            for (int i = 0; i < stored.length; i++) {
                stored[i] = fromStored(type, stored[i]);
            }
        }
    }

    /** @param bits of which only the low half counts in a 32-bit column */
    static long fromStored(ColumnType type, long bits) {
        long stored = physical(type) == PrimitiveTypeName.INT32 ? (int) bits : bits;
        return switch (type.family()) {
            case DATE -> Temporals.fromEpochMicros(stored * Temporals.DAY);
            case DATETIME -> Temporals.fromEpochMicros(inMillis(type) ? stored * 1000 : stored);
            case TIMESTAMP -> inMillis(type) ? stored * 1000 : stored;
            case INTEGER, BIT -> type.unsigned() && type.precision() <= 32 ? stored & 0xFFFF_FFFFL : stored;
            default -> stored;
        };
    }
}
