package io.coldgate.core.value;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A change of a column's type. Only changes that preserve every value are allowed, so a file's values convert directly
 * from their stored type to the current one, whatever types the column had in between.
 */
public record TypeConversion(ColumnType from, ColumnType to) {
    private static final byte[] EMPTY = new byte[0];
    private static final int MAX_CHARACTER_BYTES = 4;

    public boolean changesNothing() {
        return from.declared().equals(to.declared())
                && (Objects.equals(from.collation(), to.collation())
                        || from.collationName().equals(to.collationName()));
    }

    /** Whether the server's ALTER preserves every value that {@link #exact} does. */
    public boolean supported() {
        TypeFamily target = to.family();
        return changesNothing()
                || switch (from.family()) {
                    case INTEGER ->
                        to.isExactNumber() || (target == TypeFamily.TEXT && to.heldAsUtf8() && !from.zerofill());
                    case DECIMAL -> to.isExactNumber();
                    case FLOAT, DOUBLE ->
                        (target == TypeFamily.FLOAT || target == TypeFamily.DOUBLE)
                                && (to.precision() == 0
                                        || (target == from.family()
                                                && to.precision() >= from.precision()
                                                && to.scale() == from.scale()
                                                && from.precision() > 0));
                    case DATE, DATETIME -> target == TypeFamily.DATE || target == TypeFamily.DATETIME;
                    case TEXT, ENUM ->
                        (target == TypeFamily.TEXT || target == TypeFamily.ENUM)
                                && from.members().contains("") == to.members().contains("")
                                && ((from.heldAsUtf8() && to.heldAsUtf8()) || widens());
                    case SET ->
                        target == TypeFamily.SET
                                && ((from.membersKnown() && to.membersKnown()) || (widens() && keepsForm()));
                    case GEOMETRY -> to.declared().equals("geometry");
                    case BIT, YEAR, TIMESTAMP, TIME, JSON, BINARY -> target == from.family();
                };
    }

    /** Whether every value of the old type is one of the new. */
    public boolean widens() {
        if (changesNothing()) {
            return true;
        }
        if (from.isExactNumber()) {
            return to.isExactNumber()
                    && to.scale() >= from.scale()
                    && to.least().compareTo(from.least()) <= 0
                    && to.greatest().compareTo(from.greatest()) >= 0;
        }
        boolean sameFamily = from.family() == to.family();
        return switch (from.family()) {
            case FLOAT, DOUBLE ->
                supported() && (sameFamily || to.family() == TypeFamily.DOUBLE) && (from.unsigned() || !to.unsigned());
            case DATE -> sameFamily || to.family() == TypeFamily.DATETIME;
            case DATETIME, TIMESTAMP, TIME -> sameFamily && to.scale() >= from.scale();
            case BIT -> sameFamily && to.precision() >= from.precision();
            case TEXT -> sameFamily && keepsCharacters() && (isFixed(from) || !isFixed(to)) && keepsLength();
            case ENUM, SET -> sameFamily && keepsCharacters() && to.members().containsAll(from.members());
            case BINARY ->
                sameFamily
                        && (isFixed(to)
                                ? isFixed(from) && from.precision() == to.precision()
                                : to.maxLength() >= from.maxLength());
            case YEAR, JSON, GEOMETRY -> supported();
            case INTEGER, DECIMAL -> false;
        };
    }

    /** Whether a value that both types have is held the same way in both. */
    public boolean keepsForm() {
        if (from.isExactNumber()) {
            return to.isExactNumber()
                    && from.scale() == to.scale()
                    && from.heldAsBytes() == to.heldAsBytes()
                    && (!from.heldAsBytes() || from.decimalBytes() == to.decimalBytes());
        }
        return from.heldAsBytes() == to.heldAsBytes()
                && (from.family() != TypeFamily.SET
                        || to.members().stream()
                                .filter(from.members()::contains)
                                .toList()
                                .equals(from.members().stream()
                                        .filter(to.members()::contains)
                                        .toList()));
    }

    /** Whether values are certain to compare as they did under the old collation. */
    public boolean comparesAlike() {
        return from.collation() == null
                || from.collationName().equals(to.collationName())
                || from.collationName().replaceFirst("^utf8mb3_", "utf8mb4_").equals(to.collationName());
    }

    /** Whether the new collation is the binary one of the same characters and padding, so that different values stay so. */
    public boolean becomesBinary() {
        return from.charset().equals(to.charset()) && to.collationName().endsWith("_bin") && pads(from) == pads(to);
    }

    private static boolean pads(ColumnType type) {
        return !type.collationName().contains("_nopad_")
                && !type.collationName().contains("_0900_");
    }

    private boolean keepsCharacters() {
        List<String> growing = List.of("ascii", "latin1", "utf8mb3", "utf8mb4");
        return from.charset().equals(to.charset())
                || (from.heldAsUtf8() && growing.indexOf(to.charset()) > growing.indexOf(from.charset()));
    }

