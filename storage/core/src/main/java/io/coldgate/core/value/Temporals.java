package io.coldgate.core.value;

import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Dates and times. A packed value counts microseconds on a calendar of 13 months of 32 days, which has room for
 * {@code 0000-00-00}, {@code 2019-07-00} and {@code 2019-02-31}, and sorts as MySQL does.
 */
public final class Temporals {
    public static final long SECOND = 1_000_000;
    public static final long MINUTE = 60 * SECOND;
    public static final long HOUR = 60 * MINUTE;
    public static final long DAY = 24 * HOUR;

    /**
     * A cache of conversions: days since the epoch in the high half, and the packed date in the low. Archived rows
     * repeat few dates many times.
     */
    private static final AtomicLongArray RECENT_DAYS = new AtomicLongArray(4096);

    private Temporals() {}

    public static long pack(int year, int month, int day, long microsOfDay) {
        return ((year * 13L + month) * 32 + day) * DAY + microsOfDay;
    }

    public static int year(long packed) {
        return (int) (packed / DAY / 32 / 13);
    }

    public static int month(long packed) {
        return (int) (packed / DAY / 32 % 13);
    }

    public static int day(long packed) {
        return (int) (packed / DAY % 32);
    }

    /** False for a zero, partial or impossible date. Year 0 counts as one: MySQL's has no leap day. */
    public static boolean onCalendar(long packed) {
        return year(packed) > 0
                && month(packed) > 0
                && day(packed) > 0
                && (day(packed) <= 28
                        || YearMonth.of(year(packed), month(packed)).isValidDay(day(packed)));
    }

    /** Cuts a time off after this many digits of a second. */
    public static long truncate(long micros, int digits) {
        long unit = SECOND;
        for (int i = 0; i < digits; i++) {
            unit /= 10;
        }
        return micros - micros % unit;
    }

    public static long toEpochMicros(long packed) {
        return LocalDate.of(year(packed), month(packed), day(packed)).toEpochDay() * DAY + packed % DAY;
    }

    public static long fromEpochMicros(long micros) {
        long epochDay = Math.floorDiv(micros, DAY);
        int place = (int) epochDay & (RECENT_DAYS.length() - 1);
        long known = RECENT_DAYS.getOpaque(place);
        if (known == 0 || known >> Integer.SIZE != epochDay) {
            LocalDate date = LocalDate.ofEpochDay(epochDay);
            known = (epochDay << Integer.SIZE)
                    | Integer.toUnsignedLong(
                            (int) (pack(date.getYear(), date.getMonthValue(), date.getDayOfMonth(), 0) / DAY));
            RECENT_DAYS.setOpaque(place, known);
        }
        return (int) known * DAY + (micros - epochDay * DAY);
    }

    /** A TIMESTAMP as the packed wall-clock time that a session at this offset sees. */
    public static long localTime(long timestamp, ZoneOffset zone) {
        return timestamp == 0 ? 0 : fromEpochMicros(timestamp + zone.getTotalSeconds() * SECOND);
    }

    /** Reads {@code YYYY-MM-DD[ hh:mm:ss[.ffffff]]}, as the server prints it. */
    public static long parseDateTime(byte[] text) {
        long time = text.length > 10 ? parseClock(text, 11) : 0;
        return pack((int) digits(text, 0, 4), (int) digits(text, 5, 7), (int) digits(text, 8, 10), time);
    }

    /** Reads {@code [-]h:mm:ss[.ffffff]}, as the server prints it. */
    public static long parseTime(byte[] text) {
        return text[0] == '-' ? -parseClock(text, 1) : parseClock(text, 0);
    }

    private static long parseClock(byte[] text, int start) {
        int colon = start;
        while (text[colon] != ':') {
            colon++;
        }
        long micros = 0;
        for (int i = colon + 7; i < colon + 13; i++) {
            micros = micros * 10 + (i < text.length ? text[i] - '0' : 0);
        }
        return digits(text, start, colon) * HOUR
                + digits(text, colon + 1, colon + 3) * MINUTE
                + digits(text, colon + 4, colon + 6) * SECOND
                + micros;
    }

    private static long digits(byte[] text, int start, int end) {
        long value = 0;
        for (int i = start; i < end; i++) {
            value = value * 10 + text[i] - '0';
        }
        return value;
    }

    public static String formatDate(long packed) {
        return pad(year(packed), 4) + '-' + pad(month(packed), 2) + '-' + pad(day(packed), 2);
    }

    public static String formatDateTime(long packed, int scale) {
        return formatDate(packed) + ' ' + formatTime(packed % DAY, scale);
    }

    public static String formatTime(long micros, int scale) {
        long size = Math.abs(micros);
        String clock = (micros < 0 ? "-" : "")
                + pad(size / HOUR, 2)
                + ':'
                + pad(size / MINUTE % 60, 2)
                + ':'
                + pad(size / SECOND % 60, 2);
        return scale == 0 ? clock : clock + '.' + pad(size % SECOND, 6).substring(0, scale);
    }

    private static String pad(long value, int width) {
        String text = Long.toString(value);
        return text.length() >= width ? text : "0".repeat(width - text.length()) + text;
    }
}
