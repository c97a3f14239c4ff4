package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.jobs.load.input.BadValueException;
import io.coldgate.jobs.load.input.LoadOptions;
import java.text.ParsePosition;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the fields of a date or time column. */
final class TemporalParser {
    private static final String CLOCK =
            "(?:[ T]+(\\d{1,2}):(\\d\\d)(?::(\\d\\d)(?:[.,](\\d{1,9}))?)? ?([AaPp][Mm])? ?(Z|UTC|[-+]\\d\\d(?::?\\d\\d)?)?)?";
    private static final Pattern AFTER_DATE = Pattern.compile(CLOCK);
    private static final Pattern YEAR_FIRST =
            Pattern.compile("(\\d{4})([-/.])(\\d{1,2})\\2(\\d{1,2})(.*)|((?:19|20)\\d\\d)(\\d\\d)(\\d\\d)");
    private static final Pattern TIME = Pattern.compile("(-?)(\\d{1,3}):([0-5]\\d)(?::([0-5]\\d)(?:\\.(\\d{1,9}))?)?");
    private static final long MAX_TIME = 839 * Temporals.HOUR - Temporals.SECOND;
    private static final List<DateTimeFormatter> WITH_MONTH_NAMES = Stream.of(
                    "%e %b %Y", "%e %M %Y", "%e-%b-%Y", "%b %e, %Y", "%M %e, %Y")
            .map(TemporalParser::formatter)
            .toList();

    private final ColumnType type;
    private final boolean round;
    private final @Nullable ZoneOffset zone;
    private final List<DateTimeFormatter> formats;
    private final Supplier<DateOrderDetector.Order> order;

    /** False if a format may put the day between the year and the month. */
    private final boolean standardToo;

    /** @param zone null if only the server knows the session's */
    TemporalParser(
            ColumnType type,
            LoadOptions.ValueFormat valueFormat,
            @Nullable ZoneOffset zone,
            Supplier<DateOrderDetector.Order> order) {
        this.type = type;
        this.order = order;
        this.round = valueFormat.round();
        this.zone = zone;
        this.formats = Stream.concat(
                        valueFormat.dateFormats().stream().map(TemporalParser::formatter), WITH_MONTH_NAMES.stream())
                .toList();
        this.standardToo = valueFormat.dateFormats().stream().noneMatch(format -> format.matches("%Y.?%[de].*"));
    }

