package io.coldgate.execution.write;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The keys that probes have found in one query, as digests.
 *
 * <p>Asking a query again after the statement finds the keys that the statement used only if the result cannot shrink.
 * {@code MAX(id)} may give 5 to the probe, 6 to the statement and 7 afterwards. So a statement with such a query is held
 * to the keys that were probed.
 */
final class ExpectedKeys {
    /** By the positions of a key's parts among the query's columns. */
    private final Map<List<Integer>, Set<BigDecimal>> digests = new LinkedHashMap<>();

    private boolean varied;

    /** Raw SQL for an integer that stands for a row's values at these positions. */
    static String digest(List<Integer> positions) {
        String key = LockedTargetRows.packed(
                positions.stream().map(LockingProbes::column).toList());
        return "CAST(CONV(LEFT(SHA2(" + key + ", 256), 15), 16, 10) AS UNSIGNED)";
    }

    /** Takes one probe's result. Each probe serves another check, so only a key that all of them saw is expected. */
    void add(List<Integer> positions, Set<BigDecimal> found) {
        Set<BigDecimal> known = digests.computeIfAbsent(positions, unused -> new HashSet<>(found));
        varied |= !known.equals(found);
        known.retainAll(found);
    }

    /** Whether two probes of the same key have differed. */
    boolean varied() {
        return varied;
    }

    /** Raw SQL that is true if the query, which has this many columns, gives a key that is not expected. */
    String hasOther(String query, int width) {
        return digests.entrySet().stream()
                .map(key -> key.getValue().stream()
                        .map(each -> ", " + each.toPlainString())
                        .collect(joining("", digest(key.getKey()) + " NOT IN (-1", ")")))
                .collect(joining(
                        " OR ", "EXISTS (SELECT 1 FROM " + LockingProbes.asTable(query, width) + " WHERE ", ")"));
    }
}
