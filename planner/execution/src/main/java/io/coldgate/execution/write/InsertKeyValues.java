package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.write.Assignments;
import io.coldgate.plan.write.SelfUpsert;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Node;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The values that an INSERT or REPLACE may give to a table's unique keys. */
final class InsertKeyValues {
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final WriteStatement write;
    private final Assignments assignments;
    private final LockingProbes probes;
    private final AssignedValues values;
    private final UniqueKeys keys;

    InsertKeyValues(
            StatementContext context,
            CatalogSnapshot catalog,
            WriteStatement write,
            LockingProbes probes,
            AssignedValues values,
            UniqueKeys keys) {
        this.context = context;
        this.catalog = catalog;
        this.write = write;
        this.assignments = new Assignments(write);
        this.probes = probes;
        this.values = values;
        this.keys = keys;
    }

    /** For the new rows. */
    List<KeyValues> inserted(LiveTable table) {
        requireFreshIds(table);
        return table.uniqueKeys().stream()
                .map(key -> keys.withValues(table, key, inserted(table, keys.columnsOf(table, key))))
                .toList();
    }

    /** Where AUTO_INCREMENT has fallen back into archived ids, only rows that bring their own id may be inserted. */
    private void requireFreshIds(LiveTable table) {
        ArchiveHandle archive = catalog.archived(table.name());
        String id = table.autoIncrementColumn();
        if (archive == null || id == null) {
            return;
        }
        try {
            archive.requireFreshIds();
        } catch (SqlError e) {
            List<List<Constant>> ids =
                    inserted(table, List.of(keys.column(table, id).orElseThrow()));
            if (ids.isEmpty() || ids.stream().anyMatch(row -> row.get(0) instanceof Constant.Special)) {
                throw e;
            }
        }
    }

    /** Each new row's values in these columns. None if AUTO_INCREMENT makes every row differ from the archived ones. */
    private List<List<Constant>> inserted(LiveTable table, List<Column> columns) {
        List<String> named = write.insertedColumns(table);
        named.stream().filter(name -> table.column(name).isEmpty()).findFirst().ifPresent(name -> {
            throw Refusal.SYNTAX.of(name);
        });
        List<Column> given =
                columns.stream().filter(column -> position(named, column) >= 0).toList();
        if (columns.stream().anyMatch(column -> !given.contains(column) && keys.isCounted(table, column))) {
            return List.of();
        }
        Node query = write.query();
        List<List<Constant>> selected = query == null ? List.of() : selected(table, query, named, given);
        List<List<Expression>> rows = write.rows();
        List<List<Constant>> byColumn = new ArrayList<>();
        for (Column column : columns) {
            int position = position(named, column);
            int among = given.indexOf(column);
            List<@Nullable Expression> expressions = new ArrayList<>(Collections.nCopies(selected.size(), null));
            rows.forEach(row -> expressions.add(position >= 0 && position < row.size() ? row.get(position) : null));
            List<Constant> written = among >= 0 && !selected.isEmpty()
                    ? selected.stream().map(row -> row.get(among)).toList()
                    : values.of(table, column, expressions, true);
            byColumn.add(written.stream()
                    .map(value -> keys.asStored(table, column, value, "INSERT"))
                    .toList());
        }
        return IntStream.range(0, selected.size() + rows.size())
                .mapToObj(
                        row -> byColumn.stream().map(column -> column.get(row)).toList())
                .toList();
    }

    /** The column's place among the names, or -1. */
    private static int position(List<String> names, Column column) {
        for (int i = 0; i < names.size(); i++) {
            if (names.get(i).equalsIgnoreCase(column.name())) {
                return i;
            }
        }
        return -1;
    }

    /**
     * What the statement's query gives some columns.
     *
     * @param named all the columns that the query fills
     */
    private List<List<Constant>> selected(LiveTable table, Node query, List<String> named, List<Column> columns) {
        if (FunctionRegistry.calls(query, Volatility.CLOCK)) {
            context.stopClock();
        }
        List<Integer> positions =
                columns.stream().map(column -> position(named, column)).toList();
        List<List<Constant>> rows = columns.isEmpty()
                ? null
                : probes.selectedValues(table, selectsSameKeysAgain(table, query), named.size(), columns, positions);
        return rows != null ? rows : List.of(Collections.nCopies(columns.size(), Constant.Special.OPAQUE));
    }

    private boolean selectsSameKeysAgain(LiveTable table, Node query) {
        Set<String> changed = keys.changedImplicitly(table);
        changed.addAll(table.generatedColumns());
        assignments.changing().forEach(each -> changed.add(each.target().name()));
        return SelfUpsert.selectsSameKeysAgain(
                write,
                probes.structure(write.sql().text(query)),
                table,
                context.state().schema(),
                changed);
    }

    /** For the rows that ON DUPLICATE KEY UPDATE changes. A part that it leaves alone may be anything. */
    List<KeyValues> upserted(LiveTable table) {
        if (write.assignments().isEmpty()) {
            return List.of();
        }
        Map<Column, Assignment> assigned = new HashMap<>();
        for (Assignment each : assignments.changing()) {
            keys.column(table, each.target().name()).ifPresent(column -> assigned.put(column, each));
        }
        List<KeyValues> changed = new ArrayList<>();
        for (LiveTable.UniqueKey key : keys.changedBy(table, assigned.keySet())) {
            List<Column> columns = keys.columnsOf(table, key);
            List<Column> copied = copied(table, columns, assigned);
            // With one unique key, the row that was met has the inserted key already.
            boolean same = table.uniqueKeys().size() == 1
                    && !copied.isEmpty()
                    && columns.stream().allMatch(column -> copied.contains(column) || !assigned.containsKey(column));
            if (!same && !(key.whole() && copied.equals(columns))) {
                changed.add(keys.withValues(table, key, upserted(table, columns, copied, assigned)));
            }
        }
        return changed;
    }

    /**
     * The parts of a key that take the inserted row's value. If only one part is assigned, it may also keep its old
     * value, since the key then stays as it was.
     */
    private List<Column> copied(LiveTable table, List<Column> columns, Map<Column, Assignment> assigned) {
        boolean alone = columns.stream().filter(assigned::containsKey).count() == 1;
        return columns.stream()
                .filter(column -> {
                    Assignment each = assigned.get(column);
                    return each != null
                            && (alone ? assignments.keepsOrCopies(each, table) : assignments.copies(each, table));
                })
                .toList();
    }

    private List<List<Constant>> upserted(
            LiveTable table, List<Column> columns, List<Column> copied, Map<Column, Assignment> assigned) {
        List<Constant> fixed = columns.stream()
                .map(column -> assigned.containsKey(column) && !copied.contains(column)
                        ? keys.assigned(table, column, requireNonNull(assigned.get(column)))
                        : Constant.Special.OPAQUE)
                .toList();
        return inserted(table, copied).stream()
                .map(row -> IntStream.range(0, columns.size())
                        .mapToObj(part -> copied.contains(columns.get(part))
                                ? row.get(copied.indexOf(columns.get(part)))
                                : fixed.get(part))
                        .toList())
                .toList();
    }
}
