package io.coldgate.execution.write;

import io.coldgate.sql.lexer.RawSql;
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

    /** SQL for an integer that stands for a row's values at these positions. */
    static RawSql digest(List<Integer> positions) {
        RawSql key = LockedTargetRows.packed(
                positions.stream().map(LockingProbes::column).toList());
        return RawSql.format("CAST(CONV(LEFT(SHA2(%s, 256), 15), 16, 10) AS UNSIGNED)", key);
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

    /** SQL that is true if the query, which has this many columns, gives a key that is not expected. */
    RawSql hasOther(RawSql query, int width) {
        return digests.entrySet().stream()
                .map(key -> key.getValue().stream()
                        .map(each -> RawSql.format(", %s", each.toPlainString()))
                        .collect(RawSql.joining("", digest(key.getKey()).concat(" NOT IN (-1"), ")")))
                .collect(RawSql.joining(
                        " OR ",
                        RawSql.format("EXISTS (SELECT 1 FROM %s WHERE ", LockingProbes.asTable(query, width)),
                        ")"));
    }
}
