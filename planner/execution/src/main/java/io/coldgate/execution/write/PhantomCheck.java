package io.coldgate.execution.write;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.dependents.Triggers;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.SqlAssertion;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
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
    private static final Set<String> PICKS_AMONG_ROWS = Keywords.of("LIMIT FETCH OVER");

    private final ReadContext reading;
    private final CatalogSnapshot knowledge;
    private final StatementTransaction enclosure;
    private final WriteStatement outline;
    private final Statement sql;
    private final ReadLocks readLocks;
    private final Set<TableName> changed = new HashSet<>();
    private final List<String> exclusions = new ArrayList<>();
    private final List<String> conditions = new ArrayList<>();
    private final Map<WriteStatement.Assignment, String> checks = new HashMap<>();
    private final Map<TableName, Boolean> views = new HashMap<>();
    private @Nullable QueryStructure unfolded;
    private List<TableName> chosenFrom = List.of();
    private @Nullable Boolean steady;
    private boolean gaveUp;
    private boolean canFail;

    PhantomCheck(
            ReadContext reading,
            StatementContext execution,
            CatalogSnapshot knowledge,
            StatementTransaction enclosure,
            WriteStatement outline) {
        this.reading = reading;
        this.knowledge = knowledge;
        this.enclosure = enclosure;
        this.outline = outline;
        this.sql = outline.sql();
        this.readLocks = new ReadLocks(execution, outline);
    }

    /** Whether a row can come to match a locking read that has already run. The transaction must be open. */
    boolean arePossible() {
        return !enclosure.locksGaps();
    }

    /**
     * Whether a phantom can only bring itself into the rows that the statement changes, or take other rows out. Under a
     * subquery such as {@code id = (SELECT MAX(id) ...)} it can take another row's place, and leaving it out would then
     * change neither row.
     */
    boolean canBeLeftOut() {
        QueryStructure structure = Objects.requireNonNull(unfolded);
        Statement whole = structure.sql();
        return choosing(structure)
                        .noneMatch(i -> whole.enclosing(i) >= 0
                                && (whole.get(i).in(PICKS_AMONG_ROWS)
                                        || (whole.isCall(i) && whole.get(i).in(Keywords.AGGREGATES))))
                && choosesSteadily();
    }

    /** @param structure the tables and conditions of the UPDATE or DELETE, with the views of archived tables unfolded */
    void choosesBy(QueryStructure structure, @Nullable String schema) {
        Span values = structure.root().blocks().get(0).clause(QueryBlock.Clause.SELECT);
        unfolded = structure;
        chosenFrom = structure
                .tables()
                .filter(table -> !values.contains(table.span().from()))
                .flatMap(table -> Stream.ofNullable(table.table(schema)))
                .toList();
    }

    private static IntStream choosing(QueryStructure structure) {
        Span values = structure.root().blocks().get(0).clause(QueryBlock.Clause.SELECT);
        return structure.sql().all().indexes().filter(i -> !values.contains(i));
    }

    /**
     * Whether nothing that a probe cannot allow for has a say in which rows match: the text of a view of hot tables,
     * a function in a view, or a variable that the statement may change as it goes.
     */
    boolean choosesSteadily() {
        if (steady == null) {
            QueryStructure structure = Objects.requireNonNull(unfolded);
            Statement whole = structure.sql();
            Span from = structure.root().blocks().get(0).clause(QueryBlock.Clause.FROM);
            boolean random = from.indexes()
                    .anyMatch(i -> whole.isCall(i)
                            && (whole.get(i).in(Keywords.VOLATILE) || knowledge.isStoredFunction(whole.name(i))));
            boolean variable = choosing(structure)
                    .anyMatch(i -> whole.get(i).kind() == Token.Kind.VARIABLE || whole.is(i, "LAST_INSERT_ID"));
            steady = !random
                    && !(variable && maySetVariables())
                    && (chosenFrom.size() == 1 || chosenFrom.stream().noneMatch(this::isHotView));
        }
        return steady;
    }

    private boolean maySetVariables() {
        return sql.all()
                        .indexes()
                        .anyMatch(i -> sql.isCall(i)
                                && (knowledge.isStoredFunction(sql.name(i))
                                        || (sql.is(i, "LAST_INSERT_ID") && !sql.is(i + 2, ")"))))
                || haveTriggers(changed);
    }

    boolean haveTriggers(Set<TableName> tables) {
        return reading.shard()
                .server()
                .call(db -> tables.stream()
                        .anyMatch(table -> Stream.of("INSERT", "UPDATE", "DELETE")
                                .anyMatch(
                                        event -> !Triggers.all(db, table, event).isEmpty())));
    }

    private boolean isHotView(TableName table) {
        return knowledge.archived(table) == null
                && knowledge.view(table) == null
                && views.computeIfAbsent(
                        table,
                        unused -> !reading.shard()
                                .server()
                                .call(db -> db.list(
                                        "SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND TABLE_TYPE = 'VIEW'",
                                        row -> true,
                                        table.schema(),
                                        table.name()))
                                .isEmpty());
    }

    /** Stands for a query that could not be relied on. */
    @Nullable
    String giveUp() {
        gaveUp = arePossible();
        enclosure.preferGapLocks();
        return null;
    }

    /** The refusal for values that are not known, unless the isolation level is why. */
    SqlError refusal(TableName archived, SqlError otherwise) {
        return gaveUp ? Refusal.ISOLATION.of(archived) : otherwise;
    }

    /** Makes the UPDATE or DELETE pass over the rows for which this condition, raw, is true. */
    void leaveOut(String phantom) {
        exclusions.add(phantom);
        conditions.add(unless(phantom, "FALSE"));
    }

    /**
     * Makes the UPDATE or DELETE fail at a phantom.
     *
     * @param matches raw SQL that is true for each row that the statement chooses
     */
    void failAt(String phantom, String matches) {
        canFail = true;
        exclusions.add(phantom);
        conditions.add(unless(phantom, "NOT " + SqlAssertion.STALE.failIf("(" + matches + ") IS TRUE")));
    }

    /**
     * Makes the UPDATE fail at a phantom. The check goes before an assignment, where the server makes it only for a row
     * that the joins, the WHERE and the LIMIT have all chosen.
     */
    void failAt(String phantom, WriteStatement.Assignment assignment) {
        canFail = true;
        exclusions.add(phantom);
        checks.merge(assignment, "(" + phantom + ")", (one, other) -> one + " OR " + other);
    }

    boolean canFail() {
        return canFail;
    }

    /** Inside IF, the optimizer does not take a list of values for a way to read the table. */
    private static String unless(String phantom, String result) {
        return "IF(" + phantom + ", " + result + ", TRUE)";
    }

    /** What a query over the statement's tables adds to its WHERE, to pass over the same rows. */
    String andNoPhantom() {
        return exclusions.stream()
                .map(phantom -> " AND " + unless(phantom, "FALSE"))
                .collect(joining());
    }

    /** Says that the statement may change or delete rows of this table. */
    void mayChange(TableName table) {
        changed.add(table);
    }

    /** Whether the statement leaves these tables as it found them, so that a look afterwards finds what it saw. */
    boolean canBeFoundIn(List<TableName> tables) {
        if (changed.stream().anyMatch(table -> knowledge.view(table) != null)) {
            return false;
        }
        // No foreign key points at an archived table, so a change to one sets off no cascade.
        boolean cascades = changed.stream().anyMatch(table -> knowledge.archived(table) == null);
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
        boolean deletes = outline.kind() == WriteStatement.Kind.DELETE || outline.kind() == WriteStatement.Kind.REPLACE;
        return reading.shard()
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
     * Changes the statement as has been asked.
     *
     * @param archived the table to name in a refusal
     */
    void apply(Edits edits, LockingProbes probes, Supplier<TableName> archived) {
        String locking = readLocks.apply(edits, probes, archived);
        checks.forEach((assignment, phantom) -> {
            Span target = assignment.target().span();
            edits.append(
                    target.from() - 1,
                    sql.text(target) + " = IF(" + SqlAssertion.STALE.failIf(phantom) + ", " + sql.text(target)
                            + ", NULL),");
        });
        // The locks come first, so that the server takes them whether or not a row matches.
        String before = locking == null ? "" : locking + " AND ";
        String after = conditions.stream().map(condition -> " AND " + condition).collect(joining());
        if (before.isEmpty() && after.isEmpty()) {
            return;
        }
        Span where = outline.where();
        if (where.isEmpty()) {
            edits.append(outline.selection().from() - 1, "WHERE " + before + "TRUE" + after);
        } else {
            edits.append(where.from() - 1, before + "(");
            edits.append(where.to() - 1, ")" + after);
        }
    }
}
