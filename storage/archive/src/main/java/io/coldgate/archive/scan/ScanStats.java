package io.coldgate.archive.scan;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** What one statement cost. Several threads may count at once. */
public final class ScanStats {
    /** The names are those of {@code SHOW STATUS}. */
    public enum Counter {
        FILES_READ,
        FILES_PRUNED_BY_RANGE,
        FILES_PRUNED_BY_BLOOM,
        ROW_GROUPS_READ,
        ROW_GROUPS_PRUNED_BY_RANGE,
        ROW_GROUPS_PRUNED_BY_BLOOM,
        PAGES_READ,
        PAGES_PRUNED,
        ARCHIVED_ROWS,
        STAGED_ROWS,
        THAWED_ROWS,
        REQUESTS,
        BYTES,
        UNPLANNED
    }

    /** Of the pages that were read, those that had a matching row. */
    final AtomicLong matchedPages = new AtomicLong();

    private final AtomicLongArray counts = new AtomicLongArray(Counter.values().length);
    private final @Nullable ScanStats whole;

    public ScanStats() {
        this(null);
    }

    /** @param whole the enclosing totals, to which every count is added as well */
    public ScanStats(@Nullable ScanStats whole) {
        this.whole = whole;
    }

    @SuppressWarnings("EnumOrdinal")
    public void add(Counter counter, long amount) {
        counts.addAndGet(counter.ordinal(), amount);
        if (whole != null && amount != 0) {
            whole.add(counter, amount);
        }
    }

    @SuppressWarnings("EnumOrdinal")
    public long get(Counter counter) {
        return counts.get(counter.ordinal());
    }

    public void addTo(ScanStats other) {
        for (Counter counter : Counter.values()) {
            other.add(counter, get(counter));
        }
    }
}
