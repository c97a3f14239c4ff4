package io.coldgate.gateway.monitor;

import io.coldgate.archive.cache.ArchiveCache;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.archive.scan.ScanStats.Counter;
import io.coldgate.gateway.text.HumanNumbers;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A share of something since the gateway started, drawn as a bar. */
record RatioBar(String title, String value, int percent, String detail) {
    private static RatioBar of(String title, long part, long whole, String detail) {
        int percent = PageFormats.percent(part, whole);
        return new RatioBar(
                title, whole == 0 ? "–" : percent == 0 && part > 0 ? "<1%" : percent + "%", percent, detail);
    }

    static List<RatioBar> ofCaches(ArchiveCache cache) {
        ArchiveCache.Usage disk = cache.diskUsage();
        RatioBar memory = ofCache("Memory", cache.memoryUsage());
        return disk == null ? List.of(memory) : List.of(memory, ofCache("Disk", disk));
    }

    private static RatioBar ofCache(String title, ArchiveCache.Usage usage) {
        long asked = usage.hits() + usage.misses();
        return of(
                title,
                usage.hits(),
                asked,
                HumanNumbers.count(asked, "look-up") + "; " + HumanNumbers.bytes(usage.usedBytes()) + " of "
                        + HumanNumbers.bytes(usage.limitBytes()) + " used");
    }

    static List<RatioBar> ofPruning(ScanStats stats) {
        long pruned = stats.get(Counter.PAGES_PRUNED);
        long pages = pruned + stats.get(Counter.PAGES_READ);
        return List.of(
                ofPruned(
                        "Files",
                        stats.get(Counter.FILES_READ),
                        stats.get(Counter.FILES_PRUNED_BY_RANGE),
                        stats.get(Counter.FILES_PRUNED_BY_BLOOM)),
                ofPruned(
                        "Row groups",
                        stats.get(Counter.ROW_GROUPS_READ),
                        stats.get(Counter.ROW_GROUPS_PRUNED_BY_RANGE),
                        stats.get(Counter.ROW_GROUPS_PRUNED_BY_BLOOM)),
                of("Pages", pruned, pages, HumanNumbers.count(pruned) + " of " + HumanNumbers.count(pages)));
    }

    private static RatioBar ofPruned(String title, long read, long byRange, long byKey) {
        long all = read + byRange + byKey;
        return of(
                title,
                byRange + byKey,
                all,
                HumanNumbers.count(byRange) + " by range and " + HumanNumbers.count(byKey) + " by bloom filter, of "
                        + HumanNumbers.count(all));
    }

    static List<RatioBar> ofPaths(MeterRegistry meters) {
        Map<Path, Long> counts = new EnumMap<>(Path.class);
        for (Timer timer : meters.find("coldgate.statements").timers()) {
            counts.merge(Path.of(timer), timer.count(), Long::sum);
        }
        long all = counts.values().stream().mapToLong(Long::longValue).sum();
        return Stream.of(Path.values())
                .map(path -> {
                    long count = counts.getOrDefault(path, 0L);
                    return of(path.title, count, all, HumanNumbers.count(count, "statement") + " " + path.meaning);
                })
                .toList();
    }

    private enum Path {
        RELAYED("Relayed", "passed to MySQL unchanged"),
        MERGED("Merged", "answered by the gateway, from MySQL's rows and the archive's"),
        STAGED("Staged", "run by MySQL, on archived rows that the gateway handed to it"),
        OTHER("Other", "such as schema changes and Coldgate's own functions"),
        FAILED("Failed", "ended by an error, MySQL's or the gateway's");

        private final String title;
        private final String meaning;

        Path(String title, String meaning) {
            this.title = title;
            this.meaning = meaning;
        }

        static Path of(Timer timer) {
            if ("error".equals(timer.getId().getTag("outcome"))) {
                return FAILED;
            }
            return switch (String.valueOf(timer.getId().getTag("path"))) {
                case "relay" -> RELAYED;
                case "merge" -> MERGED;
                case "stage" -> STAGED;
                default -> OTHER;
            };
        }
    }
}
