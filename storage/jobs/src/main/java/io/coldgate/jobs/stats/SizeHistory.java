package io.coldgate.jobs.stats;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.archive.catalog.TableTotals;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A table's sizes over time, in a bounded number of points: the older, the further apart.
 *
 * @param rowBytes what a row took in MySQL when that was last seen before the first purge; 0 if it never was
 */
public record SizeHistory(
        @JsonProperty("version") int version,
        @JsonProperty("rowBytes") double rowBytes,
        @JsonProperty("points") List<Point> points) {
    public static final SizeHistory EMPTY = new SizeHistory(TableStatsStore.VERSION, 0, List.of());
    static final int MAX_POINTS = 160;
    private static final Duration STEADY_EVERY = Duration.ofHours(6);
    private static final double NOTABLE_CHANGE = 0.02;

    /** The sizes at a moment, which is in seconds since 1970. */
    public record Point(
            @JsonProperty("at") long at,
            @JsonProperty("hotBytes") long hotBytes,
            @JsonProperty("archiveBytes") long archiveBytes) {}

    /** Whether the sizes have moved, or have not been written down for some hours. */
    public boolean wants(TableTotals totals, Instant now, Duration leastGap) {
        if (points.isEmpty()) {
            return true;
        }
        Point last = points.get(points.size() - 1);
        long age = now.getEpochSecond() - last.at();
        return age >= STEADY_EVERY.toSeconds()
                || (age >= leastGap.toSeconds()
                        && (moved(last.hotBytes(), totals.hotBytes())
                                || moved(last.archiveBytes(), totals.archiveBytes())));
    }

    private static boolean moved(long before, long now) {
        return Math.abs(now - before) > before * NOTABLE_CHANGE;
    }

    public SizeHistory plus(TableTotals totals, Instant now) {
        List<Point> more = new ArrayList<>(points);
        more.add(new Point(now.getEpochSecond(), totals.hotBytes(), totals.archiveBytes()));
        more.sort(Comparator.comparingLong(Point::at));
        while (more.size() > MAX_POINTS) {
            more.remove(leastNeeded(more));
        }
        return new SizeHistory(
                version,
                totals.everPurged() || totals.hotRows() == 0 ? rowBytes : presentRowBytes(totals),
                List.copyOf(more));
    }

    /** The point whose removal leaves the smallest gap for its age. The first and the last are never chosen. */
    private static int leastNeeded(List<Point> points) {
        long end = points.get(points.size() - 1).at();
        return IntStream.range(1, points.size() - 1)
                .boxed()
                .min(Comparator.comparingDouble(
                        i -> (points.get(i + 1).at() - points.get(i - 1).at())
                                / Math.sqrt(end - points.get(i).at() + 1.0)))
                .orElseThrow();
    }

    /** Priced as {@link ArchiveEstimate} does. Null if there is no telling what the archived rows would take in MySQL. */
    public @Nullable Double monthlySavingDollars(TableTotals totals) {
        double each =
                rowBytes > 0 && (totals.everPurged() || totals.hotRows() == 0) ? rowBytes : presentRowBytes(totals);
        return each == 0 && totals.archivedRows() > 0
                ? null
                : ArchiveEstimate.monthlySavingDollars(each * totals.archivedRows(), totals.archiveBytes());
    }

    private static double presentRowBytes(TableTotals totals) {
        return totals.hotRows() == 0 ? 0 : (double) totals.hotBytes() / totals.hotRows();
    }
}
