package io.coldgate.execution.write;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.write.Assignments;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Expression;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The values that an UPDATE may give to a table's unique keys. */
final class UpdateKeyValues {
    /** Builds queries over the rows that the UPDATE changes. */
    interface Probe {
        /**
         * A query, or null if there is none.
         *
         * @param expressions its select list
         * @param values those of the expressions that the statement assigns
         */
        @Nullable
        RawSql select(List<RawSql> expressions, List<Expression> values);
    }

    private final Statement sql;
    private final Assignments assignments;
    private final LockingProbes probes;
    private final AssignedValues values;
    private final UniqueKeys keys;

    UpdateKeyValues(WriteStatement write, LockingProbes probes, AssignedValues values, UniqueKeys keys) {
        this.sql = write.sql();
        this.assignments = new Assignments(write);
        this.probes = probes;
        this.values = values;
        this.keys = keys;
    }

    /**
     * Before the statement, once all of its rows are in MySQL.
     *
     * @param alias what the statement calls the table, or null if it goes through a view
     */
    List<KeyValues> updated(LiveTable table, @Nullable String alias, Map<Column, Assignment> assigned, Probe probe) {
        return keys.changedBy(table, assigned.keySet()).stream()
                .map(key ->
                        keys.withValues(table, key, rows(table, keys.columnsOf(table, key), alias, assigned, probe)))
                .toList();
    }

    /** A part that is the same in every row is evaluated once. The server is asked for the others, row by row. */
    private List<List<Constant>> rows(
            LiveTable table,
            List<Column> columns,
            @Nullable String alias,
            Map<Column, Assignment> assigned,
            Probe probe) {
        List<Constant> fixed = new ArrayList<>();
        Map<Column, RawSql> asked = new LinkedHashMap<>();
        List<Expression> askedValues = new ArrayList<>();
        for (Column column : columns) {
            Assignment assignment = assigned.get(column);
            Constant value = assignment != null
                    ? keys.assigned(table, column, assignment)
                    : table.stampedOnUpdate().contains(column.name()) ? values.now(column) : Constant.Special.OPAQUE;
            fixed.add(value);
            if (value != Constant.Special.OPAQUE) {
                continue;
            }
            if (assignment != null
                    && !probes.volatility().isVolatile(assignment.value())
                    && !assignments.seesEarlier(assignment)) {
                asked.put(column, sql.text(assignment.value()));
                askedValues.add(assignment.value());
            } else if (assignment == null && alias != null) {
                asked.put(
                        column,
                        RawSql.format(
                                "%s.%s",
                                sql.dialect().name(alias), sql.dialect().name(column.name())));
            }
        }
        List<Column> probed = List.copyOf(asked.keySet());
        List<List<Constant>> rows =
                probed.isEmpty() ? null : probes.values(probe.select(List.copyOf(asked.values()), askedValues), probed);
        if (rows == null) {
            return List.of(fixed);
        }
        return rows.stream()
                .map(row -> IntStream.range(0, columns.size())
                        .mapToObj(part -> {
                            int position = probed.indexOf(columns.get(part));
                            return position < 0
                                    ? fixed.get(part)
                                    : keys.asStored(table, columns.get(part), row.get(position), "UPDATE");
                        })
                        .toList())
                .toList();
    }

    /** After the statement: the keys that it has given these rows. */
    List<KeyValues> stored(LiveTable table, Set<Column> assigned, LockedTargetRows rows) {
        return keys.changedBy(table, assigned).stream()
                .map(key -> {
                    List<Column> columns = keys.columnsOf(table, key);
                    List<List<Constant>> found =
                            columns.isEmpty() ? null : probes.values(rows.select(key.columns()), columns);
                    return keys.withValues(
                            table,
                            key,
                            found != null
                                    ? found
                                    : List.of(Collections.nCopies(columns.size(), Constant.Special.OPAQUE)));
                })
                .toList();
    }
}
