package io.coldgate.execution.hot;

import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.model.UnboundFilter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What decides whether a SELECT, UPDATE, DELETE or INSERT can meet an archived row. It holds for every statement with the
 * same {@link HotTemplateCache.Key} and the same fixed literals.
 */
public final class HotTemplate {
    /** For statements that no template can clear. */
    static final HotTemplate NEVER = new HotTemplate(
            List.of(), List.of(), List.of(), Map.of(), null, new Facts(false, false, false, false, false, false));

    /**
     * What holds for a statement whatever its values are.
     *
     * @param query whether it changes no row, though it may lock some
     * @param oneTable whether it names a table just once
     * @param keepsSession whether it is certain to fire no trigger that could change the session's settings
     * @param repeatable whether a run that changes no row can be dropped, and the statement run again
     * @param shownByRow whether it is repeatable, and a row that it returns or changes takes a row from each use
     * @param portable whether the template holds under every character set and sql_mode
     */
    public record Facts(
            boolean query,
            boolean oneTable,
            boolean keepsSession,
            boolean repeatable,
            boolean shownByRow,
            boolean portable) {}

    /**
     * One use of an archived table, or one unique key that an INSERT could repeat.
     *
     * @param filter keeps at least the rows that can matter to the statement
     * @param assigned the columns that an UPDATE or its triggers may set there
     */
    record Use(ArchiveHandle archive, UnboundFilter filter, List<LowerBound> lowerBounds, Set<String> assigned) {
        /** Whether a row may get new values of a unique key, which an archived row could already have. */
        boolean mayChangeKey(LiveTable table) {
            if (assigned.isEmpty()) {
                return false;
            }
            for (LiveTable.UniqueKey key : table.uniqueKeys()) {
                if (!key.whole()) {
                    return true;
                }
                for (String column : key.columns()) {
                    if (assigned.contains(column)
                            || table.stampedOnUpdate().contains(column)
                            || table.generatedColumns().contains(column)) {
                        return true;
                    }
                }
            }
            return false;
        }
    }

    /** The tables of the uses, each once. */
    final List<ArchiveHandle> archives;

    final List<Use> uses;

    /** Where the constants come from, by their indexes in the filters. */
    final List<Operand> operands;

    /** The literals that the filters may depend on other than as constants, by their numbers. */
    final Map<Integer, String> fixed;

    /** For an INSERT, the table as it was when its keys were planned. */
    final @Nullable LiveTable insertsInto;

    private final Facts facts;
    private final RecentRuns recent = new RecentRuns();

    HotTemplate(
            List<ArchiveHandle> archives,
            List<Use> uses,
            List<Operand> operands,
            Map<Integer, String> fixed,
            @Nullable LiveTable insertsInto,
            Facts facts) {
        this.archives = List.copyOf(archives);
        this.uses = List.copyOf(uses);
        this.operands = List.copyOf(operands);
        this.fixed = fixed;
        this.insertsInto = insertsInto;
        this.facts = facts;
    }

    public boolean isNever() {
        return archives.isEmpty();
    }

    public List<ArchiveHandle> archives() {
        return archives;
    }

    public Facts facts() {
        return facts;
    }

    public RecentRuns recent() {
        return recent;
    }
}
