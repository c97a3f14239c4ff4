package io.coldgate.gateway.text;

import java.time.Duration;
import java.util.Locale;

/** Numbers for people to read. */
public final class HumanNumbers {
    private HumanNumbers() {}

    public static String count(long number, String noun) {
        return count(number) + " " + noun + (number == 1 ? "" : "s");
    }

    public static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    public static String bytes(long bytes) {
        int unit = (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10;
        return unit == 0
                ? bytes + " B"
                : String.format(Locale.ROOT, "%.1f %cB", bytes / Math.pow(1024, unit), "KMGTPE".charAt(unit - 1));
    }

    public static String time(Duration time) {
        return time.toHours() > 0
                ? time.toHours() + " h " + time.toMinutesPart() + " min"
                : time.toMinutes() > 0
                        ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
                        : time.toSeconds() + " s";
    }
}
