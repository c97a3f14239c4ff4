package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.load.input.BadValueException;
import io.coldgate.jobs.load.input.LoadOptions;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the fields of a numeric column. */
final class NumberParser {
    private static final int MAX_CHARS = 400;

    /** From this many digits on, a spreadsheet writes a number with an exponent unasked, and keeps only the first six. */
    private static final int SHORTENED_DIGITS = 12;

    private static final Pattern PLAIN = Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,3})?");
    private static final Pattern GROUPED = Pattern.compile("[-+]?[1-9]\\d{0,2}(([,' ])\\d{3})(\\2\\d{3})*(\\.\\d+)?");
    private static final Pattern MAYBE_THOUSANDS = Pattern.compile("[-+]?[1-9]\\d{0,2}\\.\\d{3}");
    private static final Pattern FULL_WIDTH = Pattern.compile("[\uFF0B-\uFF0E\uFF10-\uFF19]");
    private static final Pattern ACCOUNTANTS_MINUS = Pattern.compile("^(?:\\((\\d[\\d.,' ]*)\\)|(\\d[\\d.,' ]*)-)$");
    private static final String EITHER_MARK = "; say which with --decimal-mark , or --decimal-mark .";

    private final ColumnType type;
    private final LoadOptions.ValueFormat valueFormat;
    private final byte mark;
    private final boolean small;
    private final long least;
    private final long greatest;

    NumberParser(ColumnType type, LoadOptions.ValueFormat valueFormat) {
        this.type = type;
        this.valueFormat = valueFormat;
        this.mark = (byte) (char) Objects.requireNonNullElse(valueFormat.decimalMark(), '.');
        this.small = type.isExactNumber() && !type.heldAsBytes();
        BigInteger limit = BigInteger.valueOf(Long.MAX_VALUE);
        this.least = small ? type.least().unscaledValue().max(limit.negate()).longValue() : 0;
        this.greatest = small ? type.greatest().unscaledValue().min(limit).longValue() : 0;
    }

    /** The field is not empty, and has no space around it. */
    Object read(byte[] field) {
        Long plain = small ? plain(field) : null;
        if (plain != null) {
            return plain;
        }
        String text = standard(new String(field, UTF_8));
        BigDecimal number = new BigDecimal(text);
        return switch (type.family()) {
            case FLOAT, DOUBLE -> real(text, number);
            case BIT, YEAR -> whole(number);
            default -> exact(text, number);
        };
    }

    /** Null unless it is digits that fit as they are. */
    private @Nullable Long plain(byte[] field) {
        long value = 0;
        int digits = 0;
        int decimals = -1;
        for (int i = field[0] == '-' ? 1 : 0; i < field.length; i++) {
            if (field[i] >= '0' && field[i] <= '9') {
                value = value * 10 + field[i] - '0';
                digits++;
                decimals += decimals < 0 ? 0 : 1;
            } else if (field[i] == mark && decimals < 0) {
                decimals = 0;
            } else {
                return null;
            }
        }
        int missing = type.scale() - Math.max(0, decimals);
        if (digits == 0 || missing < 0 || digits + missing > ColumnType.LONG_DECIMAL_DIGITS) {
            return null;
        }
        for (; missing > 0; missing--) {
            value *= 10;
        }
        value = field[0] == '-' ? -value : value;
        return value >= least && value <= greatest ? value : null;
    }

    /** With a decimal point, and no thousands marks. */
    private String standard(String field) {
        if (field.length() > MAX_CHARS) {
            throw new BadValueException("it is too long for a number");
        }
        if (type.precision() <= (type.family() == TypeFamily.BIT ? 1 : 8)
                && (type.family() == TypeFamily.INTEGER || type.family() == TypeFamily.BIT)
                && field.matches("(?i)true|false")) {
            return field.equalsIgnoreCase("true") ? "1" : "0";
        }
        String text = field.replace('\u2212', '-')
                .replace('\u00A0', ' ')
                .replace('\u202F', ' ')
                .strip();
        text = FULL_WIDTH
                .matcher(text)
                .replaceAll(wide -> Character.toString(wide.group().charAt(0) - '\uFF10' + '0'));
        text = ACCOUNTANTS_MINUS.matcher(text).replaceFirst("-$1$2");
        if (mark == ',') {
            text = text.replace(',', '\0').replace('.', ',').replace('\0', '.');
        }
        boolean told = valueFormat.decimalMark() != null;
        if (PLAIN.matcher(text).matches()) {
            if (!told
                    && type.isExactNumber()
                    && type.scale() < 3
                    && MAYBE_THOUSANDS.matcher(text).matches()) {
                throw new BadValueException("its point may mark decimals or thousands" + EITHER_MARK);
            }
            return text;
        }
        if (GROUPED.matcher(text).matches() && (told || !text.matches("[^,.]*,\\d{3}"))) {
            return text.replaceAll("[,' ]", "");
        }
        if (text.matches("[-+]?[\\d.,' ]*\\d") && text.matches(".*[.,].*")) {
            throw new BadValueException(
                    told
                            ? "it is not a number with the decimal mark " + (char) mark
                                    + "; correct it, or --decimal-mark"
                            : "it seems to have a decimal comma or thousands marks" + EITHER_MARK);
        }
        if (type.family() == TypeFamily.BIT) {
            throw new BadValueException(
                    "it is not a number; if it is the bytes that MySQL writes for a BIT, give --escapes");
        }
        throw new BadValueException(
                text.matches(".*\\d.*") && !text.startsWith("#")
                        ? "it is not a number alone; remove the unit or other text, or compute the column with --set"
                        : "it is not a number; correct it, or if it stands for NULL give --null");
    }

    private Object exact(String text, BigDecimal number) {
        requireAllDigits(number);
        BigDecimal rounded = number.setScale(type.scale(), RoundingMode.HALF_UP);
        Object value = Values.ofDecimal(type, rounded);
        if (value == null || (type.unsigned() && number.signum() < 0 && text.startsWith("-"))) {
            throw BadValueException.outOfRange(type);
        }
        if (rounded.compareTo(number) != 0 && !valueFormat.round()) {
            throw BadValueException.tooPrecise(type);
        }
        return value;
    }

    private static void requireAllDigits(BigDecimal number) {
        if (number.scale() < 0 && number.signum() != 0 && number.precision() - number.scale() >= SHORTENED_DIGITS) {
            throw new BadValueException(
                    "a spreadsheet writes a long number like this, and drops its last digits; export it in full");
        }
    }

    private Object whole(BigDecimal number) {
        requireAllDigits(number);
        BigInteger whole = number.toBigInteger();
        boolean fits = type.family() == TypeFamily.BIT
                ? whole.bitLength() <= type.precision()
                : whole.signum() == 0
                        || (whole.bitLength() < 16 && whole.intValue() >= 1901 && whole.intValue() <= 2155);
        if (!fits || whole.signum() < 0 || new BigDecimal(whole).compareTo(number) != 0) {
            throw BadValueException.outOfRange(type);
        }
        return whole.longValue();
    }

    /** The server too reads the nearest double, and narrows that. */
    private Object real(String text, BigDecimal number) {
        double wide = Double.parseDouble(text);
        double stored = type.family() == TypeFamily.FLOAT ? (float) wide : wide;
        if (Double.isInfinite(stored) || (stored == 0 && number.signum() != 0) || (type.unsigned() && stored < 0)) {
            throw BadValueException.outOfRange(type);
        }
        boolean fixed = type.declared().contains(",");
        if (fixed && number.stripTrailingZeros().scale() > type.scale() && !valueFormat.round()) {
            throw BadValueException.tooPrecise(type);
        }
        boolean ordinary = stored == 0 ? !text.startsWith("-") : Math.abs(stored) > 1e-37 && Math.abs(stored) < 1e38;
        return ordinary && !fixed ? (Object) Double.doubleToRawLongBits(stored) : UnconvertedValue.of(text);
    }
}
