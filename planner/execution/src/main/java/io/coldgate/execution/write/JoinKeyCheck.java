package io.coldgate.execution.write;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.stage.SqlAssertion;
import io.coldgate.plan.prune.JoinKeys;
import io.coldgate.plan.rewrite.LockingRewrite;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A write thaws only the archived rows that join to the keys of a hot table. This sees to it that the statement meets no
 * further key, or that it is noticed.
 */
final class JoinKeyCheck {
    /** How a further key is dealt with. */
    enum Protection {
        /** Locks keep it out. */
        LOCKS,
        /** The statement passes over the rows that have it. */
        CONDITION,
        /** The keys are read again after the statement. */
        SECOND_LOOK,
        /** The statement looks for it, and fails. For CREATE TABLE, which gives up its locks when it starts. */
        TRIPWIRE,
        /** It would go unnoticed, so the keys must not be used. */
        NONE
    }

    private final StatementContext execution;
    private final CatalogSnapshot knowledge;
    private final WriteStatement outline;
    private final PhantomCheck phantoms;
    private final QueryStructure typed;
    private final QueryStructure unfolded;
    private final Edits tripwires;
    private final Map<String, Boolean> covering = new HashMap<>();

    /**
     * For one of the statement's {@linkplain WriteStatement#readings readings}.
     *
     * @param unfolded the same, with its views unfolded
     */
    JoinKeyCheck(
            StatementContext execution,
            CatalogSnapshot knowledge,
            WriteStatement outline,
            PhantomCheck phantoms,
            QueryStructure typed,
            QueryStructure unfolded) {
        this.execution = execution;
        this.knowledge = knowledge;
        this.outline = outline;
        this.phantoms = phantoms;
        this.typed = typed;
        this.unfolded = unfolded;
        this.tripwires = new Edits(unfolded.sql());
    }

    Protection protection(TableRef archived, JoinKeys keys) {
        JoinKeys.Source source = keys.source();
        if (source == null) {
            return Protection.LOCKS;
        }
        if (outline.kind() == WriteStatement.Kind.CREATE) {
            // The statement cannot be sent with its views unfolded, since the account may have no grant on their
            // tables.
            boolean views = tablesIn(typed, typed.sql().all()).stream().anyMatch(name -> knowledge.view(name) != null);
            return source.complete() && !views && !execution.maybeUncommitted() ? Protection.TRIPWIRE : Protection.NONE;
        }
        if (!phantoms.arePossible()) {
            return Protection.LOCKS;
        }
        if (source.complete() && changedColumn(archived, source) != null && coversPresentRows(keys, source)) {
            return Protection.CONDITION;
        }
        return phantoms.canBeFoundIn(tablesIn(unfolded, source.node().span()))
                ? Protection.SECOND_LOOK
                : Protection.NONE;
    }

    /**
     * Whether the list of keys has the key of each row that they were read from. It is written for the archived column,
     * so a hot column of another type or collation may tell apart two values that it lists once.
     */
    private boolean coversPresentRows(JoinKeys keys, JoinKeys.Source source) {
        if (!(keys.filter() instanceof Filter.In)) {
            return keys.filter().equals(Filter.none());
        }
        return source.table() == null
                || source.column().type().family() == TypeFamily.INTEGER
                || covering.computeIfAbsent(
                        "SELECT 1 " + source.rows() + " AND " + keys.lack(source.key()) + " LIMIT 1",
                        query -> execution
                                .rows(LockingRewrite.everywhere(
                                        new QueryStructure(
                                                new Statement(query, execution.dialect()), knowledge.namesIgnoreCase()),
                                        false))
                                .isEmpty());
    }

    /** Returns whether the keys must be read again after the statement. */
    boolean protect(TableRef archived, JoinKeys keys) {
        Protection protection = protection(archived, keys);
        if (protection == Protection.CONDITION) {
            phantoms.leaveOut(keys.lack(requireNonNull(changedColumn(archived, requireNonNull(keys.source())))));
        } else if (protection == Protection.TRIPWIRE) {
            archived.block().restrict(tripwires, SqlAssertion.STALE.failIf(keys.stale()));
        } else if (protection == Protection.SECOND_LOOK && outline.kind() != WriteStatement.Kind.LOCKING_READ) {
            JoinKeys.Source source = requireNonNull(keys.source());
            phantoms.readLocks().keep("SELECT " + source.key() + " " + source.rows(), 1, List.of(0));
        }
        return protection == Protection.SECOND_LOOK;
    }

    /** Puts the tripwires into the statement. */
    void apply(Edits edits) {
        if (tripwires.touch(unfolded.sql().all())) {
            edits.replace(outline.query(), tripwires.render(unfolded.sql().all()));
        }
    }

    /** Raw SQL for the join's column among the outermost tables of an UPDATE or DELETE, if a condition on it will do. */
    private @Nullable String changedColumn(TableRef archived, JoinKeys.Source source) {
        TableRef hot = source.table();
        if (hot != null && isOutermost(hot)) {
            TableName name = hot.table(execution.state().schema());
            boolean usedOnce = tablesIn(unfolded, unfolded.sql().all()).stream()
                            .filter(other -> Objects.equals(other, name))
                            .count()
                    == 1;
            return (usedOnce && phantoms.choosesSteadily()) || phantoms.canBeLeftOut() ? source.key() : null;
        }
        Statement sql = unfolded.sql();
        return isOutermost(archived) && phantoms.canBeLeftOut()
                ? sql.dialect().name(archived.alias()) + "."
                        + sql.dialect().name(source.column().name())
                : null;
    }

    /** Whether the statement is certain to lock the table's rows exclusively. Sharing them first could deadlock. */
    boolean isChanged(TableRef table) {
        return isOutermost(table)
                && (table.block().tables().size() == 1
                        || outline.deletesFrom(table.alias())
                        || outline.assignments().stream()
                                .anyMatch(each -> table.alias()
                                        .equalsIgnoreCase(each.target().qualifier())));
    }

    /** Whether the UPDATE or DELETE itself names the table, and not a view or subquery that it has. */
    private boolean isOutermost(TableRef table) {
        if (outline.tables().isEmpty()) {
            return false;
        }
        QueryBlock outermost = unfolded.root().blocks().get(0);
        TableName name = table.table(execution.state().schema());
        return table.block().equals(outermost)
                && typed.root().blocks().get(0).tables().stream()
                        .anyMatch(own -> own.alias().equals(table.alias())
                                && Objects.equals(own.table(execution.state().schema()), name));
    }

    private List<TableName> tablesIn(QueryStructure structure, Span span) {
        return structure
                .tables()
                .filter(table -> span.contains(table.span().from()))
                .flatMap(
                        table -> Stream.ofNullable(table.table(execution.state().schema())))
                .toList();
    }
}
