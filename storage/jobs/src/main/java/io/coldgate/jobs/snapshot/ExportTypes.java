package io.coldgate.jobs.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/** Turns what an export's Parquet holds into the values that MySQL had, going by the file's own schema. */
final class ExportTypes {
    /** Takes a {@code Long}, {@code Double} or {@code byte[]}. */
    interface Mapping {
        /** The value as its {@link TypeFamily} holds it, or null if the column could not have had it. */
        @Nullable
        Object apply(Object stored);
    }

    private static final Pattern DATE = Pattern.compile("\\d{4}-(0\\d|1[0-2])-([0-2]\\d|3[01])");
    private static final Pattern TIME = Pattern.compile("-?\\d{1,3}:[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?");
    private static final Pattern NUMBER = Pattern.compile("-?\\d{1,65}(\\.\\d{1,65})?([eE][-+]?\\d{1,2})?");
    private static final long FIRST_MICROS = LocalDate.of(1, 1, 1).toEpochDay() * Temporals.DAY;
    private static final long END_MICROS = LocalDate.of(10_000, 1, 1).toEpochDay() * Temporals.DAY;
    private static final long GREGORIAN_MICROS = LocalDate.of(1582, 10, 15).toEpochDay() * Temporals.DAY;
    private static final long END_TIMESTAMP = (1L << 32) * Temporals.SECOND;
    private static final long LAST_YEAR = 2155;
    private static final int SRID_BYTES = 4;
    private static final byte[] ZEROS = new byte[Long.BYTES];

    /** MySQL's names that mean something else to Java, or nothing. */
    private static final Map<String, String> JAVA_CHARSETS = Map.of(
            "ucs2",
            "UTF-16BE",
            "utf16",
            "UTF-16BE",
            "utf16le",
            "UTF-16LE",
            "utf32",
            "UTF-32BE",
            "cp932",
            "windows-31j",
            "ujis",
            "EUC-JP",
            "koi8r",
            "KOI8-R",
            "koi8u",
            "KOI8-U",
            "latin7",
            "ISO-8859-13");

    private ExportTypes() {}

    /**
     * Null if the file's column is not an export of this type.
     *
     * @param julian whether the file counts days before October 1582 on the Julian calendar
     * @param checkText false takes any bytes for utf8mb4
     */
    static @Nullable Mapping of(ColumnType type, SchemaElement stored, boolean julian, boolean checkText) {
        boolean bytes = stored.getType() == Type.BYTE_ARRAY && stored.getConverted_type() != ConvertedType.DECIMAL;
        boolean floating = stored.getType() == Type.DOUBLE || stored.getType() == Type.FLOAT;
        return switch (type.family()) {
            case INTEGER, DECIMAL, YEAR -> floating ? null : bytes ? numberText(type) : number(type, stored);
            case FLOAT, DOUBLE -> floating ? value -> floating(type, (Double) value) : null;
            case BIT ->
                bytes ? value -> bits(type, (byte[]) value) : stored.getType() == Type.BOOLEAN ? value -> value : null;
            case DATE -> bytes ? value -> matches(DATE, value) ? Temporals.parseDateTime((byte[]) value) : null : null;
            case TIME ->
                bytes ? value -> matches(TIME, value) ? exact(type, Temporals.parseTime((byte[]) value)) : null : null;
            case DATETIME, TIMESTAMP -> isMicros(stored) ? value -> moment(type, (Long) value, julian) : null;
            case TEXT, JSON -> bytes ? text(type, checkText) : null;
            case ENUM, SET -> bytes ? labels(type) : null;
            case BINARY -> bytes ? value -> binary(type, (byte[]) value) : null;
            case GEOMETRY -> bytes ? value -> isGeometry((byte[]) value) ? value : null : null;
        };
    }

    private static boolean matches(Pattern pattern, Object text) {
        return pattern.matcher(new String((byte[]) text, ISO_8859_1)).matches();
    }

