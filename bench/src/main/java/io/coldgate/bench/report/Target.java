package io.coldgate.bench.report;

import java.math.BigDecimal;
import java.util.function.DoublePredicate;
import org.jspecify.annotations.Nullable;

/**
 * What a ratio must reach.
 *
 * @param inverse whether the ratio is the peer's figure over Coldgate's
 * @param test null for a ratio that is only reported
 */
public record Target(
        String label, boolean inverse, @Nullable DoublePredicate test) {
    public static final Target NONE = new Target("", false, null);

    static final String MISSED = "**no**";

    public static Target throughput(double least) {
        return new Target("≥ " + plain(least) + "x its throughput", false, ratio -> ratio >= least);
    }

    public static Target time(double most) {
        return new Target("≤ " + plain(most) + "x", false, ratio -> ratio <= most);
    }

    /** A ratio of times, which need not hold if Coldgate's own time is short enough. */
    public static Target timeOrMillis(double most, double millis, double peerMillis) {
        return new Target(
                "≤ " + plain(most) + "x or " + plain(millis) + " ms",
                false,
                ratio -> ratio <= Math.max(most, millis / peerMillis));
    }

    public static Target faster(double least) {
        return new Target("≥ " + plain(least) + "x as fast", true, ratio -> ratio >= least);
    }

    public static Target smaller(double least) {
        return new Target("≥ " + plain(least) + "x smaller", true, ratio -> ratio >= least);
    }

    /** For a delay that dwarfs all else, so that the nearest whole number counts the rounds. */
    public static Target roundTrips(int most) {
        return new Target("≤ " + most + " in whole rounds", false, ratio -> Math.round(ratio) <= most);
    }

    String verdict(double ratio) {
        return test == null ? "" : test.test(ratio) ? "yes" : MISSED;
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
}
