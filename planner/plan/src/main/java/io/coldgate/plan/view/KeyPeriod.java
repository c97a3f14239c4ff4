package io.coldgate.plan.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.plan.view.ViewQuery.TableColumn;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The hour, day, week, month or year that a key confines a column to. Neither an index nor pruning can use
 * {@code DATE(c) = x}, so a refresh adds a range of {@code c} that holds every such row.
 *
 * @param parts those of the key that are computed from the column
 * @param shifted whether the key is in another time zone than the column
 */
record KeyPeriod(TableColumn place, ChronoUnit unit, List<ViewKeyPart> parts, boolean shifted) {
    /** What a function tells of a time, as the letters of {@code DATE_FORMAT}; {@code w} is the week with its year. */
    private static final Map<String, String> FIELDS = Map.of(
            "DATE",
            "Ymd",
            "TO_DAYS",
            "Ymd",
            "LAST_DAY",
            "Ym",
            "YEAR_MONTH",
            "Ym",
            "YEAR",
            "Y",
            "MONTH",
            "m",
            "DAY",
            "d",
            "DAYOFMONTH",
            "d",
            "HOUR",
            "H",
            "YEARWEEK",
            "w");

    private static final List<ChronoUnit> UNITS =
            List.of(ChronoUnit.YEARS, ChronoUnit.MONTHS, ChronoUnit.DAYS, ChronoUnit.HOURS);

    private static final DateTimeFormatter LITERAL =
            DateTimeFormatter.ofPattern("''uuuu-MM-dd HH:mm:ss''", Locale.ROOT);

    static List<KeyPeriod> of(ViewQuery query, List<ViewKeyPart> key) {
        Map<TableColumn, List<ViewKeyPart>> byColumn = new LinkedHashMap<>();
        key.stream()
                .filter(part -> part.inputs().size() == 1
                        && part.inputs().get(0).column().type().family().hasDate())
                .forEach(part -> byColumn.computeIfAbsent(part.inputs().get(0), unused -> new ArrayList<>())
                        .add(part));
        List<KeyPeriod> periods = new ArrayList<>();
        byColumn.forEach((place, parts) -> {
            // Fields that were taken in different zones do not add up to a period.
            boolean shifted = parts.size() == 1 && query.sql().has(parts.get(0).expression(), Set.of("CONVERT_TZ"));
            String known = parts.stream()
                    .map(part -> fields(query, part.expression(), shifted))
                    .collect(joining());
            long depth =
                    "YmdH".chars().takeWhile(field -> known.indexOf(field) >= 0).count();
            if (depth < 3 && known.contains("w")) {
                periods.add(new KeyPeriod(place, ChronoUnit.WEEKS, parts, shifted));
            } else if (depth > 0) {
                periods.add(new KeyPeriod(place, UNITS.get((int) depth - 1), parts, shifted));
            }
        });
        return periods;
    }

    /** The period by which the part rises with its column, if it does so for invalid dates too. At least a day. */
    static @Nullable ChronoUnit rising(ViewQuery query, ViewKeyPart part) {
        boolean ofTime = part.inputs().size() == 1
                && part.inputs().get(0).column().type().family().hasDate();
        String fields = ofTime && !query.sql().has(part.expression(), Set.of("LAST_DAY", "TO_DAYS"))
                ? fields(query, part.expression(), false)
                : "";
        return fields.isEmpty() || !"YmdHis".startsWith(fields) ? null : UNITS.get(Math.min(fields.length(), 3) - 1);
    }

    private static String fields(ViewQuery query, Span call, boolean shifted) {
        Statement sql = query.sql();
        if (!sql.isCall(call.from()) || sql.after(call.from() + 1) != call.to()) {
            return "";
        }
        String function = sql.get(call.from()).keyword();
        List<Span> arguments = sql.list(sql.inside(call.from() + 1));
        Span value = arguments.get(0);
        if (function.equals("CAST") && sql.is(value.to() - 1, "DATE")) {
            function = "DATE";
            value = new Span(value.from(), value.to() - 2);
        } else if (function.equals("EXTRACT")) {
            function = sql.get(value.from()).keyword();
            value = new Span(value.from() + 2, value.to());
        }
        if (shifted && sql.is(value.from(), "CONVERT_TZ") && sql.after(value.from() + 1) == value.to()) {
            value = sql.list(sql.inside(value.from() + 1)).get(0);
        }
        if (query.place(value) == null) {
            return "";
        }
        Span last = arguments.get(arguments.size() - 1);
        if (function.equals("DATE_FORMAT")
                && last.size() == 1
                && sql.get(last.from()).kind() == Token.Kind.STRING) {
            // Only fields of a fixed width can be told apart in the result.
            String format = sql.name(last.from());
            return format.matches("([^%]|%[YmdHis])*") ? format.replaceAll("[^%]|%(.)", "$1") : "";
        }
        return FIELDS.getOrDefault(function, "");
    }

    /** An expression for the start of the period that a row is in; for a week, any of its days. */
    String start() {
        return "DATE_FORMAT(" + place.column().sql() + ", '"
                + switch (unit) {
                    case YEARS -> "%Y-01-01T00";
                    case MONTHS -> "%Y-%m-01T00";
                    case HOURS -> "%Y-%m-%dT%H";
                    default -> "%Y-%m-%dT00";
                }
                + ":00')";
    }

    /** The test for the period with this start, given as a literal. Null for a date that is not on the calendar. */
    @Nullable
    UnaryOperator<String> test(String start) {
        LocalDateTime from = parse(start.replace("'", ""));
        if (from == null) {
            return null;
        }
        LocalDateTime low =
                shifted ? from.minus(1, unit).minusDays(1) : unit == ChronoUnit.WEEKS ? from.minusWeeks(1) : from;
        LocalDateTime high = shifted ? from.plus(2, unit).plusDays(1) : from.plus(1, unit);
        // The second before takes in a date such as 2020-03-00.
        return column -> column + " >= " + literal(low.minusSeconds(1)) + " AND " + column + " < " + literal(high);
    }

    /** Null too near the ends of the calendar to have neighbours. */
    static @Nullable LocalDateTime parse(String text) {
        try {
            LocalDateTime time = LocalDateTime.parse(text);
            return time.getYear() > 2 && time.getYear() < 9997 ? time : null;
        } catch (DateTimeException e) {
            return null;
        }
    }

    static String literal(LocalDateTime time) {
        return LITERAL.format(time);
    }
}
