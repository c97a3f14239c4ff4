package io.coldgate.execution.write;

import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives queries for the rows that an UPDATE or DELETE changes, and sees to it that the statement changes no others
 * unnoticed. Each query is raw, and null if there is none.
 */
final class AffectedRowQueries {
    private final ReadContext reading;
    private final StatementContext execution;

    private final WriteStatement outline;
    private final LockingProbes probes;
    private final PhantomCheck phantoms;
    private final Map<LockedTargetRows.Key, LockedTargetRows> listed = new HashMap<>();
    private final Map<TableRef, LockedTargetRows> deleted = new HashMap<>();

    /**
     * A table whose unique keys an UPDATE changes.
     *
     * @param key null if a view hides it
     * @param first the first assignment to the table
     * @param alone whether the statement names it, and joins it to nothing
     * @param padded whether an outer join may put NULL in the place of its row
     * @param rekeyed whether the statement may change {@code key}
     * @param entangled whether a value uses a column that the statement sets in another table, which the server may do first
     */
    record Updated(
            TableName name,
            LockedTargetRows.@Nullable Key key,
            List<String> deciding,
            WriteStatement.Assignment first,
            boolean alone,
            boolean padded,
            boolean rekeyed,
            boolean entangled) {}

    AffectedRowQueries(
            ReadContext reading,
            StatementContext execution,
            WriteStatement outline,
            LockingProbes probes,
            PhantomCheck phantoms) {

        this.reading = reading;
        this.execution = execution;

        this.outline = outline;
        this.probes = probes;
        this.phantoms = phantoms;
    }

    private static boolean hasSubquery(Statement values) {
        return values.has(values.all(), Set.of("SELECT", "TABLE"));
    }

    static boolean isPadded(TableRef table) {
        return table.block().hasOuterJoin() && (!table.block().joinsLeftToRight() || table.leftJoined());
    }

    /**
     * For the values that an UPDATE gives to a unique key.
     *
     * @param recheck takes rows that may get other values, and whose keys must therefore be checked afterwards
     */
    @Nullable
    String values(Updated table, List<String> expressions, Consumer<LockedTargetRows> recheck) {
        LockingProbes.Choice choice = probes.choice(table.deciding());
        if (choice == null) {
            return null;
        }
        LockedTargetRows.Key key = table.key();
        Statement values = new Statement(String.join(", ", expressions), execution.dialect());
        boolean ownColumns = table.alone() && !hasSubquery(values);
        if (!phantoms.arePossible() && !table.entangled()) {
            return probes.select(expressions, choice);
        }
        if (key == null || (table.rekeyed() && !ownColumns)) {
            return table.entangled() ? null : failAtOtherValues(table, expressions, values, choice);
        }
        LockedTargetRows rows = listed.get(key);
        if (rows == null) {
            boolean leaveOut = !table.padded() && phantoms.canBeLeftOut();

            rows = LockedTargetRows.list(execution, probes, choice, key);
            if (rows == null) {
                return phantoms.giveUp();
            }
            if (phantoms.arePossible() && leaveOut) {
                phantoms.leaveOut(rows.isOther());
            } else if (phantoms.arePossible()) {
                phantoms.failAt(rows.isOther(), table.first());
            }
            listed.put(key, rows);
        }
        if (!table.rekeyed() && !(ownColumns && phantoms.canBeLeftOut())) {
            if (!rows.canBeFound()) {
                return phantoms.giveUp();
            }
            recheck.accept(rows);
        }
        return probes.select(expressions, choice);
    }

    /** For rows that cannot be found again afterwards. The statement never passes over one: it fails. */
    private @Nullable String failAtOtherValues(
            Updated table, List<String> expressions, Statement values, LockingProbes.Choice choice) {
        // The check and the assignment each run a subquery, and get the same value only from one snapshot.
        boolean differs = values.has(values.all(), LockingProbes.NEVER_REPEAT)
                || (hasSubquery(values)
                        && (execution.maybeUncommitted()
                                || phantoms.readLocks().locksQueries()
                                || values.has(values.all(), Set.of("UPDATE", "SHARE"))));
        LockedTargetRows rows = differs
                ? null
                : LockedTargetRows.list(
                        execution, probes, choice, new LockedTargetRows.Key(table.name(), List.of(), expressions));
        if (rows == null) {
            return phantoms.giveUp();
        }
        phantoms.failAt(rows.isOther(), table.first());
        return probes.select(expressions, choice);
    }