    private static @Nullable Mapping number(ColumnType type, SchemaElement stored) {
        if (stored.getScale() != type.scale()
                || stored.getType() == Type.INT96
                || isMicros(stored)
                || stored.getConverted_type() == ConvertedType.DATE) {
            return null;
        }
        BigInteger least = type.family() == TypeFamily.YEAR
                ? BigInteger.ZERO
                : type.least().setScale(type.scale()).unscaledValue();
        BigInteger greatest = type.family() == TypeFamily.YEAR
                ? BigInteger.valueOf(LAST_YEAR)
                : type.greatest().unscaledValue();
        Function<BigInteger, @Nullable Object> wide =
                unscaled -> unscaled.compareTo(least) >= 0 && unscaled.compareTo(greatest) <= 0
                        ? Values.fromUnscaled(type, unscaled)
                        : null;
        long min = least.max(BigInteger.valueOf(Long.MIN_VALUE)).longValue();
        long max = greatest.min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
        Mapping narrow = type.heldAsBytes()
                ? value -> wide.apply(BigInteger.valueOf((Long) value))
                : value -> (Long) value >= min && (Long) value <= max ? value : null;
        if (stored.getType() == Type.BYTE_ARRAY || stored.getType() == Type.FIXED_LEN_BYTE_ARRAY) {
            return stored.getConverted_type() != ConvertedType.DECIMAL
                    ? null
                    : value -> {
                        byte[] bytes = (byte[]) value;
                        int start = bytes.length - Long.BYTES;
                        boolean small = start >= 0
                                && start <= ZEROS.length
                                && bytes[start] >= 0
                                && Arrays.equals(bytes, 0, start, ZEROS, 0, start);
                        return small
                                ? narrow.apply(ByteBuffer.wrap(bytes).getLong(start))
                                : wide.apply(new BigInteger(bytes));
                    };
        }
        if (stored.getConverted_type() == ConvertedType.UINT_32
                || stored.getConverted_type() == ConvertedType.UINT_64) {
            long mask = stored.getType() == Type.INT32 ? 0xFFFF_FFFFL : -1;
            return value -> wide.apply(new BigInteger(Long.toUnsignedString((Long) value & mask)));
        }
        return narrow;
    }

    private static @Nullable Mapping numberText(ColumnType type) {
        return type.family() != TypeFamily.DECIMAL
                ? null
                : value -> matches(NUMBER, value)
                        ? Values.ofDecimal(type, new BigDecimal(new String((byte[]) value, US_ASCII)))
                        : null;
    }

    private static @Nullable Object floating(ColumnType type, double value) {
        double held = type.family() == TypeFamily.FLOAT ? (float) value : value;
        return Double.isFinite(held) ? Double.doubleToRawLongBits(held) : null;
    }

    private static @Nullable Object bits(ColumnType type, byte[] bigEndian) {
        BigInteger value = new BigInteger(1, bigEndian);
        return value.bitLength() <= type.precision() ? value.longValue() : null;
    }

    private static boolean isMicros(SchemaElement stored) {
        return stored.getConverted_type() == ConvertedType.TIMESTAMP_MICROS
                || (stored.isSetLogicalType()
                        && stored.getLogicalType().isSetTIMESTAMP()
                        && stored.getLogicalType().getTIMESTAMP().getUnit().isSetMICROS());
    }

    private static @Nullable Object exact(ColumnType type, long micros) {
        return Temporals.truncate(micros, type.scale()) == micros ? micros : null;
    }

    private static @Nullable Object moment(ColumnType type, long micros, boolean julian) {
        if (type.family() == TypeFamily.TIMESTAMP) {
            return micros >= Temporals.SECOND && micros < END_TIMESTAMP ? exact(type, micros) : null;
        }
        if (!julian || micros >= GREGORIAN_MICROS) {
            return micros >= FIRST_MICROS && micros < END_MICROS
                    ? exact(type, Temporals.fromEpochMicros(micros))
                    : null;
        }
        GregorianCalendar day = new GregorianCalendar(TimeZone.getTimeZone(ZoneOffset.UTC), Locale.ROOT);
        day.setTimeInMillis(Math.floorDiv(micros, 1000));
        return day.get(GregorianCalendar.ERA) == GregorianCalendar.BC
                ? null
                : exact(
                        type,
                        Temporals.pack(
                                day.get(GregorianCalendar.YEAR),
                                day.get(GregorianCalendar.MONTH) + 1,
                                day.get(GregorianCalendar.DAY_OF_MONTH),
                                Math.floorMod(micros, Temporals.DAY)));
    }

