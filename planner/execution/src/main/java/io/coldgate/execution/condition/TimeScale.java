package io.coldgate.execution.condition;

import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Keyword;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ways in which a number can stand for a moment. The size of a recent moment tells most of them apart. The others
 * are known by the function that gives them.
 */
enum TimeScale {
    THOUSANDS_OF_SECONDS("thousands of seconds", 1e-3),
    SECONDS("seconds", 1),
    MILLISECONDS("milliseconds", 1e3),
    MICROSECONDS("microseconds", 1e6),
    NANOSECONDS("nanoseconds", 1e9),
    MONTH_DIGITS("months as YYYYMM", 1900e2, 2200e2, null),
    DATE_DIGITS("dates as YYYYMMDD", 1900e4, 2200e4, null),
    DATETIME_DIGITS("times as YYYYMMDDhhmmss", 1900e10, 2200e10, null),
    YEARS("years", 1900, 2200, "YEAR"),
    WEEK_DIGITS("weeks as YYYYWW", 1900e2, 2200e2, "YEARWEEK"),
    DAY_NUMBERS("days since the year 0", 1900 * 365.25, 2200 * 365.25, "TO_DAYS"),
    SECOND_NUMBERS("seconds since the year 0", 1900 * 365.25 * 86_400, 2200 * 365.25 * 86_400, "TO_SECONDS"),
    DATE_PARTS("parts of a date or time", 1, 367, "");

    private final String label;
    private final double least;
    private final double most;

    private final @Nullable String function;

    /** Covers the years 1985 to 2096. */
    TimeScale(String label, double perSecond) {
        this(label, 5e8 * perSecond, 4e9 * perSecond, null);
    }

    /** @param function the one that gives this scale; empty if several do, and null if the size tells it */
    TimeScale(String label, double least, double most, @Nullable String function) {
        this.label = label;
        this.least = least;
        this.most = most;
        this.function = function;
    }

    /**
     * The scale of the function that the expression is, or of one in it while the values are still of that size: in
     * {@code YEAR(at) - 2} they are years, and in {@code YEAR(at) * 100 + MONTH(at)} they are not.
     */
    static @Nullable TimeScale of(Expression expression, List<String> values) {
        for (Call call : expression.all(Call.class)) {
            String name = (call.is("EXTRACT")
                            && !call.arguments().isEmpty()
                            && call.arguments().get(0) instanceof Keyword unit)
                    ? unit.word()
                    : call.builtinName();
            for (TimeScale scale : values()) {
                if (scale.isGivenBy(name) && (call.equals(expression.unwrapped()) || scale.holdsMedian(values))) {
                    return scale;
                }
            }
        }
        return of(values);
    }

    /** The scale that the size of the values tells. */
    static @Nullable TimeScale of(List<String> values) {
        double[] numbers = numbers(values);
        return Stream.of(values())
                .filter(scale -> scale.isToldBySize() && scale.holdsMedian(numbers))
                .filter(scale -> scale != MONTH_DIGITS || mostlyEndInMonths(numbers))
                .findFirst()
                .orElse(null);
    }

    /** Sorted. Zero stands for "never", and is left out. */
    private static double[] numbers(List<String> values) {
        return values.stream()
                .filter(value -> value.matches("\\d+(\\.\\d*)?([eE][+-]?\\d+)?"))
                .mapToDouble(Double::parseDouble)
                .filter(number -> number > 0)
                .sorted()
                .toArray();
    }

    /** Ids and amounts of six digits are common, so their size alone says too little. */
    private static boolean mostlyEndInMonths(double[] numbers) {
        return DoubleStream.of(numbers)
                        .filter(number -> number % 100 >= 1 && number % 100 <= 12)
                        .count()
                > numbers.length * 0.9;
    }

    private boolean isGivenBy(String name) {
        SqlFunction known = FunctionRegistry.find(name);
        return known != null && (this == DATE_PARTS ? known.has(SqlFunction.Trait.CYCLIC) : name.equals(function));
    }

    /** Goes by the median, so that a few odd values do not decide. */
    boolean holdsMedian(List<String> values) {
        return holdsMedian(numbers(values));
    }

    private boolean holdsMedian(double[] numbers) {
        return numbers.length > 0 && holds(numbers[numbers.length / 2]);
    }

    boolean holdsAll(List<String> values) {
        double[] numbers = numbers(values);
        return numbers.length > 0 && DoubleStream.of(numbers).allMatch(this::holds);
    }

    private boolean holds(double number) {
        return least <= number && number < most;
    }

    boolean isToldBySize() {
        return function == null;
    }

    boolean spellsDate() {
        return this == MONTH_DIGITS || this == DATE_DIGITS || this == DATETIME_DIGITS;
    }

    /** Whether a number of this size is likely to be a moment, even if nothing else says so. */
    boolean isUnixTime() {
        return compareTo(SECONDS) >= 0 && compareTo(NANOSECONDS) <= 0;
    }

    String label() {
        return label;
    }
}
