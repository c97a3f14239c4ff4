package io.coldgate.jobs.lifecycle;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;

/**
 * What a sweep found of objects that no table needs.
 *
 * @param waiting those whose grace period has not passed
 */
public record SweepResult(int deleted, long deletedBytes, int waiting, long waitingBytes) {
    static final SweepResult NOTHING = new SweepResult(0, 0, 0, 0);

    public static SweepResult of(Map<String, Long> sizes, Set<String> unused, Set<String> due) {
        return unused.stream()
                .filter(sizes::containsKey)
                .map(name -> {
                    long bytes = requireNonNull(sizes.get(name));
                    return due.contains(name) ? new SweepResult(1, bytes, 0, 0) : new SweepResult(0, 0, 1, bytes);
                })
                .reduce(NOTHING, SweepResult::plus);
    }

    public SweepResult plus(SweepResult other) {
        return new SweepResult(
                deleted + other.deleted,
                deletedBytes + other.deletedBytes,
                waiting + other.waiting,
                waitingBytes + other.waitingBytes);
    }
}
