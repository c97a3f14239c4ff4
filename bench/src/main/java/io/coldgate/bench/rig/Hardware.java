package io.coldgate.bench.rig;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** The machine that the figures belong to. */
public final class Hardware {
    /** The cores' time so far, and how much of it a virtual machine's host has kept from them. */
    public record Ticks(long all, long stolen) {
        public double stolenShareSince(Ticks before) {
            return (stolen - before.stolen) / (double) Math.max(1, all - before.all);
        }
    }

    private Hardware() {}

    public static Ticks ticks() throws IOException {
        // The eighth figure is steal, and the later ones repeat parts of the first two.
        long[] figures = Pattern.compile(" +")
                .splitAsStream(Files.readAllLines(Path.of("/proc/stat")).get(0))
                .skip(1)
                .limit(8)
                .mapToLong(Long::parseLong)
                .toArray();
        return new Ticks(LongStream.of(figures).sum(), figures[7]);
    }

    public static long memoryBytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    public static String describe() throws IOException {
        String model = ChildProcess.output(List.of("env", "LC_ALL=C", "lscpu"))
                .lines()
                .filter(line -> line.strip().startsWith("Model name:"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse("unknown");
        return String.format(
                Locale.ROOT,
                "%d cores (%s, %s), %.0f GiB, %s %s, Java %s, MariaDB %s.",
                Runtime.getRuntime().availableProcessors(),
                model,
                System.getProperty("os.arch"),
                memoryBytes() / (double) (1 << 30),
                System.getProperty("os.name"),
                System.getProperty("os.version"),
                System.getProperty("java.version"),
                MariaDb.version());
    }
}
