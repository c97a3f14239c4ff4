package io.coldgate.plan.constant;

import io.coldgate.core.value.Temporals;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The time that a server reads in a string which it compares with a date column. Both bounds are packed by
 * {@link Temporals}, in the session's time zone.
 *
 * @param exact whether every server reads {@code earliest}, and gives no warning
 */
public record DateString(long earliest, long latest, boolean exact) {
    private static final Pattern DELIMITED = Pattern.compile(
            "(\\d{4})[-/.](\\d\\d?)[-/.](\\d\\d?)(?:[ T](\\d\\d?)(?::(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d+))?"
                    + "(Z| UTC| ?[+-](?:0\\d|1[0-4])(?::?[0-5]\\d)?)?)?)?)?");

    /** It takes no suffix, with which MySQL can read it as the zero date. */
    private static final Pattern COMPACT =
            Pattern.compile("(\\d{4})(\\d\\d)(\\d\\d)(?:T?(\\d\\d)(\\d\\d)(\\d\\d)(?:\\.(\\d{1,6}))?)?");

    private static final Pattern OFFSET = Pattern.compile("[+-]\\d\\d:\\d\\d");
    private static final int FRACTION = 7;
    private static final int SUFFIX = 8;
    private static final int MICRO_DIGITS = 6;
    private static final long WIDEST_OFFSET = 15 * Temporals.HOUR;

    /**
     * Null unless the string is a real date in a known spelling. The servers differ on the rest.
     *
     * @param zone null if the session's offset is not fixed
     */
    public static @Nullable DateString parse(String text, @Nullable ZoneOffset zone) {
        Matcher parts = DELIMITED.matcher(text);
        if (!parts.matches() && !parts.usePattern(COMPACT).matches()) {
            return null;
        }
        int year = number(parts, 1);
        if (number(parts, 2) > 12
                || number(parts, 3) > 31
                || number(parts, 4) > 23
                || number(parts, 5) > 59
                || number(parts, 6) > 59) {
            return null;
        }
        String fraction = parts.group(FRACTION) == null ? "" : parts.group(FRACTION);
        long packed = Temporals.pack(
                year,
                number(parts, 2),
                number(parts, 3),
                number(parts, 4) * Temporals.HOUR
                        + number(parts, 5) * Temporals.MINUTE
                        + number(parts, 6) * Temporals.SECOND
                        + Long.parseLong((fraction + "0".repeat(MICRO_DIGITS)).substring(0, MICRO_DIGITS)));
        if (!Temporals.onCalendar(packed)) {
            return null;
        }
        String suffix = parts.pattern().equals(COMPACT) ? null : parts.group(SUFFIX);
        // MySQL warns of a date that is delimited by anything but dashes.
        boolean standard = parts.pattern().equals(COMPACT)
                || (text.charAt(parts.end(1)) == '-' && text.charAt(parts.end(2)) == '-');
        if (standard && suffix == null && fraction.length() <= MICRO_DIGITS) {
            return new DateString(packed, packed, true);
        }
        return year < 1000 || year == 9999 ? null : between(Temporals.toEpochMicros(packed), suffix, zone);
    }

    /**
     * MySQL applies an offset such as {@code +02:00}, though not in IN or BETWEEN. Any other suffix it ignores, as MariaDB
     * does all. MySQL rounds a seventh digit, and MariaDB drops it.
     */
    private static DateString between(long written, @Nullable String suffix, @Nullable ZoneOffset zone) {
        long shift = 0;
        long doubt = 0;
        if (suffix != null && OFFSET.matcher(suffix).matches()) {
            shift = ((zone == null ? 0 : zone.getTotalSeconds())
                            - ZoneOffset.of(suffix).getTotalSeconds())
                    * Temporals.SECOND;
            doubt = zone == null ? WIDEST_OFFSET : 0;
        }
        return new DateString(
                Temporals.fromEpochMicros(written + Math.min(0, shift - doubt)),
                Temporals.fromEpochMicros(written + Math.max(0, shift + doubt) + 1),
                false);
    }

    private static int number(Matcher parts, int group) {
        return parts.group(group) == null ? 0 : Integer.parseInt(parts.group(group));
    }
}
