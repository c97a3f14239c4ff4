package io.coldgate.gateway.faults;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** A run's figures. */
final class Tally {
    static final String KILLS = "kills: ";

    private final Map<String, Integer> counts = new ConcurrentSkipListMap<>();

    void add(String what) {
        add(what, 1);
    }

    void add(String what, int count) {
        counts.merge(what, count, Integer::sum);
    }

    int kills() {
        return counts.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(KILLS))
                .mapToInt(Map.Entry::getValue)
                .sum();
    }

    @Override
    public String toString() {
        return counts.entrySet().stream()
                        .map(entry -> "%7d  %s%n".formatted(entry.getValue(), entry.getKey()))
                        .collect(joining())
                + "%7d  kills in all".formatted(kills());
    }
}
