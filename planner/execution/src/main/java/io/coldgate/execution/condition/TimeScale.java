package io.coldgate.execution.condition;

import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The ways in which applications keep a moment in a number. The size of a recent moment tells them apart. */
enum TimeScale {
    THOUSANDS_OF_SECONDS("thousands of seconds", 1e-3),
    SECONDS("seconds", 1),
    MILLISECONDS("milliseconds", 1e3),
    MICROSECONDS("microseconds", 1e6),
    NANOSECONDS("nanoseconds", 1e9),
    MONTH_DIGITS("months as YYYYMM", 1900e2, 2200e2),
    DATE_DIGITS("dates as YYYYMMDD", 1900e4, 2200e4),
    DATETIME_DIGITS("times as YYYYMMDDhhmmss", 1900e10, 2200e10);

    private final String label;
    private final double least;
    private final double most;

    /** Covers the years 1985 to 2096. */
    TimeScale(String label, double perSecond) {
        this(label, 5e8 * perSecond, 4e9 * perSecond);
    }

    TimeScale(String label, double least, double most) {
        this.label = label;
        this.least = least;
        this.most = most;
    }

    /** That of the median, so that a few odd values do not decide. Zero stands for "never", and is left out. */
    static @Nullable TimeScale of(List<String> values) {
        double[] numbers = values.stream()
                .filter(value -> value.matches("\\d+(\\.\\d*)?([eE][+-]?\\d+)?"))
                .mapToDouble(Double::parseDouble)
                .filter(number -> number > 0)
                .sorted()
                .toArray();
        double median = numbers.length == 0 ? 0 : numbers[numbers.length / 2];
        return Stream.of(values())
                .filter(scale -> scale.least <= median && median < scale.most)
                .filter(scale -> scale != MONTH_DIGITS || mostlyEndInMonths(numbers))
                .findFirst()
                .orElse(null);
    }

    /** Ids and amounts of six digits are common, so their size alone says too little. */
    private static boolean mostlyEndInMonths(double[] numbers) {
        return DoubleStream.of(numbers)
                        .filter(number -> number % 100 >= 1 && number % 100 <= 12)
                        .count()
                > numbers.length * 0.9;
    }

    boolean spellsDate() {
        return compareTo(MONTH_DIGITS) >= 0;
    }

    /** Whether a number of this size is likely to be a moment, even if nothing else says so. */
    boolean isUnixTime() {
        return compareTo(SECONDS) >= 0 && compareTo(NANOSECONDS) <= 0;
    }

    String label() {
        return label;
    }
}
