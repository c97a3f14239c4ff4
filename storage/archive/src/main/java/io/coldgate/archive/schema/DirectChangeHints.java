package io.coldgate.archive.schema;

import java.util.Map;
import java.util.Set;

/**
 * What an operator tells {@code coldgate adopt} about a change that was made directly on the server. Names are as
 * typed, and match in any case.
 *
 * @param renamed each column's new name by its old one
 * @param dropped columns that are gone, even if the table has another of the name
 * @param values what new columns hold in archived rows
 * @param byName whether the other columns are matched by name, however they have moved
 * @param sameTable whether the archived rows belong to the table, whatever its ids suggest
 * @param uniqueKeys new unique keys that no archived row violates
 */
public record DirectChangeHints(
        Map<String, String> renamed,
        Set<String> dropped,
        Map<String, String> values,
        boolean byName,
        boolean sameTable,
        Set<String> uniqueKeys) {
    public static final DirectChangeHints NONE =
            new DirectChangeHints(Map.of(), Set.of(), Map.of(), false, false, Set.of());

    public DirectChangeHints ofSameTable() {
        return new DirectChangeHints(renamed, dropped, values, byName, true, uniqueKeys);
    }
}
