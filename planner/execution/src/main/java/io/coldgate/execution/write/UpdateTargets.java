package io.coldgate.execution.write;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.prune.ReadSetAnalyzer;
import io.coldgate.plan.rewrite.ViewExpander;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Describes how an UPDATE gets at each archived table that it changes. */
record UpdateTargets(
        ReadContext reading,
        StatementContext execution,
        CatalogSnapshot knowledge,
        WriteStatement outline,
        LockingProbes probes) {
    /**
     * Describes one use of a table.
     *
     * @param named whether the statement names it, and not a view of it
     */
    AffectedRowQueries.Updated describe(
            QueryStructure unfolded,
            TableRef table,
            LiveTable live,
            List<Column> rowKey,
            boolean named,
            Map<Column, WriteStatement.Assignment> assigned,
            boolean needsKey) {
        List<String> key = rowKey.stream().map(Column::name).toList();
        WriteStatement.Assignment first = assigned.values().stream()
                .min(Comparator.comparing(outline.assignments()::indexOf))
                .orElse(outline.assignments().get(0));
        boolean entangled = outline.assignments().stream()
                .filter(other -> !assigned.containsValue(other))
                .filter(other -> other.target().qualifier() == null
                        ? live.column(other.target().name()).isEmpty()
                        : !other.target().qualifier().equals(first.target().qualifier()))
                .anyMatch(other -> assigned.entrySet().stream()
                        .filter(each -> live.uniqueKeys().stream()
                                .anyMatch(unique ->
                                        unique.columns().contains(each.getKey().name())))
                        .anyMatch(each -> outline.mentions(
                                each.getValue().value(), other.target().name())));
        List<String> expressions =
                named ? probes.qualified(table.alias(), key) : needsKey || entangled ? inViews(first, rowKey) : null;
        return new AffectedRowQueries.Updated(
                live.name(),
                expressions == null ? null : new LockedTargetRows.Key(live.name(), key, expressions),
                key,
                first,
                named && table.block().tables().size() == 1,
                named
                        ? AffectedRowQueries.isPadded(table)
                        : unfolded.blocks().stream().anyMatch(block -> block.hasOuterJoin()),
                rowKey.stream()
                        .anyMatch(column -> assigned.containsKey(column)
                                || live.stampedOnUpdate().contains(column.name())
                                || live.generatedColumns().contains(column.name())
                                || knowledge.triggerSets(live.name(), "UPDATE", column.name())),
                entangled);
    }

    /** Raw SQL for the columns of a view that are the key of the table that is assigned to. Null if it lacks one. */
    private @Nullable List<String> inViews(WriteStatement.Assignment assignment, List<Column> key) {
        String schema = execution.state().schema();
        List<String> items =
                new ArrayList<>(List.of(outline.sql().text(assignment.target().span())));
        QueryStructure typed = probes.structure(outline.select(List.of("1"), ""));
        for (TableRef view : typed.root().blocks().get(0).tables()) {
            if (knowledge.view(view.table(schema)) != null) {
                items.addAll(probes.qualified(
                        view.alias(),
                        execution.describe("SELECT * FROM " + typed.sql().text(view.span())).stream()
                                .map(column -> execution
                                        .dialect()
                                        .fromRaw(column.names().get(4)))
                                .toList()));
            }
        }
        ReadSetAnalyzer needs = new ReadSetAnalyzer(
                reading.planning(execution, knowledge),
                new ViewExpander(reading.planning(execution, knowledge))
                        .unfold(probes.structure(outline.select(items, ""))));
        ReadSetAnalyzer.Place target = needs.selected(0);
        Map<Column, String> shown = new HashMap<>();
        for (int i = 1; target != null && i < items.size(); i++) {
            ReadSetAnalyzer.Place place = needs.selected(i);
            if (place != null && place.table().equals(target.table())) {
                shown.putIfAbsent(place.column(), items.get(i));
            }
        }
        return shown.keySet().containsAll(key) ? key.stream().map(shown::get).toList() : null;
    }
}
