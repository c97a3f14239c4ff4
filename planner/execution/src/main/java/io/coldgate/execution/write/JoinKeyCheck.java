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
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Node;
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
        RECHECK,
        /** The statement looks for it, and fails. For CREATE TABLE, which gives up its locks when it starts. */
        ASSERTION,
        /** It would go unnoticed, so the keys must not be used. */
        NONE
    }

    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final WriteStatement write;
    private final PhantomCheck phantoms;
    private final QueryStructure typed;
    private final QueryStructure expanded;
    private final Edits assertions;
    private final Map<RawSql, Boolean> covering = new HashMap<>();

    /**
     * For one of the statement's {@linkplain WriteStatement#impliedQueries implied queries}.
     *
     * @param expanded the same, with its views expanded
     */
    JoinKeyCheck(
            StatementContext context,
            CatalogSnapshot catalog,
            WriteStatement write,
            PhantomCheck phantoms,
            QueryStructure typed,
            QueryStructure expanded) {
        this.context = context;
        this.catalog = catalog;
        this.write = write;
        this.phantoms = phantoms;
        this.typed = typed;
        this.expanded = expanded;
        this.assertions = new Edits(expanded.sql());
    }

    Protection protection(TableRef archived, JoinKeys keys) {
        JoinKeys.Source source = keys.source();
        if (source == null) {
            return Protection.LOCKS;
        }
        if (write.kind() == WriteStatement.Kind.CREATE) {
            // The statement cannot be sent with its views expanded: the account may have no grant on their tables.
            boolean views = tablesIn(typed, typed.sql().root()).stream().anyMatch(name -> catalog.view(name) != null);
            return source.complete() && !views && !context.maybeUncommitted() ? Protection.ASSERTION : Protection.NONE;
        }
        if (!phantoms.arePossible()) {
            return Protection.LOCKS;
        }
        if (source.complete() && changedColumn(archived, source) != null && coversPresentRows(keys, source)) {
            return Protection.CONDITION;
        }
        return phantoms.canBeFoundIn(tablesIn(expanded, source.node())) ? Protection.RECHECK : Protection.NONE;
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
                        RawSql.format("SELECT 1 %s AND %s LIMIT 1", source.rows(), keys.lack(source.key())),
                        query -> context.rows(LockingRewrite.everywhere(
                                        new QueryStructure(
                                                new Statement(query, context.dialect()), catalog.namesIgnoreCase()),
                                        false))
                                .isEmpty());
    }

    /** Returns whether the keys must be read again after the statement. */
    boolean protect(TableRef archived, JoinKeys keys) {
        Protection protection = protection(archived, keys);
        if (protection == Protection.CONDITION) {
            phantoms.leaveOut(keys.lack(requireNonNull(changedColumn(archived, requireNonNull(keys.source())))));
        } else if (protection == Protection.ASSERTION) {
            archived.block().restrict(assertions, SqlAssertion.STALE.failIf(keys.stale()));
        } else if (protection == Protection.RECHECK && write.kind() != WriteStatement.Kind.LOCKING_READ) {
            JoinKeys.Source source = requireNonNull(keys.source());
            phantoms.readLocks().keep(RawSql.format("SELECT %s %s", source.key(), source.rows()), 1, List.of(0));
        }
        return protection == Protection.RECHECK;
    }

    /** Puts the assertions into the statement. */
    void apply(Edits edits) {
        if (!assertions.isEmpty()) {
            edits.replace(requireNonNull(write.query()), assertions.render());
        }
    }

    /** SQL for the join's column among the outermost tables of an UPDATE or DELETE, if a condition on it will do. */
    private @Nullable RawSql changedColumn(TableRef archived, JoinKeys.Source source) {
        TableRef hot = source.table();
        if (hot != null && isOutermost(hot)) {
            TableName name = hot.table(context.state().schema());
            boolean usedOnce = tablesIn(expanded, expanded.sql().root()).stream()
                            .filter(other -> Objects.equals(other, name))
                            .count()
                    == 1;
            return (usedOnce && phantoms.choosesSteadily()) || phantoms.canBeLeftOut() ? source.key() : null;
        }
        Statement sql = expanded.sql();
        return isOutermost(archived) && phantoms.canBeLeftOut()
                ? RawSql.format(
                        "%s.%s",
                        sql.dialect().name(archived.alias()),
                        sql.dialect().name(source.column().name()))
                : null;
    }

    /** Whether the statement is certain to lock the table's rows exclusively. Sharing them first could deadlock. */
    boolean isChanged(TableRef table) {
        return isOutermost(table)
                && (table.block().tables().size() == 1
                        || write.deletesFrom(table.alias())
                        || write.assignments().stream()
                                .anyMatch(each -> table.alias()
                                        .equalsIgnoreCase(each.target().table())));
    }

    /** Whether the UPDATE or DELETE itself names the table, and not a view or subquery that it has. */
    private boolean isOutermost(TableRef table) {
        if (write.searched() == null) {
            return false;
        }
        QueryBlock outermost = expanded.root().blocks().get(0);
        TableName name = table.table(context.state().schema());
        return table.block().equals(outermost)
                && typed.root().blocks().get(0).tables().stream()
                        .anyMatch(own -> own.alias().equals(table.alias())
                                && Objects.equals(own.table(context.state().schema()), name));
    }

    private List<TableName> tablesIn(QueryStructure structure, Node part) {
        return structure
                .tables()
                .filter(table -> part.contains(table.node()))
                .flatMap(table -> Stream.ofNullable(table.table(context.state().schema())))
                .toList();
    }
}
