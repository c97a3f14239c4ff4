package io.coldgate.jobs.compare;

/** The sums of a stage's results. */
public final class StageCounts {
    private final long[] sums = new long[StageResult.Count.values().length];

    @SuppressWarnings("EnumOrdinal")
    public void add(StageResult.Count count, long amount) {
        sums[count.ordinal()] += amount;
    }

    @SuppressWarnings("EnumOrdinal")
    public long of(StageResult.Count count) {
        return sums[count.ordinal()];
    }
}