    private static @Nullable Mapping text(ColumnType type, boolean checkText) {
        Mapping encoded = encoding(type, checkText);
        if (encoded == null) {
            return null;
        }
        boolean padded = type.declared().startsWith("char");
        boolean inCharacters = padded || type.declared().startsWith("varchar");
        long longest = type.family() == TypeFamily.JSON ? Long.MAX_VALUE : type.maxLength();
        return value -> {
            byte[] utf8 = padded ? unpadded((byte[]) value) : (byte[]) value;
            byte[] held = (byte[]) encoded.apply(utf8);
            boolean fits = held != null
                    && (held.length <= longest
                            || (inCharacters
                                            ? new String(utf8, UTF_8)
                                                    .codePoints()
                                                    .count()
                                            : Values.columnBytes(type, held).length)
                                    <= longest);
            return fits ? held : null;
        };
    }

    private static byte[] unpadded(byte[] text) {
        int end = text.length;
        while (end > 0 && text[end - 1] == ' ') {
            end--;
        }
        return end == text.length ? text : Arrays.copyOf(text, end);
    }

    /** From UTF-8, which is all that a Parquet string can be. Null for a character set that Java lacks. */
    private static @Nullable Mapping encoding(ColumnType type, boolean checkText) {
        String charset = type.family() == TypeFamily.JSON ? "utf8mb4" : type.charset();
        if (charset.equals("utf8mb4")) {
            return value -> !checkText || isUtf8((byte[]) value) ? value : null;
        }
        if (type.heldAsUtf8()) {
            return value -> Charsets.isAscii((byte[]) value)
                            || (isUtf8((byte[]) value)
                                    && new String((byte[]) value, UTF_8)
                                            .codePoints()
                                            .allMatch(c -> Charsets.canHold(charset, c)))
                    ? value
                    : null;
        }
        String name = JAVA_CHARSETS.getOrDefault(charset, charset);
        if (!Charset.isSupported(name)) {
            return null;
        }
        Charset target = Charset.forName(name);
        return value -> {
            try {
                CharBuffer text = UTF_8.newDecoder().decode(ByteBuffer.wrap((byte[]) value));
                ByteBuffer encoded = target.newEncoder().encode(text);
                byte[] bytes = new byte[encoded.remaining()];
                encoded.get(bytes);
                return bytes;
            } catch (CharacterCodingException e) {
                return null;
            }
        };
    }

    /** Only text that decodes to a replacement character needs a second look. */
    private static boolean isUtf8(byte[] bytes) {
        return new String(bytes, UTF_8).indexOf('\uFFFD') < 0 || Charsets.decode(bytes, "utf8mb4") != null;
    }

    private static @Nullable Mapping labels(ColumnType type) {
        Mapping encoded = encoding(type, true);
        if (encoded == null || !type.membersKnown()) {
            return encoded;
        }
        Set<String> members = Set.copyOf(type.members());
        return value -> {
            String text = new String((byte[]) value, UTF_8);
            boolean known = text.isEmpty()
                    || (type.family() == TypeFamily.ENUM
                            ? members.contains(text)
                            : members.containsAll(List.of(text.split(",", -1))));
            return known ? value : null;
        };
    }

    private static @Nullable Object binary(ColumnType type, byte[] bytes) {
        if (bytes.length > type.maxLength()) {
            return null;
        }
        return type.declared().startsWith("binary") ? Arrays.copyOf(bytes, type.precision()) : bytes;
    }

    /** The server's own form: an SRID, the byte order of well-known binary, and a type from 1 to 7. */
    private static boolean isGeometry(byte[] bytes) {
        return bytes.length > 2 * SRID_BYTES
                && bytes[SRID_BYTES] == 1
                && bytes[SRID_BYTES + 1] >= 1
                && bytes[SRID_BYTES + 1] <= 7;
    }
}
