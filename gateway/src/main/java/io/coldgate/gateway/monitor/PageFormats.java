package io.coldgate.gateway.monitor;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.TableName;
import io.coldgate.gateway.text.HumanNumbers;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;

/** Times, money, shares and names, as the page writes them. */
final class PageFormats {
    private static final DateTimeFormatter MINUTE =
            DateTimeFormatter.ofPattern("d MMM yyyy, HH:mm", Locale.ENGLISH).withZone(ZoneOffset.UTC);

    private static final int NAMES_SHOWN = 10;

    private PageFormats() {}

    /** From a DATETIME of the catalog. */
    static Instant instant(String utc) {
        return Instant.parse(utc.replace(' ', 'T') + "Z");
    }

    static String minute(Instant at) {
        return MINUTE.format(at);
    }

    static String ago(Instant at) {
        Duration age = Duration.between(at, Instant.now());
        if (age.toMinutes() < 1) {
            return "just now";
        }
        return (age.toHours() < 1
                        ? age.toMinutes() + " min"
                        : age.toDays() < 2 ? age.toHours() + " h" : age.toDays() + " days")
                + " ago";
    }

    /** Copies that await their purge cost money, so a saving may be negative. */
    static String dollars(double amount) {
        return Math.abs(amount) < 0.01
                ? "< $0.01"
                : String.format(Locale.ROOT, "%s$%,.2f", amount < 0 ? "−" : "", Math.abs(amount));
    }

    /** The first few, and how many more there are. */
    static String names(List<TableName> tables) {
        return tables.stream().limit(NAMES_SHOWN).map(TableName::toString).collect(joining(", "))
                + (tables.size() > NAMES_SHOWN
                        ? " and " + HumanNumbers.count(tables.size() - NAMES_SHOWN) + " more"
                        : "");
    }

    /** Rounded down, so that 100 means all. */
    static int percent(long part, long whole) {
        return whole <= 0 ? 0 : (int) Math.min(100, part * 100.0 / whole);
    }
}
