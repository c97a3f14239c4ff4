package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.dependents.Triggers;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.SqlAssertion;
import io.coldgate.plan.write.TargetSelection;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.plan.write.WriteVolatility;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Dml.Assignment;
import io.coldgate.sql.tree.Dml.Searched;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a write right where InnoDB takes no gap locks.
 *
 * <p>Coldgate reads hot rows to decide which archived rows a write needs. Below REPEATABLE READ, another transaction can
 * then make a further hot row match, a phantom, whose archived children or partners nobody has thawed. There are two
 * remedies:
 *
 * <ul>
 *   <li>An UPDATE or DELETE gets a condition on a key, which leaves phantoms out of the rows that it changes. That is the outcome
 *       that it would have had if it had run a moment sooner.
 *   <li>Other phantoms are looked for after the statement, which is undone if one needed an archived row. {@link ReadLocks}
 *       sees to it that a phantom which the statement saw is still there.
 * </ul>
 */
final class PhantomCheck {
    private final ReadContext readContext;
    private final CatalogSnapshot catalog;
    private final StatementTransaction transaction;
    private final WriteStatement write;
    private final Statement sql;
    private final ReadLocks readLocks;
    private final Set<TableName> changed = new HashSet<>();
    private final List<RawSql> exclusions = new ArrayList<>();
    private final List<RawSql> conditions = new ArrayList<>();
    private final Map<Assignment, RawSql> checks = new HashMap<>();
    private final Map<TableName, Boolean> views = new HashMap<>();
    private @Nullable TargetSelection selection;
    private List<TableName> chosenFrom = List.of();
    private @Nullable Boolean steady;
    private boolean gaveUp;
    private boolean canFail;

    PhantomCheck(
            ReadContext readContext,
            StatementContext context,
            CatalogSnapshot catalog,
            StatementTransaction transaction,
            WriteStatement write) {
        this.readContext = readContext;
        this.catalog = catalog;
        this.transaction = transaction;
        this.write = write;
        this.sql = write.sql();
        this.readLocks = new ReadLocks(context, write);
    }

    /** Whether a row can come to match a locking read that has already run. The transaction must be open. */
    boolean arePossible() {
        return !transaction.locksGaps();
    }

    /**
     * Whether a phantom can only bring itself into the rows that the statement changes, or take other rows out. Under a
     * subquery such as {@code id = (SELECT MAX(id) ...)} it can take another row's place, and leaving it out would then
     * change neither row.
     */
    boolean canBeLeftOut() {
        return !requireNonNull(selection).subqueryPicksAmongRows() && choosesSteadily();
    }

    /** @param query the query that an UPDATE or DELETE implies, with the views of archived tables expanded */
    void choosesBy(QueryStructure query, @Nullable String schema) {
        selection = new TargetSelection(query);
        chosenFrom = selection.tables(schema);
    }

    /**
     * Whether a probe sees everything that decides which rows match. It cannot see into a view of hot tables, repeat a
     * volatile function in a view, or follow a variable that the statement changes as it goes.
     */
    boolean choosesSteadily() {
        if (steady == null) {
            TargetSelection rows = requireNonNull(selection);
            steady = !rows.hasVolatileTables(catalog::isStoredFunction)
                    && !(rows.readsVariables() && maySetVariables())
                    && (chosenFrom.size() == 1 || chosenFrom.stream().noneMatch(this::isHotView));
        }
        return steady;
    }

    private boolean maySetVariables() {
        return new WriteVolatility(write, catalog::isStoredFunction).callsMaySetVariables() || haveTriggers(changed);
    }

    boolean haveTriggers(Set<TableName> tables) {
        return readContext
                .shard()
                .server()
                .call(db -> tables.stream()
                        .anyMatch(table -> Stream.of("INSERT", "UPDATE", "DELETE")
                                .anyMatch(
                                        event -> !Triggers.all(db, table, event).isEmpty())));
    }

    boolean hasView(List<TableName> tables) {
        return tables.stream().anyMatch(table -> catalog.view(table) != null || isHotView(table));
    }

    private boolean isHotView(TableName table) {
        return catalog.archived(table) == null
                && catalog.view(table) == null
                && views.computeIfAbsent(
                        table,
                        unused -> !readContext
                                .shard()
                                .server()
                                .call(db -> db.list(
                                        "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND TABLE_TYPE = 'VIEW'",
                                        row -> true,
                                        table.schema(),
                                        table.name()))
                                .isEmpty());
    }

    /** Notes that phantoms make a probe unreliable, and asks for gap locks on a retry. Returns null, for "no query". */
    @Nullable
    RawSql giveUp() {
        gaveUp = arePossible();
        transaction.preferGapLocks();
        return null;
    }

    /** The error for values that are not known: one that blames the isolation level if a probe {@linkplain #giveUp gave up}. */
    SqlError refusal(TableName archived, SqlError otherwise) {
        return gaveUp ? Refusal.ISOLATION.of(archived) : otherwise;
    }

