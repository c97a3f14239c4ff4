package io.coldgate.bench.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Measurements of one thing, in the order in which they were taken. */
public final class Samples {
    private final List<Double> values = new ArrayList<>();

    public static Samples of(double value) {
        Samples one = new Samples();
        one.add(value);
        return one;
    }

    public void add(double value) {
        values.add(value);
    }

    public int count() {
        return values.size();
    }

    public double median() {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((count() - 1) / 2) + sorted.get(count() / 2)) / 2;
    }

    public double p99() {
        return values.stream().sorted().toList().get((int) Math.ceil(count() * 0.99) - 1);
    }

    /** Each round's figure over the other side's in the same round. */
    Samples over(Samples other) {
        Samples ratios = new Samples();
        IntStream.range(0, count()).forEach(i -> ratios.add(values.get(i) / other.values.get(i)));
        return ratios;
    }

    String spread() {
        return count() == 1 ? "" : text(Collections.min(values)) + "–" + text(Collections.max(values));
    }

    /** Three significant digits. */
    public static String text(double value) {
        BigDecimal rounded = BigDecimal.valueOf(value).round(new MathContext(3));
        return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
    }
}
