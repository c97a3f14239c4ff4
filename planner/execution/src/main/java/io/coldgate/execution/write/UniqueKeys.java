package io.coldgate.execution.write;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.session.SessionState;
import io.coldgate.plan.write.AssignmentCast;
import io.coldgate.plan.write.Assignments;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.tree.Dml.Assignment;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A table's unique keys as one write meets them: which of them it changes, and what their columns really store. */
final class UniqueKeys {
    private final Shard shard;
    private final SessionState state;
    private final CatalogSnapshot catalog;
    private final AssignedValues values;
    private final boolean forcedId;
    /** Whether the server stores the nearest value in place of one that does not fit. */
    private final boolean lenient;

    /** @param forcedId whether {@code SET insert_id} has chosen the next AUTO_INCREMENT value */
    UniqueKeys(
            Shard shard,
            SessionState state,
            CatalogSnapshot catalog,
            WriteStatement write,
            AssignedValues values,
            boolean forcedId) {
        this.shard = shard;
        this.state = state;
        this.catalog = catalog;
        this.values = values;
        this.forcedId = forcedId;
        this.lenient = write.ignore()
                || Collections.disjoint(state.sqlMode(), Set.of("STRICT_TRANS_TABLES", "STRICT_ALL_TABLES"));
    }

    /** Whether the server's counter gives the column a value that no archived row has. */
    boolean isCounted(LiveTable table, Column column) {
        return column.name().equals(table.autoIncrementColumn())
                && !forcedId
                && !catalog.triggerSets(table.name(), "INSERT", column.name());
    }

    /**
     * What the column holds after the value is written to it. One that is certain to be new counts as NULL, which
     * repeats no key.
     *
     * @param event INSERT or UPDATE
     */
    Constant asStored(LiveTable table, Column column, Constant value, String event) {
        if (table.generatedColumns().contains(column.name())
                || catalog.triggerSets(table.name(), event, column.name())) {
            return Constant.Special.OPAQUE;
        }
        if (event.equals("INSERT") && column.name().equals(table.autoIncrementColumn())) {
            boolean zero = !state.sqlMode().contains("NO_AUTO_VALUE_ON_ZERO")
                    && AssignmentCast.of(column, value).equals(List.of(new Constant.Exact(BigDecimal.ZERO)));
            return value != Constant.Special.NULL && !zero
                    ? value
                    : isCounted(table, column) ? Constant.Special.NULL : Constant.Special.OPAQUE;
        }
        boolean replaced = value == Constant.Special.NULL
                && !column.nullable()
                && (lenient || column.type().family() == TypeFamily.TIMESTAMP);
        return replaced ? AssignmentCast.implicitDefault(column) : value;
    }

    /** What an assignment stores in every row; OPAQUE if that depends on the row. */
    Constant assigned(LiveTable table, Column column, Assignment assignment) {
        // Evaluated apart from its INSERT, VALUES() would give NULL.
        if (assignment.value().anyMatch(Assignments::readsInsertedValue)) {
            return Constant.Special.OPAQUE;
        }
        Constant value = values.of(table, column, Collections.singletonList(assignment.value()), false)
                .get(0);
        return asStored(table, column, value, "UPDATE");
    }

    /** The columns that can change in any row that is updated, by ON UPDATE CURRENT_TIMESTAMP or a trigger. */
    Set<String> changedImplicitly(LiveTable table) {
        Set<String> changed = new HashSet<>(table.stampedOnUpdate());
        table.columns().stream()
                .map(Column::name)
                .filter(name -> catalog.triggerSets(table.name(), "UPDATE", name))
                .forEach(changed::add);
        return changed;
    }

    /** The keys that an update of these columns can change. */
    List<LiveTable.UniqueKey> changedBy(LiveTable table, Set<Column> assigned) {
        Set<String> changed = changedImplicitly(table);
        assigned.forEach(column -> changed.add(column.name()));
        return table.uniqueKeys().stream()
                .filter(key -> !Collections.disjoint(key.columns(), changed)
                        || changed.stream().anyMatch(column -> mayBeComputedFrom(table, key, column)))
                .toList();
    }

    private static boolean mayBeComputedFrom(LiveTable table, LiveTable.UniqueKey key, String column) {
        return key.columns().isEmpty()
                || key.columns().stream()
                        .filter(table.generatedColumns()::contains)
                        .map(table.virtualColumns()::get)
                        .anyMatch(expression -> expression == null
                                || expression.contains(Sql.name(column))
                                || table.generatedColumns().stream()
                                        .map(Sql::name)
                                        .anyMatch(expression::contains));
    }

    /** The column, with the id that the archive knows it by. */
    Optional<Column> column(LiveTable table, String name) {
        ArchiveHandle archive = catalog.archived(table.name());
        return archive == null
                ? table.column(name)
                : Optional.ofNullable(archive.layout().column(name));
    }

    List<Column> columnsOf(LiveTable table, LiveTable.UniqueKey key) {
        return key.columns().stream()
                .map(name -> column(table, name).orElseThrow(() -> Refusal.KEY.of(key.name(), table.name())))
                .toList();
    }

    KeyValues withValues(LiveTable table, LiveTable.UniqueKey key, List<List<Constant>> rows) {
        return new KeyValues(
                key.name(), new KeyMatcher(shard, state, columnsOf(table, key), key.prefixes(), rows, lenient));
    }
}
