package io.coldgate.storage.job;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;

/**
 * What a sweep found of objects that no table needs.
 *
 * @param waiting those whose grace period has not passed
 */
public record Swept(int deleted, long deletedBytes, int waiting, long waitingBytes) {
    static final Swept NOTHING = new Swept(0, 0, 0, 0);

    static Swept of(Map<String, Long> sizes, Set<String> unused, Set<String> due) {
        return unused.stream()
                .filter(sizes::containsKey)
                .map(name -> {
                    long bytes = requireNonNull(sizes.get(name));
                    return due.contains(name) ? new Swept(1, bytes, 0, 0) : new Swept(0, 0, 1, bytes);
                })
                .reduce(NOTHING, Swept::plus);
    }

    Swept plus(Swept other) {
        return new Swept(
                deleted + other.deleted,
                deletedBytes + other.deletedBytes,
                waiting + other.waiting,
                waitingBytes + other.waitingBytes);
    }
}
