package io.coldgate.plan.aggregate;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.text.Statement;
import java.math.BigInteger;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A span of time within which an expression cannot tell two values of a column apart.
 *
 * @param zoned whether a named time zone is applied first. Those have kept to quarter hours since 2012.
 */
public record TimeBucket(long micros, boolean zoned) {
    static final TimeBucket EXACT = new TimeBucket(1, false);

    private static final long QUARTER_HOUR = 15 * Temporals.MINUTE;
    private static final long YEAR_2012_PACKED = Temporals.pack(2012, 1, 1, 0);
    private static final Set<String> DAYS = Keywords.of("""
            DATE YEAR QUARTER MONTH MONTHNAME WEEK WEEKOFYEAR YEARWEEK DAY DAYOFMONTH DAYOFWEEK DAYOFYEAR DAYNAME WEEKDAY
            LAST_DAY TO_DAYS YEAR_MONTH DATEDIFF""");
    private static final Set<String> SHIFTS = Keywords.of("DATE_ADD DATE_SUB ADDDATE SUBDATE");
    private static final Pattern SPECIFIER = Pattern.compile("%(.)");

    /** What the expression around a value needs of it. */
    static TimeBucket of(Statement sql, Span value) {
        int open = sql.enclosing(value.from());
        if (open < 0) {
            return EXACT;
        }
        Span inside = sql.inside(open);
        Span call = new Span(open - 1, inside.to() + 1);
        String function = sql.isCall(open - 1) ? sql.get(open - 1).keyword() : "";
        List<Span> arguments = sql.list(inside);
        if (value.from() == inside.from()
                && value.to() + 2 < inside.to()
                && sql.get(value.to()).in(Set.of("+", "-"))
                && isInterval(sql, new Span(value.to() + 1, arguments.get(0).to()))) {
            return of(sql, arguments.get(0))
                    .and(unit(sql.get(arguments.get(0).to() - 1).keyword()));
        }
        if (function.equals("CAST")
                && value.from() == inside.from()
                && value.to() + 2 == inside.to()
                && sql.is(value.to() + 1, "DATE")) {
            return unit("DAY");
        }
        if (function.equals("EXTRACT") && value.equals(new Span(inside.from() + 2, inside.to()))) {
            return unit(sql.get(inside.from()).keyword());
        }
        if (!arguments.get(0).equals(value)) {
            return EXACT;
        }
        return switch (function) {
            case "" -> arguments.size() == 1 && !sql.isCall(open - 1) ? of(sql, new Span(open, call.to())) : EXACT;
            case "DATE_FORMAT" -> format(sql, arguments.get(1));
            case "CONVERT_TZ" ->
                of(sql, call)
                        .and(new TimeBucket(QUARTER_HOUR, true))
                        .and(offset(sql, arguments.get(1)))
                        .and(offset(sql, arguments.get(2)));
            case "UNIX_TIMESTAMP" -> divided(sql, call).and(new TimeBucket(QUARTER_HOUR, true));
            default ->
                SHIFTS.contains(function) && isInterval(sql, arguments.get(1))
                        ? of(sql, call).and(unit(sql.get(inside.to() - 1).keyword()))
                        : unit(function);
        };
    }

    /** Whether the span is one {@code INTERVAL n unit}. */
    private static boolean isInterval(Statement sql, Span span) {
        int unit = span.from() + 1;
        while (unit < span.to() && !(sql.get(unit).in(Keywords.TIME_UNITS) && sql.endsOperand(unit - 1))) {
            unit = sql.after(unit);
        }
        return sql.is(span.from(), "INTERVAL") && unit == span.to() - 1;
    }

    private static TimeBucket unit(String name) {
        return new TimeBucket(
                DAYS.contains(name)
                        ? Temporals.DAY
                        : name.equals("HOUR") ? Temporals.HOUR : name.equals("MINUTE") ? Temporals.MINUTE : 1,
                false);
    }

    private static TimeBucket format(Statement sql, Span format) {
        if (format.size() != 1 || sql.get(format.from()).kind() != Token.Kind.STRING) {
            return EXACT;
        }
        return SPECIFIER
                .matcher(sql.name(format.from()))
                .results()
                .map(match -> "abcDdejMmUuVvWwXxYy%".contains(match.group(1))
                        ? "DAY"
                        : "HhIklp".contains(match.group(1))
                                ? "HOUR"
                                : match.group(1).equals("i") ? "MINUTE" : "")
                .map(TimeBucket::unit)
                .reduce(unit("DAY"), TimeBucket::and);
    }

    private static TimeBucket offset(Statement sql, Span zone) {
        boolean literal = zone.size() == 1 && sql.get(zone.from()).kind() == Token.Kind.STRING;
        return unit(literal && sql.name(zone.from()).matches("[A-Za-z].*|[+-]\\d+:(00|15|30|45)") ? "DAY" : "MINUTE");
    }

    /** {@code seconds DIV n}, or {@code FLOOR(seconds / n)} where the quotient's digits can tell n values apart. */
    private static TimeBucket divided(Statement sql, Span seconds) {
        Token divisor = sql.get(seconds.to() + 1);
        boolean whole = sql.is(seconds.to(), "DIV")
                && !sql.get(seconds.from() - 1).in(Keywords.ARITHMETIC)
                && !sql.is(seconds.to() + 2, "^");
        boolean floored = sql.is(seconds.to(), "/")
                && sql.is(seconds.from() - 2, "FLOOR")
                && sql.is(seconds.from() - 1, "(")
                && sql.is(seconds.to() + 2, ")");
        if (!(whole || floored)
                || !divisor.isInteger()
                || divisor.text().length() > 8
                || Long.parseLong(divisor.text()) == 0) {
            return EXACT;
        }
        return new TimeBucket(Long.parseLong(divisor.text()) * Temporals.SECOND, false);
    }

    /** The longest span that both allow. */
    TimeBucket and(TimeBucket other) {
        return new TimeBucket(
                BigInteger.valueOf(micros).gcd(BigInteger.valueOf(other.micros)).longValue(), zoned || other.zoned);
    }

    /** Gives the start of the span that holds a DATETIME or TIMESTAMP, as a session in this zone divides time. */
    public LongUnaryOperator floor(ColumnType type, @Nullable ZoneOffset zone) {
        if (micros == 1 || type.heldAsBytes()) {
            return LongUnaryOperator.identity();
        }
        boolean instant = type.family() == TypeFamily.TIMESTAMP;
        TimeBucket step = zone == null
                ? (instant ? and(new TimeBucket(QUARTER_HOUR, true)) : this)
                : zoned && zone.getTotalSeconds() % 900 != 0 ? and(unit("MINUTE")) : this;
        ZoneOffset offset = zone == null ? ZoneOffset.UTC : zone;
        // The ends of TIMESTAMP's range, and of what UNIX_TIMESTAMP and CONVERT_TZ accept, fall within a span.
        long from = step.zoned ? YEAR_2012_PACKED : instant ? Temporals.pack(1971, 0, 0, 0) : Long.MIN_VALUE;
        long to = step.zoned ? Temporals.pack(2038, 0, 0, 0) : Long.MAX_VALUE;
        return value -> {
            long packed = instant ? Temporals.localTime(value, offset) : value;
            return packed >= from && packed < to ? value - packed % Temporals.DAY % step.micros : value;
        };
    }
}
