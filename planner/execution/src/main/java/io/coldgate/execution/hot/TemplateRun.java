package io.coldgate.execution.hot;

import io.coldgate.archive.scan.ArchiveScanner;
import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.execution.table.LayoutRefCount;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.prune.FilterBinder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A template with one statement's values. It builds its filters only if the lower bounds do not settle the matter. */
public final class TemplateRun {
    private final HotTemplate template;
    private final HotStatement statement;
    private final Map<Long, Long> epochs;
    private final LiveTable[] tables;
    private @Nullable List<Filter> filters;

    /** @param epochs by table id, the oldest that the statement's snapshot can have */
    public TemplateRun(HotTemplate template, HotStatement statement, Map<Long, Long> epochs) {
        this.template = template;
        this.statement = statement;
        this.epochs = epochs;
        this.tables = new LiveTable[template.archives.size()];
    }

    public HotTemplate template() {
        return template;
    }

    public HotStatement statement() {
        return statement;
    }

    /** Takes the session's time to be past this one. Null leaves it unknown. */
    public void assume(@Nullable AssumedTime time) {
        statement.assume(time);
        filters = null;
    }

    /** Returns false if the template cannot vouch for the tables as they are now. Adds the uses that the caller must leave. */
    public boolean enter(List<LayoutRefCount> entered) {
        for (int i = 0; i < tables.length; i++) {
            ArchiveHandle archive = template.archives.get(i);
            LiveTable live = archive.enterIfSteady(entered);
            if (live == null || (template.insertsInto != null && !template.insertsInto.equals(live))) {
                return false;
            }
            if (template.insertsInto != null) {
                archive.requireFreshIds(live);
            }
            archive.pendingFiles();
            tables[i] = live;
        }
        for (int i = 0; i < template.uses.size(); i++) {
            if (template.uses.get(i).mayChangeKey(tableOf(template.uses.get(i)))) {
                return false;
            }
        }
        return true;
    }

    private LiveTable tableOf(HotTemplate.Use use) {
        return tables[tables.length == 1 ? 0 : template.archives.indexOf(use.archive())];
    }

    /** An inserted key is checked against the newest rows, whatever the transaction's snapshot is. */
    private long sinceEpoch(ArchiveHandle archive) {
        return template.insertsInto != null
                ? Long.MAX_VALUE
                : epochs.getOrDefault(archive.table().id(), 0L);
    }

    /** Whether the tables' overall ranges show that no archived row matters. */
    public boolean isOutOfRange() {
        for (int i = 0; i < template.uses.size(); i++) {
            HotTemplate.Use use = template.uses.get(i);
            Filter.Ranges ranges = use.archive().rangesSince(sinceEpoch(use.archive()));
            if (ranges == null || (!isPast(use, ranges) && filters().get(i).mayMatch(ranges))) {
                return false;
            }
        }
        return true;
    }

    private boolean isPast(HotTemplate.Use use, Filter.Ranges ranges) {
        for (int i = 0; i < use.lowerBounds().size(); i++) {
            if (use.lowerBounds().get(i).isPast(ranges, statement)) {
                return true;
            }
        }
        return false;
    }

    /** Whether the files' ranges, the key index and the bloom filters show that no archived row matters. May block. */
    public boolean isRuledOut(ArchiveScanner scanner, ScanStats stats) {
        for (int i = 0; i < template.uses.size(); i++) {
            ArchiveHandle archive = template.uses.get(i).archive();
            if (archive.mayHold(filters().get(i), sinceEpoch(archive), scanner, stats)) {
                return false;
            }
        }
        return true;
    }

    /** Whether those checks may have missed rows that were erased after the snapshot. Call it afterwards. */
    public boolean mayHaveMissedErasure() {
        for (ArchiveHandle archive : template.archives) {
            if (archive.mayHaveErasedSince(sinceEpoch(archive))) {
                return true;
            }
        }
        return false;
    }

    /**
     * Whether each use can match just the row with one value of a unique key. That row is in one tier, so if MySQL has it,
     * the archive has no match.
     *
     * @param primary whether it must be the primary key
     */
    public boolean isByUniqueKey(boolean primary) {
        for (int i = 0; i < template.uses.size(); i++) {
            if (!pinsKey(template.uses.get(i), filters().get(i), primary)) {
                return false;
            }
        }
        return true;
    }

    private boolean pinsKey(HotTemplate.Use use, Filter filter, boolean primary) {
        for (LiveTable.UniqueKey key : tableOf(use).uniqueKeys()) {
            if (key.whole() && (!primary || key.name().equals("PRIMARY")) && pins(filter, use.archive(), key)) {
                return true;
            }
        }
        return false;
    }

    private static boolean pins(Filter filter, ArchiveHandle archive, LiveTable.UniqueKey key) {
        for (String name : key.columns()) {
            Column column = archive.layout().column(name);
            Filter.In pin = column == null ? null : filter.pinning(column);
            if (pin == null || pin.valuesByKey().size() != 1) {
                return false;
            }
        }
        return true;
    }

    private List<Filter> filters() {
        if (filters == null) {
            List<Constant> constants = new ArrayList<>(template.operands.size());
            for (Operand operand : template.operands) {
                constants.add(operand.value(statement));
            }
            List<Filter> bound = new ArrayList<>(template.uses.size());
            for (HotTemplate.Use use : template.uses) {
                bound.add(
                        new FilterBinder(use.archive()::order, statement.state().zone())
                                .bind(use.filter(), constants)
                                .filter());
            }
            filters = bound;
        }
        return filters;
    }
}
