package io.coldgate.execution.write;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.prune.ReadSetAnalyzer;
import io.coldgate.plan.rewrite.ViewExpander;
import io.coldgate.plan.write.Assignments;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Dml.Assignment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Describes how an UPDATE gets at each archived table that it changes. */
record UpdateTargets(
        ReadContext readContext,
        StatementContext context,
        CatalogSnapshot catalog,
        WriteStatement write,
        LockingProbes probes) {
    /**
     * Describes one use of a table.
     *
     * @param named whether the statement names it, and not a view of it
     * @param needsKey whether the key must be found even if that means looking through views
     */
    AffectedRowQueries.Updated describe(
            QueryStructure expanded,
            TableRef table,
            LiveTable live,
            List<Column> rowKey,
            boolean named,
            Map<Column, Assignment> assigned,
            boolean needsKey) {
        List<String> key = rowKey.stream().map(Column::name).toList();
        Assignment first = assigned.values().stream()
                .min(Comparator.comparing(write.assignments()::indexOf))
                .orElse(write.assignments().get(0));
        boolean readsOtherTarget = write.assignments().stream()
                .filter(other -> !assigned.containsValue(other))
                .filter(other -> other.target().table() == null
                        ? live.column(other.target().name()).isEmpty()
                        : !other.target().table().equals(first.target().table()))
                .anyMatch(other -> assigned.entrySet().stream()
                        .filter(each -> live.uniqueKeys().stream()
                                .anyMatch(unique ->
                                        unique.columns().contains(each.getKey().name())))
                        .anyMatch(each -> Assignments.mentions(
                                each.getValue().value(), other.target().name())));
        List<RawSql> expressions = named
                ? probes.qualified(table.alias(), key)
                : needsKey || readsOtherTarget ? inViews(first, rowKey) : null;
        return new AffectedRowQueries.Updated(
                live.name(),
                expressions == null ? null : new LockedTargetRows.TargetKey(live.name(), key, expressions),
                key,
                first,
                named && table.block().tables().size() == 1,
                named ? table.mayBePadded() : expanded.blocks().stream().anyMatch(QueryBlock::hasOuterJoin),
                rowKey.stream()
                        .anyMatch(column -> assigned.containsKey(column)
                                || live.stampedOnUpdate().contains(column.name())
                                || live.generatedColumns().contains(column.name())
                                || catalog.triggerSets(live.name(), "UPDATE", column.name())),
                readsOtherTarget);
    }

    /** SQL for the columns of a view that are the key of the table that is assigned to. Null if it lacks one. */
    private @Nullable List<RawSql> inViews(Assignment assignment, List<Column> key) {
        String schema = context.state().schema();
        List<RawSql> items = new ArrayList<>(List.of(write.sql().text(assignment.target())));
        QueryStructure typed = probes.structure(write.select(List.of(RawSql.of("1")), RawSql.EMPTY));
        for (TableRef view : typed.root().blocks().get(0).tables()) {
            if (catalog.view(view.table(schema)) != null) {
                items.addAll(probes.qualified(
                        view.alias(),
                        context
                                .describe(RawSql.format(
                                        "SELECT * FROM %s", typed.sql().text(view.node())))
                                .stream()
                                .map(column ->
                                        context.dialect().decode(column.names().get(4)))
                                .toList()));
            }
        }
        ReadSetAnalyzer analyzer = new ReadSetAnalyzer(
                readContext.planning(context, catalog),
                new ViewExpander(readContext.planning(context, catalog))
                        .unfold(probes.structure(write.select(items, RawSql.EMPTY))));
        ReadSetAnalyzer.Place target = analyzer.selected(0);
        Map<Column, RawSql> shown = new HashMap<>();
        for (int i = 1; target != null && i < items.size(); i++) {
            ReadSetAnalyzer.Place place = analyzer.selected(i);
            if (place != null && place.table().equals(target.table())) {
                shown.putIfAbsent(place.column(), items.get(i));
            }
        }
        return shown.keySet().containsAll(key) ? key.stream().map(shown::get).toList() : null;
    }
}
