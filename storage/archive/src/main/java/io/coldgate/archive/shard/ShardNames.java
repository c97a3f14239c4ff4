package io.coldgate.archive.shard;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.error.ConfigurationException;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Chooses shards by name, for commands and for SQL. */
public final class ShardNames {
    private static final int MAX_LISTED = 8;

    private ShardNames() {}

    /** In the order of {@code all}. In a pattern {@code *} stands for any text, and each must match some shard. */
    public static <T> List<T> choose(List<T> all, Function<T, String> nameOf, List<String> patterns) {
        Set<String> names = all.stream().map(nameOf).collect(Collectors.toCollection(LinkedHashSet::new));
        Set<String> chosen = new HashSet<>();
        for (String typed : patterns) {
            List<String> found =
                    names.stream().filter(name -> matches(name, typed.strip())).toList();
            if (found.isEmpty()) {
                throw new ConfigurationException("no shard is named '" + typed.strip() + "'; the shards are "
                        + names.stream().limit(MAX_LISTED).collect(joining(", "))
                        + (names.size() > MAX_LISTED ? " and " + (names.size() - MAX_LISTED) + " more" : ""));
            }
            chosen.addAll(found);
        }
        return all.stream()
                .filter(shard -> chosen.contains(nameOf.apply(shard)))
                .toList();
    }

    /** Not a regular expression, whose time a client's pattern could make exponential. */
    private static boolean matches(String name, String pattern) {
        String[] parts = pattern.split("\\*", -1);
        int at = name.startsWith(parts[0]) ? parts[0].length() : -1;
        for (int i = 1; i < parts.length - 1 && at >= 0; i++) {
            int found = name.indexOf(parts[i], at);
            at = found < 0 ? -1 : found + parts[i].length();
        }
        return parts.length == 1
                ? name.equals(pattern)
                : at >= 0 && name.substring(at).endsWith(parts[parts.length - 1]);
    }
}
