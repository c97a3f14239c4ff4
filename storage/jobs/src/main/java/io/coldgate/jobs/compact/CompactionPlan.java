package io.coldgate.jobs.compact;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ValueOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the files to rewrite together. Each choice leaves fewer runs or fewer dead rows, so planning again soon finds
 * nothing.
 */
final class CompactionPlan {
    /** Tenants are gathered within this much of neighbouring history, so that files still prune by time and id. */
    private static final long WINDOW_BYTES = 128 << 20;

    private static final long SMALL_BYTES = 2 << 20;

    /** Up to this size, a rewrite is too cheap to be worth avoiding. */
    private static final long CHEAP_BYTES = 4 << 20;

    private static final double DEAD_SHARE = 0.1;

    /**
     * A sorted run: one file as it was copied, or all the files of one compaction. Within a run, each tenant's rows are
     * together.
     */
    private record Run(List<ArchiveFile> files, ValueRange tenants) {
        long bytes() {
            return files.stream().mapToLong(ArchiveFile::bytes).sum();
        }

        long firstRowId() {
            return files.stream().mapToLong(ArchiveFile::firstRowId).min().orElseThrow();
        }
    }

    private final @Nullable Column tenant;
    private final @Nullable ValueOrder order;
    private final int fileRows;
    private final Map<Integer, Integer> dead;

    /** @param dead the number of dead rows, by file id */
    CompactionPlan(@Nullable Column tenant, @Nullable ValueOrder order, int fileRows, Map<Integer, Integer> dead) {
        this.tenant = tenant;
        this.order = order;
        this.fileRows = fileRows;
        this.dead = dead;
    }

    List<List<ArchiveFile>> merges(List<ArchiveFile> files) {
        List<List<ArchiveFile>> merges = new ArrayList<>();
        for (List<Run> window : windows(files)) {
            List<Run> chosen = choose(window);
            if (chosen.size() > 1) {
                merges.add(chosen.stream().flatMap(run -> run.files().stream()).toList());
                window.removeAll(chosen);
            }
            for (Run run : window) {
                boolean cheap = run.bytes() <= CHEAP_BYTES / 4;
                List<ArchiveFile> holed = run.files().stream()
                        .filter(file -> deadIn(file) > 0 && (cheap || deadIn(file) >= file.rows() * DEAD_SHARE))
                        .toList();
                holed.forEach(file -> merges.add(List.of(file)));
            }
        }
        return merges;
    }

    private int deadIn(ArchiveFile file) {
        return dead.getOrDefault(file.id(), 0);
    }

    private List<List<Run>> windows(List<ArchiveFile> files) {
        List<Run> runs = files.stream()
                .collect(Collectors.groupingBy(file -> file.firstEpoch() > 0 ? file.firstEpoch() : -(long) file.id()))
                .values()
                .stream()
                .map(run -> new Run(run, tenantsOf(run)))
                .sorted(Comparator.comparingLong(Run::firstRowId))
                .toList();
        List<List<Run>> windows = new ArrayList<>();
        long bytes = 0;
        for (Run run : runs) {
            if (windows.isEmpty() || bytes + run.bytes() > WINDOW_BYTES) {
                windows.add(new ArrayList<>());
                bytes = 0;
            }
            windows.get(windows.size() - 1).add(run);
            bytes += run.bytes();
        }
        return windows;
    }

    private ValueRange tenantsOf(List<ArchiveFile> files) {
        return tenant == null
                ? ValueRange.EMPTY
                : files.stream()
                        .map(file -> file.of(tenant, order))
                        .reduce(ValueRange.EMPTY, (a, b) -> a.union(b, order));
    }

    /**
     * A run that is much larger than the rest waits for them to grow. Otherwise each day's file would rewrite it, and the
     * store would keep a copy for every day of the grace period.
     */
    private List<Run> choose(List<Run> window) {
        List<Run> chosen = window.stream()
                .filter(run -> isSmall(run)
                        || window.stream()
                                .anyMatch(other -> !other.equals(run) && overlap(run.tenants(), other.tenants())))
                .toList();
        long bytes = chosen.stream().mapToLong(Run::bytes).sum();
        Optional<Run> dominant = chosen.stream()
                .filter(run -> bytes > CHEAP_BYTES && run.bytes() * 3 > bytes * 2)
                .findFirst();
        return dominant.isEmpty()
                ? chosen
                : choose(chosen.stream()
                        .filter(run -> !run.equals(dominant.get()))
                        .toList());
    }

    private boolean isSmall(Run run) {
        return run.bytes() < SMALL_BYTES
                && run.files().stream()
                                        .mapToLong(file -> file.rows() - deadIn(file))
                                        .sum()
                                * 2
                        <= fileRows;
    }

    /**
     * Runs that share only the last tenant of one and the first of the other do not overlap, since merging them would
     * gain nothing.
     */
    private boolean overlap(ValueRange a, ValueRange b) {
        return a.hasValues()
                && b.hasValues()
                && (order == null
                        || a.min() == null
                        || a.max() == null
                        || b.min() == null
                        || b.max() == null
                        || (order.compare(a.min(), b.max()) < 0 && order.compare(b.min(), a.max()) < 0));
    }
}
