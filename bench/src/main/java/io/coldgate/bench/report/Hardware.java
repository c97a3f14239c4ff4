package io.coldgate.bench.report;

import com.sun.management.OperatingSystemMXBean;
import io.coldgate.bench.rig.Child;
import io.coldgate.bench.rig.MariaDb;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;

/** The machine that the figures belong to. */
public final class Hardware {
    private Hardware() {}

    public static long memoryBytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    public static String describe() throws IOException {
        String model = Child.output(List.of("env", "LC_ALL=C", "lscpu"))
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
