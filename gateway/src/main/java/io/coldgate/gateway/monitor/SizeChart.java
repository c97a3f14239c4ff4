package io.coldgate.gateway.monitor;

import static java.util.stream.Collectors.joining;

import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.stats.SizeHistory;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A table's two sizes over time, added up over its shards, as the points of SVG lines.
 *
 * @param top the size at the upper edge
 */
record SizeChart(String hot, String archive, String top, String middle, String start, String end) {
    /** As the template's {@code viewBox}. */
    private static final int WIDTH = 1000;

    private static final int HEIGHT = 100;
    private static final int MAX_TIMES = 250;

    /** Null until there are figures for two moments. */
    static @Nullable SizeChart of(List<TableReport> shards) {
        List<List<SizeHistory.Point>> lines =
                shards.stream().map(SizeChart::untilNow).toList();
        long[] all = lines.stream()
                .flatMap(List::stream)
                .mapToLong(SizeHistory.Point::at)
                .distinct()
                .sorted()
                .toArray();
        if (all.length < 2
                || shards.stream().allMatch(shard -> shard.sizes().points().isEmpty())) {
            return null;
        }
        long first = all[0];
        long last = all[all.length - 1];
        long[] times = all.length <= MAX_TIMES
                ? all
                : LongStream.rangeClosed(0, MAX_TIMES)
                        .map(i -> first + (last - first) * i / MAX_TIMES)
                        .toArray();
        double[] hot = sums(lines, times, SizeHistory.Point::hotBytes);
        double[] archive = sums(lines, times, SizeHistory.Point::archiveBytes);
        long top = roundUp(DoubleStream.concat(Arrays.stream(hot), Arrays.stream(archive))
                .max()
                .orElseThrow());
        return new SizeChart(
                points(times, hot, top),
                points(times, archive, top),
                HumanNumbers.bytes(top),
                HumanNumbers.bytes(top / 2),
                PageFormats.minute(Instant.ofEpochSecond(first)),
                PageFormats.minute(Instant.ofEpochSecond(last)));
    }

    private static List<SizeHistory.Point> untilNow(TableReport shard) {
        return shard.sizes().plus(shard.totals(), shard.at()).points();
    }

    private static double[] sums(
            List<List<SizeHistory.Point>> lines, long[] times, ToLongFunction<SizeHistory.Point> size) {
        return Arrays.stream(times)
                .mapToDouble(time ->
                        lines.stream().mapToDouble(line -> at(line, time, size)).sum())
                .toArray();
    }

    /** Shards are first seen at different moments, so a line is level before its first point and after its last. */
    private static double at(List<SizeHistory.Point> line, long time, ToLongFunction<SizeHistory.Point> size) {
        SizeHistory.Point before = line.get(0);
        for (SizeHistory.Point point : line) {
            if (point.at() > time) {
                double share =
                        point.at() == before.at() ? 0 : (double) (time - before.at()) / (point.at() - before.at());
                return size.applyAsLong(before) + share * (size.applyAsLong(point) - size.applyAsLong(before));
            }
            before = point;
        }
        return (double) size.applyAsLong(before);
    }

    /** To a round number in the unit that it is shown in. */
    private static long roundUp(double bytes) {
        double unit = Math.pow(1024, Math.floor(Math.log(Math.max(1024, bytes)) / Math.log(1024)));
        return (long) (unit
                * IntStream.of(1, 2, 4, 6, 10, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 800)
                        .filter(step -> step * unit >= bytes)
                        .findFirst()
                        .orElse(1024));
    }

    private static String points(long[] times, double[] sizes, long top) {
        double span = (double) (times[times.length - 1] - times[0]);
        return IntStream.range(0, times.length)
                .mapToObj(i -> String.format(
                        Locale.ROOT, "%.1f,%.1f", WIDTH * (times[i] - times[0]) / span, HEIGHT * (1 - sizes[i] / top)))
                .collect(joining(" "));
    }
}
