package io.coldgate.execution.write;

import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.write.TargetRowQuery;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.plan.write.WriteVolatility;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Query.LockClause;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives queries for the rows that an UPDATE or DELETE changes, and sees to it that the statement changes no others
 * unnoticed. Each query is null if there is none.
 */
final class AffectedRowQueries {
    private final ReadContext readContext;
    private final StatementContext context;
    private final WriteStatement write;
    private final LockingProbes probes;
    private final PhantomCheck phantoms;
    private final Map<LockedTargetRows.TargetKey, LockedTargetRows> listed = new HashMap<>();
    private final Map<TableRef, LockedTargetRows> deleted = new HashMap<>();

    /**
     * A table whose unique keys an UPDATE changes.
     *
     * @param key what identifies its rows in the statement; null if a view hides that
     * @param deciding the columns of that key
     * @param first the first assignment to the table
     * @param alone whether the statement names it, and joins it to nothing
     * @param padded whether an outer join may put NULL in the place of its row
     * @param rekeyed whether the statement may change {@code key}
     * @param readsOtherTarget whether a value uses a column that the statement sets in another table, which the server may do first
     */
    record Updated(
            TableName name,
            LockedTargetRows.@Nullable TargetKey key,
            List<String> deciding,
            Assignment first,
            boolean alone,
            boolean padded,
            boolean rekeyed,
            boolean readsOtherTarget) {}

    AffectedRowQueries(
            ReadContext readContext,
            StatementContext context,
            WriteStatement write,
            LockingProbes probes,
            PhantomCheck phantoms) {
        this.readContext = readContext;
        this.context = context;
        this.write = write;
        this.probes = probes;
        this.phantoms = phantoms;
    }

    /**
     * For the values that an UPDATE gives to a unique key.
     *
     * @param expressions SQL for the parts of the key
     * @param values those of them that the statement assigns
     * @param recheck takes rows that may get other values, and whose keys must therefore be checked afterwards
     */
    @Nullable
    RawSql values(
            Updated table, List<RawSql> expressions, List<Expression> values, Consumer<LockedTargetRows> recheck) {
        TargetRowQuery choice = probes.choice(table.deciding());
        if (choice == null) {
            return null;
        }
        LockedTargetRows.TargetKey key = table.key();
        boolean ownColumns = table.alone() && values.stream().noneMatch(WriteStatement::hasQuery);
        if (!phantoms.arePossible() && !table.readsOtherTarget()) {
            return probes.select(expressions, choice);
        }
        if (key == null || (table.rekeyed() && !ownColumns)) {
            return table.readsOtherTarget() ? null : failAtOtherValues(table, expressions, values, choice);
        }
        LockedTargetRows rows = listed.get(key);
        if (rows == null) {
            boolean leaveOut = !table.padded() && phantoms.canBeLeftOut();

            rows = LockedTargetRows.list(context, probes, choice, key);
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

    /** For rows that cannot be found again afterwards: makes the statement fail at a value that the probe did not see. */
    private @Nullable RawSql failAtOtherValues(
            Updated table, List<RawSql> expressions, List<Expression> values, TargetRowQuery choice) {
        // The check and the assignment each run a subquery, and get the same value only from one snapshot.
        boolean differs = values.stream().anyMatch(WriteVolatility::hasUuid)
                || (values.stream().anyMatch(WriteStatement::hasQuery)
                        && (context.maybeUncommitted()
                                || phantoms.readLocks().locksQueries()
                                || values.stream().anyMatch(value -> value.has(LockClause.class))));
        LockedTargetRows rows = differs
                ? null
                : LockedTargetRows.list(
                        context, probes, choice, new LockedTargetRows.TargetKey(table.name(), List.of(), expressions));
        if (rows == null) {
            return phantoms.giveUp();
        }
        phantoms.failAt(rows.isOther(), table.first());
        return probes.select(expressions, choice);
    }

    /** For the columns that a foreign key refers to, in one of the tables that the statement names. */
    @Nullable
    RawSql parents(TableRef table, TableName name, List<String> columns) {
        TargetRowQuery choice = probes.choice(columns);
        LockedTargetRows.TargetKey key =
                new LockedTargetRows.TargetKey(name, columns, probes.qualified(table.alias(), columns));
        if (choice == null) {
            return null;
        }
        if (deleted.containsKey(table)) {
            return deleted.get(table).select(columns);
        }
        if (!phantoms.arePossible() || listed.containsKey(key)) {
            return probes.select(key.expressions(), choice);
        }
        boolean leaveOut = !table.mayBePadded() && phantoms.canBeLeftOut();
        if (!leaveOut && deletesExactly(table.block(), choice)) {
            return Optional.ofNullable(deleted.get(table))
                    .map(rows -> rows.select(columns))
                    .orElse(null);
        }
        Assignment first = write.assignments().stream()
                .filter(each -> each.target().table() == null
                        ? columns.stream().anyMatch(each.target().name()::equalsIgnoreCase)
                        : table.alias().equalsIgnoreCase(each.target().table()))
                .findFirst()
                .orElse(null);
        boolean inWhere = !leaveOut && first == null;
        // In a join, the server may test a row against the WHERE before an ON has ruled it out.
        LockedTargetRows rows = inWhere && table.block().tables().size() > 1
                ? null
                : LockedTargetRows.list(context, probes, inWhere ? choice.unlimited() : choice, key);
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
    private boolean deletesExactly(QueryBlock block, TargetRowQuery choice) {
        if (write.kind() != WriteStatement.Kind.DELETE
                || write.ignore()
                || !write.returning().isEmpty()
                || !choice.exact()) {
            return false;
        }
        Map<TableRef, LockedTargetRows> all = new HashMap<>();
        for (TableRef table : block.tables()) {
            TableName name = table.table(context.state().schema());
            if (name == null || !write.deletesFrom(table.alias())) {
                continue;
            }
            List<String> columns = readContext
                    .shard()
                    .server()
                    .call(db -> LiveTable.read(db, name))
                    .flatMap(LiveTable::usableKey)
                    .map(LiveTable.UniqueKey::columns)
                    .orElse(null);
            TargetRowQuery ofTable = columns == null ? null : probes.choice(columns);
            LockedTargetRows rows = columns == null || ofTable == null || !ofTable.exact()
                    ? null
                    : LockedTargetRows.list(
                            context,
                            probes,
                            ofTable,
                            new LockedTargetRows.TargetKey(name, columns, probes.qualified(table.alias(), columns)));
            if (rows == null || !rows.canBeFound()) {
                return false;
            }
            all.put(table, rows);
        }
        all.values().forEach(rows -> phantoms.leaveOut(rows.isOther()));
        deleted.putAll(all);
        return true;
    }

    boolean needsCheck() {
        return !deleted.isEmpty();
    }

    /** After the statement: whether every row that it was to delete is gone. A phantom can keep one from matching. */
    boolean areDeleted() {
        return deleted.values().stream().allMatch(LockedTargetRows::areGone);
    }
}
