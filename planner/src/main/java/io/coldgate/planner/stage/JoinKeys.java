package io.coldgate.planner.stage;

import io.coldgate.planner.sql.TableRef;
import io.coldgate.storage.filter.Filter;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Prunes an archived table by the few keys of a hot table that it is joined to.
 *
 * @param stale raw SQL that is true if the hot table has a further key by the time that the statement runs
 */
record JoinKeys(Filter filter, String stale) {
    /** For a read. */
    static @Nullable JoinKeys find(Staging staging, TableRef table, Filter known) {
        return new JoinKeySearch(staging, table, known, null).find();
    }

    /**
     * For a write, which reads the newest keys and locks them.
     *
     * @param thawed the uses of archived tables whose rows are back in MySQL, as far as the statement needs them
     */
    static @Nullable JoinKeys findLocking(Staging staging, TableRef table, Filter known, Set<TableRef> thawed) {
        return new JoinKeySearch(staging, table, known, thawed).find();
    }
}
