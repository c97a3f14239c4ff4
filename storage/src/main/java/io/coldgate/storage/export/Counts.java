package io.coldgate.storage.export;

/** The sums of a stage's findings. */
public final class Counts {
    private final long[] sums = new long[Finding.Count.values().length];

    @SuppressWarnings("EnumOrdinal")
    public void add(Finding.Count count, long amount) {
        sums[count.ordinal()] += amount;
    }

    @SuppressWarnings("EnumOrdinal")
    public long of(Finding.Count count) {
        return sums[count.ordinal()];
    }
}
