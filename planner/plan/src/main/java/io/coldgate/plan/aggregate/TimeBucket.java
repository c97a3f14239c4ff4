package io.coldgate.plan.aggregate;

import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import java.math.BigInteger;
import java.time.ZoneOffset;
import java.util.List;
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
    private static final TimeBucket MINUTE = new TimeBucket(Temporals.MINUTE, false);
    private static final TimeBucket HOUR = new TimeBucket(Temporals.HOUR, false);
    private static final TimeBucket DAY = new TimeBucket(Temporals.DAY, false);
    private static final TimeBucket NAMED_ZONE = new TimeBucket(QUARTER_HOUR, true);
    private static final Pattern SPECIFIER = Pattern.compile("%(.)");
    private static final Pattern QUARTER_HOUR_ZONE = Pattern.compile("[A-Za-z].*|[+-]\\d+:(00|15|30|45)");

    /** How finely the expressions around a date and time read it. */
    static TimeBucket of(Statement sql, Expression time) {
        Expression value = sql.wrapped(time);
        Node parent = sql.parent(value);
        if (parent instanceof Binary shift
                && (shift.operator() == Operator.PLUS || shift.operator() == Operator.MINUS)
                && shift.right() instanceof Interval interval) {
            return of(sql, shift).and(ofUnit(interval.unit()));
        } else if (parent instanceof Cast cast) {
            return cast.type().keyword().equals("DATE") ? DAY : EXACT;
        } else if (!(parent instanceof Call call) || call.quoted()) {
            return EXACT;
        } else if (call.is("EXTRACT") && call.arguments().get(0) instanceof Keyword unit) {
            return ofUnit(unit.word());
        } else {
            return call.arguments().indexOf(value) == 0 ? ofFirstArgument(sql, call) : EXACT;
        }
    }

    private static TimeBucket ofFirstArgument(Statement sql, Call call) {
        List<Expression> arguments = call.arguments();
        if (call.is("DATE_FORMAT")) {
            return ofFormat(string(sql, arguments.get(1)));
        } else if (call.is("CONVERT_TZ")) {
            return of(sql, call)
                    .and(NAMED_ZONE)
                    .and(ofZone(string(sql, arguments.get(1))))
                    .and(ofZone(string(sql, arguments.get(2))));
        } else if (call.is("UNIX_TIMESTAMP")) {
            return ofSeconds(sql, call).and(NAMED_ZONE);
        } else if (FunctionRegistry.has(call, Trait.SHIFTS_DATE) && arguments.get(1) instanceof Interval interval) {
            return of(sql, call).and(ofUnit(interval.unit()));
        } else if (FunctionRegistry.has(call, Trait.READS_DAY)) {
            return DAY;
        } else if (FunctionRegistry.has(call, Trait.READS_HOUR)) {
            return HOUR;
        }
        return FunctionRegistry.has(call, Trait.READS_MINUTE) ? MINUTE : EXACT;
    }

    private static TimeBucket ofUnit(String unit) {
        return switch (unit) {
            case "YEAR", "YEAR_MONTH", "QUARTER", "MONTH", "WEEK", "DAY" -> DAY;
            case "HOUR" -> HOUR;
            case "MINUTE" -> MINUTE;
            default -> EXACT;
        };
    }

    /** Null unless the expression is a plain string. */
    private static @Nullable String string(Statement sql, Expression expression) {
        return expression.unwrapped() instanceof Literal text && text.isPlainString()
                ? sql.dialect().decode(text.content())
                : null;
    }

    private static TimeBucket ofFormat(@Nullable String format) {
        return format == null
                ? EXACT
                : SPECIFIER
                        .matcher(format)
                        .results()
                        .map(match -> ofSpecifier(match.group(1)))
                        .reduce(DAY, TimeBucket::and);
    }

    private static TimeBucket ofSpecifier(String letter) {
        if ("abcDdejMmUuVvWwXxYy%".contains(letter)) {
            return DAY;
        }
        return "HhIklp".contains(letter) ? HOUR : letter.equals("i") ? MINUTE : EXACT;
    }

    /** An offset such as +05:07, or a zone that is not written out, can shift a time by any number of minutes. */
    private static TimeBucket ofZone(@Nullable String zone) {
        return zone != null && QUARTER_HOUR_ZONE.matcher(zone).matches() ? NAMED_ZONE : MINUTE;
    }

    /** {@code seconds DIV n}, or {@code FLOOR(seconds / n)} where the quotient's digits can tell n values apart. */
    private static TimeBucket ofSeconds(Statement sql, Call seconds) {
        if (sql.parent(sql.wrapped(seconds)) instanceof Binary quotient
                && (quotient.operator() == Operator.DIV
                        || (quotient.operator() == Operator.DIVIDE && sql.callAround(quotient, "FLOOR") != null))
                && quotient.right().unwrapped() instanceof Literal divisor
                && divisor.kind() == Literal.Kind.INTEGER
                && divisor.value().length() <= 8
                && Long.parseLong(divisor.value()) > 0) {
            return new TimeBucket(Long.parseLong(divisor.value()) * Temporals.SECOND, false);
        }
        return EXACT;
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
                ? (instant ? and(NAMED_ZONE) : this)
                : zoned && zone.getTotalSeconds() % 900 != 0 ? and(MINUTE) : this;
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