    private boolean keepsLength() {
        boolean sameBytes = from.charset().equals(to.charset())
                || (Charsets.isUtf8(from.charset()) && Charsets.isUtf8(to.charset()));
        boolean sameUnit = countsCharacters(to) || (sameBytes && !countsCharacters(from));
        return sameUnit
                ? to.maxLength() >= from.maxLength()
                : to.declared().equals("longtext") || to.maxLength() >= from.maxLength() * MAX_CHARACTER_BYTES;
    }

    private static boolean isFixed(ColumnType type) {
        return type.declared().startsWith("char") || type.declared().startsWith("binary");
    }

    private static boolean countsCharacters(ColumnType type) {
        return type.declared().startsWith("char") || type.declared().startsWith("varchar");
    }

    /** The same value in the new type, or null if that has none. */
    public @Nullable Object exact(Object value) {
        if (from.isExactNumber()) {
            return number(Values.toDecimal(from, value));
        }
        if (to.isExactNumber() || from.heldAsBytes() != to.heldAsBytes()) {
            return null;
        }
        return value instanceof byte[] bytes ? string(bytes) : fits((Long) value) ? value : null;
    }

    private @Nullable Object number(BigDecimal number) {
        if (!to.isExactNumber()) {
            return to.family().hasCollation() && to.heldAsUtf8()
                    ? text(number.stripTrailingZeros().toPlainString().getBytes(US_ASCII))
                    : null;
        }
        return Values.ofDecimal(to, number);
    }

    private boolean fits(long value) {
        double real = Double.longBitsToDouble(value);
        return switch (to.family()) {
            case FLOAT, DOUBLE ->
                (to.family() == TypeFamily.DOUBLE || (double) (float) real == real) && !(to.unsigned() && real < 0);
            case DATE -> value % Temporals.DAY == 0;
            case DATETIME, TIMESTAMP, TIME -> Temporals.truncate(value, to.scale()) == value;
            case BIT -> Long.SIZE - Long.numberOfLeadingZeros(value) <= to.precision();
            default -> true;
        };
    }

    private byte @Nullable [] string(byte[] bytes) {
        if (to.family() == TypeFamily.BINARY) {
            return (isFixed(to) ? bytes.length == to.maxLength() : bytes.length <= to.maxLength()) ? bytes : null;
        }
        if (!to.family().hasCollation()) {
            return from.family() == to.family() ? bytes : null;
        }
        if (!from.heldAsUtf8() || !to.heldAsUtf8()) {
            return widens() ? bytes : null;
        }
        return text(bytes);
    }

    private byte @Nullable [] text(byte[] utf8) {
        String text = new String(utf8, UTF_8);
        if (!text.codePoints().allMatch(c -> Charsets.canHold(to.charset(), c))) {
            return null;
        }
        if (to.family() == TypeFamily.SET) {
            Set<String> labels = text.isEmpty() ? Set.of() : new HashSet<>(Arrays.asList(text.split(",", -1)));
            List<String> ordered =
                    to.members().stream().filter(labels::contains).toList();
            return ordered.size() == labels.size() ? String.join(",", ordered).getBytes(UTF_8) : null;
        }
        if (to.family() == TypeFamily.ENUM) {
            boolean invalid = from.family() == TypeFamily.ENUM
                    && text.equals(from.members().contains("") ? Values.INVALID_MEMBER : "");
            // information_schema prints a label as utf8mb3.
            boolean listed = to.members().contains(text)
                    || to.members().contains(new String(Charsets.fromUtf8(utf8, "utf8mb3"), UTF_8));
            return invalid || listed ? utf8 : null;
        }
        long length = countsCharacters(to) || !Charsets.isUtf8(to.charset())
                ? text.codePointCount(0, text.length())
                : utf8.length;
        return length <= to.maxLength() && !(isFixed(to) && text.endsWith(" ")) ? utf8 : null;
    }

    /** Whether a page can be used as it was stored. */
    public boolean keepsPages() {
        return changesNothing() || (widens() && keepsForm());
    }

    /**
     * Converts a page. Only a row with a tombstone can hold a value that the new type lacks, and it gets a placeholder
     * that no reader sees.
     */
    public ColumnVector page(ColumnVector stored) {
        Object standIn =
                to.isExactNumber() ? Values.fromUnscaled(to, BigInteger.ZERO) : to.heldAsBytes() ? EMPTY : (Object) 0L;
        ColumnVector page = new ColumnVector(stored.size(), to.heldAsBytes());

        Function<Object, Object> convert = value -> Objects.requireNonNullElse(exact(value), standIn);
        if (stored.ofBytes() && to.heldAsBytes()) {
            return stored.mapStrings(value -> (byte[]) convert.apply(value));
        }
        for (int row = 0; row < stored.size(); row++) {
            Object value = stored.get(row);
            if (value != null) {
                page.set(row, convert.apply(value));
            }
        }
        return page;
    }
}