    /** Takes the specifiers of STR_TO_DATE. */
    static DateTimeFormatter formatter(String format) {
        DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
        String spelled = format.replace("%T", "%H:%i:%s").replace("%r", "%h:%i:%s %p");
        if (!Stream.of("[Yy]", "[mcbM]", "[de]").allMatch(part -> spelled.matches(".*%" + part + ".*"))) {
            throw new ConfigurationException("--date-format " + format
                    + " lacks a year, month or day; write it as for STR_TO_DATE, such as '%d/%m/%Y'");
        }
        for (int i = 0; i < spelled.length(); i++) {
            if (spelled.charAt(i) != '%' || i + 1 == spelled.length()) {
                builder.appendLiteral(spelled.charAt(i));
                continue;
            }
            // Digits that touch the next ones have a fixed width.
            int width = spelled.startsWith("%", i + 2) || (i > 1 && spelled.charAt(i - 2) == '%') ? 2 : 1;
            switch (spelled.charAt(++i)) {
                case 'Y' -> builder.appendValue(ChronoField.YEAR, 4);
                case 'y' -> builder.appendValueReduced(ChronoField.YEAR, 2, 2, 1970);
                case 'm', 'c' -> builder.appendPattern("M".repeat(width));
                case 'd', 'e' -> builder.appendPattern("d".repeat(width));
                case 'H', 'k' -> builder.appendPattern("H".repeat(width));
                case 'h', 'I', 'l' -> builder.appendPattern("h".repeat(width));
                case 'b' -> builder.appendPattern("MMM");
                case 'M' -> builder.appendPattern("MMMM");
                case 'a' -> builder.appendPattern("EEE");
                case 'W' -> builder.appendPattern("EEEE");
                case 'i' -> builder.appendPattern("mm");
                case 's', 'S' -> builder.appendPattern("ss");
                case 'f' -> builder.appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, false);
                case 'p' -> builder.appendPattern("a");
                default ->
                    throw new ConfigurationException("--date-format cannot have %" + spelled.charAt(i)
                            + "; compute the column with --set and STR_TO_DATE");
            }
        }
        if (spelled.matches(".*%[hIl].*") && !spelled.contains("%p")) {
            throw new ConfigurationException("--date-format " + format + " has a 12-hour clock without %p; use %H");
        }
        return builder.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
    }

    /** The field is not empty, and has no space around it. */
    Object read(byte[] field) {
        if (type.family() == TypeFamily.TIME) {
            return time(new String(field, UTF_8));
        }
        if (standardToo && isAsPrinted(field)) {
            long packed = Temporals.parseDateTime(field);
            if (Temporals.onCalendar(packed) && fits(packed % Temporals.DAY * 1000)) {
                return stored(packed);
            }
        }
        try {
            return spelled(new String(field, UTF_8));
        } catch (DateTimeException e) {
            throw new BadValueException("there is no such date or time");
        }
    }

    /** Whether it is as the server prints a date, with each part below the highest that it can have. */
    private static boolean isAsPrinted(byte[] field) {
        String highest = "9999-19-39 29:59:59.999999";
        if (field.length != 10 && field.length != 19 && (field.length < 21 || field.length > highest.length())) {
            return false;
        }
        for (int i = 0; i < field.length; i++) {
            char most = highest.charAt(i);
            boolean digit = most >= '0' && most <= '9';
            if (digit ? (field[i] < '0' || field[i] > most) : (field[i] != most && !(i == 10 && field[i] == 'T'))) {
                return false;
            }
        }
        return two(field, 5) <= 12 && two(field, 8) <= 31 && (field.length == 10 || two(field, 11) < 24);
    }

    private static int two(byte[] digits, int at) {
        return (digits[at] - '0') * 10 + digits[at + 1] - '0';
    }

    private boolean fits(long nanos) {
        return type.family() == TypeFamily.DATE
                ? nanos == 0
                : Temporals.truncate(nanos / 1000, type.scale()) * 1000 == nanos;
    }

    private Object spelled(String text) {
        Matcher yearLast = DateOrderDetector.YEAR_LAST.matcher(text);
        LocalDate certain =
                formats.size() == WITH_MONTH_NAMES.size() && yearLast.matches() ? inFilesOrder(yearLast) : null;
        if (certain != null) {
            return withClock(certain.atStartOfDay(), yearLast.group(5));
        }
        Matcher parts = YEAR_FIRST.matcher(text);
        boolean standard = standardToo && parts.matches();
        for (int i = 0; i < formats.size() && !(standard && formats.size() == WITH_MONTH_NAMES.size()); i++) {
            ParsePosition end = new ParsePosition(0);
            if (formats.get(i).parseUnresolved(text, end) != null
                    && AFTER_DATE.matcher(text.substring(end.getIndex())).matches()) {
                TemporalAccessor parsed = formats.get(i).parse(text.substring(0, end.getIndex()));
                LocalTime time =
                        Objects.requireNonNullElse(parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT);
                return withClock(LocalDate.from(parsed).atTime(time), text.substring(end.getIndex()));
            }
        }
        if (text.matches("\\d{4}-(00-\\d\\d|\\d\\d-00)( 00:00:00(\\.0+)?)?")) {
            // The server's sql_mode says whether it takes a zero date.
            return UnconvertedValue.of(text);
        }
        if (standard) {
            int first = parts.group(1) == null ? 6 : 1;
            int month = first == 6 ? 7 : 3;
            LocalDate date = LocalDate.of(
                    Integer.parseInt(parts.group(first)),
                    Integer.parseInt(parts.group(month)),
                    Integer.parseInt(parts.group(month + 1)));
            return withClock(date.atStartOfDay(), Objects.requireNonNullElse(parts.group(5), ""));
        }
        if (text.matches("\\d{5}(\\.\\d+)?")) {
            throw new BadValueException(
                    "it seems to be a spreadsheet's day number; format the cells as dates, or compute the column with --set");
        }
        throw new BadValueException(
                formats.size() > WITH_MONTH_NAMES.size()
                        ? "it does not fit --date-format; correct it, or give a further format"
                        : text.matches("\\d{1,2}([-/.])\\d{1,2}\\1\\d{2,4}\\b.*")
                                ? "the day or the month may come first; say which with --date-format '%d/%m/%Y' or '%m/%d/%Y'"
                                        .replace("/", text.replaceFirst("\\d+(.).*", "$1"))
                                : "it is not a date; write it as YYYY-MM-DD, describe it with --date-format, or compute it with --set");
    }

    /** Null if the file leaves open whether the day or the month comes first, and that makes a difference. */
    private @Nullable LocalDate inFilesOrder(Matcher date) {
        int first = Integer.parseInt(date.group(1));
        int second = Integer.parseInt(date.group(3));
        int year = Integer.parseInt(date.group(4));
        return switch (first == second ? DateOrderDetector.Order.DAY_FIRST : order.get()) {
            case DAY_FIRST -> LocalDate.of(year, second, first);
            case MONTH_FIRST -> LocalDate.of(year, first, second);
            case UNKNOWN -> null;
        };
    }

    private Object withClock(LocalDateTime date, String rest) {
        Matcher clock = AFTER_DATE.matcher(rest);
        if (!clock.matches()) {
            throw new BadValueException("what follows the date is not a time; describe it with --date-format");
        }
        LocalDateTime moment = date;
        if (clock.group(1) != null) {
            int hour = Integer.parseInt(clock.group(1));
            if (clock.group(5) != null) {
                hour = ChronoField.CLOCK_HOUR_OF_AMPM.checkValidIntValue(hour) % 12
                        + (clock.group(5).equalsIgnoreCase("pm") ? 12 : 0);
            }
            moment = date.with(LocalTime.of(
                    hour, Integer.parseInt(clock.group(2)), number(clock.group(3)), nanos(clock.group(4))));
        }
        if (clock.group(6) != null && type.family() != TypeFamily.DATE) {
            if (zone == null) {
                throw new BadValueException(
                        "it has an offset, and the server's time zone has no fixed one; give --time-zone, such as +00:00");
            }
            moment = moment.atOffset(ZoneOffset.of(clock.group(6).replace("UTC", "Z")))
                    .withOffsetSameInstant(zone)
                    .toLocalDateTime();
        }
        if (moment.getYear() > 9999 || moment.getYear() < 1) {
            throw BadValueException.outOfRange(type);
        }
        long nanos = moment.toLocalTime().toNanoOfDay();
        long packed = Temporals.pack(moment.getYear(), moment.getMonthValue(), moment.getDayOfMonth(), nanos / 1000);
        return fits(nanos) ? stored(packed) : rounded(Temporals.formatDateTime(packed, 6), nanos);
    }

    /** MySQL rounds a fraction, and MariaDB cuts it off. */
    private UnconvertedValue rounded(String withMicros, long nanos) {
        if (!round) {
            throw BadValueException.tooPrecise(type);
        }
        return UnconvertedValue.of(
                withMicros + (nanos % 1000 == 0 ? "" : String.format(Locale.ROOT, "%03d", nanos % 1000)));
    }

    private Object stored(long packed) {
        if (type.family() != TypeFamily.TIMESTAMP) {
            return packed;
        }
        long instant = zone == null ? 0 : Temporals.toEpochMicros(packed) - zone.getTotalSeconds() * Temporals.SECOND;
        return instant >= Temporals.DAY && instant < Integer.MAX_VALUE * Temporals.SECOND
                ? (Object) instant
                : UnconvertedValue.of(Temporals.formatDateTime(packed, type.scale()));
    }

    private Object time(String text) {
        Matcher parts = TIME.matcher(text);
        if (!parts.matches()) {
            throw new BadValueException("it is not a time; write it as hh:mm:ss, or compute it with --set");
        }
        long nanos =
                ((number(parts.group(2)) * 60L + number(parts.group(3))) * 60 + number(parts.group(4))) * 1_000_000_000
                        + nanos(parts.group(5));
        if (nanos > MAX_TIME * 1000) {
            throw BadValueException.outOfRange(type);
        }
        long micros = (parts.group(1).isEmpty() ? nanos : -nanos) / 1000;
        return fits(nanos) ? (Object) micros : rounded(Temporals.formatTime(micros, 6), nanos);
    }

    private static int number(@Nullable String digits) {
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    private static int nanos(@Nullable String fraction) {
        return fraction == null ? 0 : Integer.parseInt((fraction + "00000000").substring(0, 9));
    }
}
