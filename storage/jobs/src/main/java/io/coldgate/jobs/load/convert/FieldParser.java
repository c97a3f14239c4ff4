package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.load.input.BadValueException;
import io.coldgate.jobs.load.input.LoadOptions;
import io.coldgate.jobs.load.input.RecordField;
import io.coldgate.jobs.load.input.RecordFormat;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Turns a column's fields into values as MySQL would store them. Where that is not certain, it leaves the value
 * {@link UnconvertedValue}. Thread-safe.
 */
final class FieldParser {

    private final Column column;
    private final ColumnType type;
    private final byte[] nullText;
    private final boolean emptyIsNull;
    private final boolean counted;
    private final boolean zeroCounts;
    private final long maxLength;
    private final boolean fixed;
    private final Map<ByteBuffer, byte[]> labels = new HashMap<>();
    private final Function<byte[], Object> reader;

    FieldParser(LoadTable target, Column column, LoadOptions options, Supplier<DateOrderDetector.Order> dateOrder) {
        LoadOptions.ValueFormat valueFormat = options.valueFormat();
        this.column = column;
        this.type = column.type();
        this.nullText = valueFormat.nullMark();
        this.counted = column.equals(target.autoIncrementColumn());
        this.zeroCounts = counted && target.zeroTakesNextId();
        this.maxLength = type.maxLength();
        this.fixed = type.declared().startsWith("char") || type.declared().startsWith("binary");
        boolean rawBits = type.family() == TypeFamily.BIT && options.syntax().hasEscapes();
        this.emptyIsNull = target.emptyIsNull(column) && !rawBits;
        // MySQL writes binary values as they are, whatever the encoding of the text around them.
        Charset encoding = options.syntax().encoding();
        UnaryOperator<byte[]> raw = options.syntax().hasEscapes() && !encoding.equals(UTF_8)
                ? field -> new String(field, UTF_8).getBytes(encoding)
                : UnaryOperator.identity();
        if (type.membersKnown()) {
            type.members().stream()
                    .map(label -> label.getBytes(UTF_8))
                    .forEach(label -> labels.put(ByteBuffer.wrap(label), label));
        }
        this.reader = target.hasServerOnlyType(column)
                ? FieldParser::unconverted
                : switch (type.family()) {
                    case INTEGER, DECIMAL, FLOAT, DOUBLE, YEAR -> new NumberParser(type, valueFormat)::read;
                    case BIT -> rawBits ? raw.andThen(this::bits) : new NumberParser(type, valueFormat)::read;
                    case DATE, DATETIME, TIMESTAMP, TIME ->
                        new TemporalParser(type, valueFormat, target.zone(), dateOrder)::read;
                    case TEXT -> type.heldAsUtf8() ? this::text : FieldParser::unconverted;
                    case ENUM, SET -> this::label;
                    case JSON -> FieldParser::unconverted;
                    case BINARY -> raw.andThen(this::binary);
                    case GEOMETRY ->
                        field -> {
                            throw new BadValueException("a geometry is not text; compute it, as in --set '"
                                    + column.name() + "=ST_GeomFromText(@" + column.name() + ")'");
                        };
                };
    }

    /** Whether the column can hold a backslash. */
    boolean takesText() {
        return type.family().hasCollation() || type.family() == TypeFamily.JSON || type.family() == TypeFamily.BINARY;
    }

    boolean keepsNullWord() {
        return column.nullable() && !emptyIsNull;
    }

    /** Null is SQL's NULL, or for AUTO_INCREMENT the next id. Throws {@link BadValueException}. */
    @Nullable
    Object read(RecordField field) {
        byte[] bare = emptyIsNull ? RecordFormat.trimmed(field.text(), 0, field.text().length) : field.text();
        if (field.isNull(nullText) || (emptyIsNull && standsForNull(bare, field.form()))) {
            if (!column.nullable() && !counted) {
                throw new BadValueException((bare.length == 0 ? "an empty cell is NULL, and " : "")
                        + "the column is NOT NULL; fill it in, or compute it with --set");
            }
            return null;
        }
        Object value = reader.apply(type.family() == TypeFamily.TEXT ? field.text() : bare);
        return zeroCounts && value.equals(0L) ? null : value;
    }

    /** In a column that holds no free text, spaces and quotes around the mark for NULL make no difference. */
    private boolean standsForNull(byte[] bare, RecordField.Form form) {
        boolean marked = Arrays.equals(bare, nullText);
        return bare.length == 0
                || ((marked || Arrays.equals(bare, RecordField.NULL_WORD))
                        && ((marked && form == RecordField.Form.BARE)
                                || !type.members().contains(new String(bare, UTF_8))));
    }

    static String decode(byte[] field) {
        String text = new String(field, UTF_8);
        if (text.indexOf('\uFFFD') >= 0 && !Arrays.equals(text.getBytes(UTF_8), field)) {
            throw new BadValueException(
                    "it is not UTF-8; name the file's encoding with --encoding, such as windows-1252");
        }
        return text;
    }

    private static UnconvertedValue unconverted(byte[] field) {
        decode(field);
        return new UnconvertedValue(field);
    }

    private Object text(byte[] field) {
        int end = field.length;
        while (fixed && end > 0 && field[end - 1] == ' ') {
            end--;
        }
        byte[] value = end == field.length ? field : Arrays.copyOf(field, end);
        long length = value.length;
        if (!Charsets.isAscii(value)) {
            String text = decode(value);
            String charset = type.charset();
            if (!charset.equals("utf8mb4") && !text.codePoints().allMatch(c -> Charsets.canHold(charset, c))) {
                throw new BadValueException("it has a character that the column's " + charset + " lacks");
            }
            length = length > maxLength && (type.precision() > 0 || !Charsets.isUtf8(charset))
                    ? text.codePointCount(0, text.length())
                    : length;
        }
        return requireFitting(value, length);
    }

    private byte[] requireFitting(byte[] value, long length) {
        if (length > maxLength) {
            throw new BadValueException("its length is " + length + ", and " + type.declared() + " holds " + maxLength);
        }
        return value;
    }

    private Object binary(byte[] field) {
        requireFitting(field, field.length);
        return fixed ? Arrays.copyOf(field, (int) maxLength) : field;
    }

    /** MySQL writes a BIT as its bytes, the highest first. */
    private Object bits(byte[] field) {
        BigInteger value = new BigInteger(1, field);
        if (value.bitLength() > type.precision()) {
            throw new BadValueException("with --escapes a BIT is read as bytes, and these do not fit " + type.declared()
                    + "; if it is a number, compute the column with --set");
        }
        return value.longValue();
    }

    private Object label(byte[] field) {
        byte[] known = labels.get(ByteBuffer.wrap(field));
        if (known != null) {
            return known;
        }
        String text = decode(field);
        // The server would take a number for a member's position.
        if (text.matches("\\s*[-+]?\\d+\\s*") && !type.members().contains(text)) {
            throw new BadValueException("it is not one of " + type.declared());
        }
        return new UnconvertedValue(field);
    }
}
