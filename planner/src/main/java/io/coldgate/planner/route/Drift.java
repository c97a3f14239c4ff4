package io.coldgate.planner.route;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.read.Outdated;
import io.coldgate.planner.session.Refusal;
import io.coldgate.planner.session.SqlError;
import io.coldgate.storage.catalog.ArchivedTable;
import io.coldgate.storage.schema.Mismatch;
import io.coldgate.storage.table.LiveTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a table on the server stood to its archive when the gateway last looked.
 *
 * @param table with the layout that statements work from
 * @param live null if the server has no such table
 * @param doubtful whether the two must be looked at more closely before a statement may go on
 */
record Drift(
        TableWatch watch,
        TableUse use,
        ArchivedTable table,
        @Nullable LiveTable live,
        boolean doubtful) {
    /** Returns the live table with the archive's column ids, or throws {@link Outdated} or a refusal. May block. */
    LiveTable requireNone() {
        Attempt attempt = Attempt.current();
        if (attempt != null && !attempt.use(use)) {
            throw new Outdated(table.name());
        }
        Runnable stillWanted = attempt == null ? () -> {} : attempt::checkWanted;
        try {
            if (table.intent() != null) {
                LiveTable now = attempt != null && attempt.holds(table.name()) ? watch.readLive(table) : null;
                if (fits(now)) {
                    return requireNonNull(now).as(table.layout());
                }
                watch.awaitChange(table, stillWanted);
                throw new Outdated(table.name());
            }
            watch.requireNotReplaced(table);
            boolean cleared = !doubtful || (fits(live) && watch.counterIsSafe());
            if (!cleared && !(watch.examine(table, stillWanted).equals(table.layout()) && fits(live))) {
                throw new Outdated(table.name());
            }
            return requireNonNull(live).as(table.layout());
        } catch (Mismatch e) {
            throw refusal(e);
        }
    }

    /** The live table, or null if there is any doubt about it. Adds the use that the caller must leave. Never blocks. */
    @Nullable
    LiveTable enterIfSteady(List<TableUse> entered) {
        if (live == null || doubtful || table.intent() != null || watch.isAlarmed() || !use.enter()) {
            return null;
        }
        entered.add(use);
        return live.as(table.layout());
    }

    private boolean fits(@Nullable LiveTable now) {
        return now != null && now.canMoveRows() && table.layout().differenceFrom(now) == null;
    }

    static SqlError refusal(Mismatch mismatch) {
        return Refusal.CHANGED.of(mismatch.table(), mismatch.problem() + "; " + mismatch.remedy());
    }
}
