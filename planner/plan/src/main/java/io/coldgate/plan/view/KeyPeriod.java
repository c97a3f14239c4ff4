package io.coldgate.plan.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.plan.view.ViewQuery.TableColumn;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Literal;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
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
    /** The fields of a time, as the letters of {@code DATE_FORMAT}; {@code w} is the week with its year. */
    private static final List<Map.Entry<Trait, String>> FIELDS = List.of(
            Map.entry(Trait.TELLS_YEAR, "Y"),
            Map.entry(Trait.TELLS_MONTH, "m"),
            Map.entry(Trait.TELLS_WEEK, "w"),
            Map.entry(Trait.TELLS_DAY, "d"),
            Map.entry(Trait.TELLS_HOUR, "H"));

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
            boolean shifted = parts.size() == 1
                    && parts.get(0).expression().anyMatch(node -> node instanceof Call call && call.is("CONVERT_TZ"));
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
        // The order of a format's or a unit's fields shows whether it rises. Any other function must be known to.
        boolean rises = !(part.expression() instanceof Call call)
                || call.is("DATE_FORMAT", "EXTRACT")
                || FunctionRegistry.has(call, Trait.MONOTONIC);
        String fields = ofTime && rises ? fields(query, part.expression(), false) : "";
        return fields.isEmpty() || !"YmdHis".startsWith(fields) ? null : UNITS.get(Math.min(fields.length(), 3) - 1);
    }

    /** The fields of a column that the expression's value tells. */
    private static String fields(ViewQuery query, Expression expression, boolean shifted) {
        if (expression instanceof Cast cast) {
            return cast.type().name().equals("DATE") && isColumn(query, cast.operand(), shifted) ? "Ymd" : "";
        }
        if (!(expression instanceof Call call) || call.arguments().isEmpty()) {
            return "";
        }
        List<Expression> arguments = call.arguments();
        if (call.is("EXTRACT") && arguments.get(0) instanceof Keyword unit) {
            String fields = unit.word().equals("YEAR_MONTH") ? "Ym" : fields(FunctionRegistry.find(unit.word()));
            return isColumn(query, arguments.get(arguments.size() - 1), shifted) ? fields : "";
        }
        if (!isColumn(query, arguments.get(0), shifted)) {
            return "";
        }
        if (call.is("DATE_FORMAT")
                && arguments.size() == 2
                && arguments.get(1) instanceof Literal format
                && format.isPlainString()) {
            // Only fields of a fixed width can be told apart in the result.
            return format.value().matches("([^%]|%[YmdHis])*") ? format.value().replaceAll("[^%]|%(.)", "$1") : "";
        }
        return fields(FunctionRegistry.find(call));
    }

    private static String fields(@Nullable SqlFunction function) {
        return FIELDS.stream()
                .filter(field -> function != null && function.has(field.getKey()))
                .map(Map.Entry::getValue)
                .collect(joining());
    }

    /** @param shifted whether the column may be converted to another time zone */
    private static boolean isColumn(ViewQuery query, Expression time, boolean shifted) {
        return (shifted && time.unwrapped() instanceof Call call && call.is("CONVERT_TZ"))
                ? query.place(call.arguments().get(0)) != null
                : query.place(time) != null;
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