    /** Makes the UPDATE or DELETE pass over the rows for which this condition is true. */
    void leaveOut(RawSql phantom) {
        exclusions.add(phantom);
        conditions.add(unless(phantom, RawSql.of("FALSE")));
    }

    /**
     * Makes the UPDATE or DELETE fail at a phantom.
     *
     * @param matches SQL that is true for each row that the statement chooses
     */
    void failAt(RawSql phantom, RawSql matches) {
        canFail = true;
        exclusions.add(phantom);
        conditions.add(unless(
                phantom, RawSql.format("NOT %s", SqlAssertion.STALE.failIf(RawSql.format("(%s) IS TRUE", matches)))));
    }

    /**
     * Makes the UPDATE fail at a phantom. The check goes before an assignment, where the server makes it only for a row
     * that the joins, the WHERE and the LIMIT have all chosen.
     */
    void failAt(RawSql phantom, Assignment assignment) {
        canFail = true;
        exclusions.add(phantom);
        checks.merge(assignment, RawSql.format("(%s)", phantom), (one, other) -> RawSql.format("%s OR %s", one, other));
    }

    boolean canFail() {
        return canFail;
    }

    /** Inside IF, the optimizer does not take a list of values for a way to read the table. */
    private static RawSql unless(RawSql phantom, RawSql result) {
        return RawSql.format("IF(%s, %s, TRUE)", phantom, result);
    }

    /** What a query over the statement's tables adds to its WHERE, to pass over the same rows. */
    RawSql andNoPhantom() {
        return exclusions.stream()
                .map(phantom -> RawSql.format(" AND %s", unless(phantom, RawSql.of("FALSE"))))
                .collect(RawSql.joining());
    }

    /** Says that the statement may change or delete rows of this table. */
    void mayChange(TableName table) {
        changed.add(table);
    }

    /** Whether the statement leaves these tables as it found them, so that a look afterwards finds what it saw. */
    boolean canBeFoundIn(List<TableName> tables) {
        if (changed.stream().anyMatch(table -> catalog.view(table) != null)) {
            return false;
        }
        // No foreign key points at an archived table, so a change to one sets off no cascade.
        boolean cascades = changed.stream().anyMatch(table -> catalog.archived(table) == null);
        if (cascades && Stream.concat(tables.stream(), changed.stream()).anyMatch(this::isHotView)) {
            return false;
        }
        Set<TableName> seen = new HashSet<>();
        for (Deque<TableName> pending = new ArrayDeque<>(tables); !pending.isEmpty(); ) {
            TableName table = pending.pop();
            if (changed.stream().map(TableName::lowerCase).anyMatch(table.lowerCase()::equals)) {
                return false;
            }
            if (cascades && seen.add(table)) {
                pending.addAll(cascadingParents(table));
            }
        }
        return true;
    }

    private List<TableName> cascadingParents(TableName child) {
        boolean deletes = write.kind() == WriteStatement.Kind.DELETE || write.kind() == WriteStatement.Kind.REPLACE;
        return readContext
                .shard()
                .server()
                .call(db -> db.list(
                        "SELECT UNIQUE_CONSTRAINT_SCHEMA, REFERENCED_TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS"
                                + " WHERE CONSTRAINT_SCHEMA = ? AND TABLE_NAME = ? AND (UPDATE_RULE IN ('CASCADE', 'SET NULL')"
                                + " OR (? AND DELETE_RULE IN ('CASCADE', 'SET NULL')))",
                        row -> new TableName(row.getString(1), row.getString(2)),
                        child.schema(),
                        child.name(),
                        deletes));
    }

    ReadLocks readLocks() {
        return readLocks;
    }

    /**
     * Adds to the statement the conditions, checks and locks that have been asked for.
     *
     * @param archived the table to name in a refusal
     */
    void apply(Edits edits, LockingProbes probes, Supplier<TableName> archived) {
        RawSql locking = readLocks.apply(edits, probes, archived);
        checks.forEach((assignment, phantom) -> {
            RawSql target = sql.text(assignment.target());
            edits.prepend(
                    assignment,
                    RawSql.format("%s = IF(%s, %s, NULL),", target, SqlAssertion.STALE.failIf(phantom), target));
        });
        // The locks come first, so that the server takes them whether or not a row matches.
        RawSql before = locking == null ? RawSql.EMPTY : locking.concat(" AND ");
        RawSql after = conditions.stream()
                .map(condition -> RawSql.format(" AND %s", condition))
                .collect(RawSql.joining());
        if (before.isEmpty() && after.isEmpty()) {
            return;
        }
        Searched statement = requireNonNull(write.searched());
        Expression where = statement.where();
        if (where == null) {
            List<Assignment> assignments = write.assignments();
            Node last = assignments.isEmpty() ? statement.tables() : assignments.get(assignments.size() - 1);
            edits.append(last, RawSql.format("WHERE %sTRUE%s", before, after));
        } else {
            edits.prepend(where, before.concat("("));
            edits.append(where, RawSql.format(")%s", after));
        }
    }
}