    /** For the columns that a foreign key refers to, in one of the tables that the statement names. */
    @Nullable
    String parents(TableRef table, TableName name, List<String> columns) {
        LockingProbes.Choice choice = probes.choice(columns);
        LockedTargetRows.Key key = new LockedTargetRows.Key(name, columns, probes.qualified(table.alias(), columns));
        if (choice == null) {
            return null;
        }
        if (deleted.containsKey(table)) {
            return deleted.get(table).select(columns);
        }
        if (!phantoms.arePossible() || listed.containsKey(key)) {
            return probes.select(key.expressions(), choice);
        }
        boolean leaveOut = !isPadded(table) && phantoms.canBeLeftOut();
        if (!leaveOut && deletesExactly(table.block(), choice)) {
            return Optional.ofNullable(deleted.get(table))
                    .map(rows -> rows.select(columns))
                    .orElse(null);
        }
        WriteStatement.Assignment first = outline.assignments().stream()
                .filter(each -> each.target().qualifier() == null
                        ? columns.stream().anyMatch(each.target().name()::equalsIgnoreCase)
                        : table.alias().equalsIgnoreCase(each.target().qualifier()))
                .findFirst()
                .orElse(null);
        boolean inWhere = !leaveOut && first == null;
        // In a join, the server may test a row against the WHERE before an ON has ruled it out.
        LockedTargetRows rows = inWhere && table.block().tables().size() > 1
                ? null
                : LockedTargetRows.list(execution, probes, inWhere ? choice.unlimited() : choice, key);
        if (rows == null) {
            return phantoms.giveUp();
        }
        if (leaveOut) {
            phantoms.leaveOut(rows.isOther());
        } else if (first != null) {
            phantoms.failAt(rows.isOther(), first);
        } else {
            phantoms.failAt(rows.isOther(), choice.where());
        }
        listed.put(key, rows);
        return probes.select(key.expressions(), choice);
    }

    /**
     * Keeps a DELETE to the rows that it would delete now, in each of its tables. If they are {@linkplain #areDeleted
     * all gone} afterwards, it has done just what it would have done a moment sooner. Returns false if it cannot.
     */
    private boolean deletesExactly(QueryBlock block, LockingProbes.Choice choice) {
        if (outline.kind() != WriteStatement.Kind.DELETE
                || outline.ignore()
                || !outline.returning().isEmpty()
                || !choice.exact()) {
            return false;
        }
        Map<TableRef, LockedTargetRows> all = new HashMap<>();
        for (TableRef table : block.tables()) {
            TableName name = table.table(execution.state().schema());
            if (name == null || !isTarget(table)) {
                continue;
            }
            List<String> columns = reading.shard()
                    .server()
                    .call(db -> LiveTable.read(db, name))
                    .flatMap(LiveTable::usableKey)
                    .map(LiveTable.UniqueKey::columns)
                    .orElse(null);
            LockingProbes.Choice ofTable = columns == null ? null : probes.choice(columns);
            LockedTargetRows rows = columns == null || ofTable == null || !ofTable.exact()
                    ? null
                    : LockedTargetRows.list(
                            execution,
                            probes,
                            ofTable,
                            new LockedTargetRows.Key(name, columns, probes.qualified(table.alias(), columns)));
            if (rows == null || !rows.canBeFound()) {
                return false;
            }
            all.put(table, rows);
        }
        all.values().forEach(rows -> phantoms.leaveOut(rows.isOther()));
        deleted.putAll(all);
        return true;
    }

    /** Unlike {@link WriteStatement#deletesFrom}, it does not take the name of a target's schema for an alias. */
    private boolean isTarget(TableRef table) {
        Statement sql = outline.sql();
        return outline.targets().isEmpty()
                || outline.targets().stream()
                        .map(name -> sql.name(name.to() - (sql.is(name.to() - 1, "*") ? 3 : 1)))
                        .anyMatch(table.alias()::equalsIgnoreCase);
    }

    boolean needsCheck() {
        return !deleted.isEmpty();
    }

    /** After the statement: whether a phantom has kept it from no row that it was to delete. */
    boolean areDeleted() {
        return deleted.values().stream().allMatch(LockedTargetRows::areGone);
    }
}
