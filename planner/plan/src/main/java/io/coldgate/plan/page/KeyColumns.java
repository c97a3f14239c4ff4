package io.coldgate.plan.page;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows one block's keys to the archived columns whose values they have. */
record KeyColumns(QueryContext query, QueryBlock block) {
    /** The column of one of the block's tables that a name or a position stands for. */
    @Nullable
    TableColumn columnOf(Expression key) {
        return columnOf(
                key.unwrapped() instanceof ColumnRef name
                        ? query.names().bind(name)
                        : query.names().outputAt(key, block));
    }

    @Nullable
    TableColumn columnOf(@Nullable Binding binding) {
        Binding named = binding instanceof OutputColumn output
                ? output.item().expression().unwrapped() instanceof ColumnRef name
                        ? query.names().bind(name)
                        : output.starred()
                : binding;
        return named instanceof TableColumn column && column.table().block().equals(block) ? column : null;
    }

    /** Null unless each of the block's rows has the column's value from one row of an archived table. */
    @Nullable
    Origin originOf(@Nullable TableColumn column) {
        Origin origin = column == null ? null : query.columns().originOf(column);
        return origin != null && origin.extremeOf() == null && passesRows(origin.table(), true) ? origin : null;
    }

    /**
     * Whether taking a row from the table only takes rows from the block, and changes no other.
     *
     * @param sortsItself whether the block has an order of its own, which overrides that of a derived table
     */
    boolean passesRows(TableRef table, boolean sortsItself) {
        QueryBlock inner = table.block();
        if (table.mayBePadded() || table.partitioned()) {
            return false;
        }
        if (inner.equals(block)) {
            return true;
        }
        List<TableRef> users = inner.query().users();
        return inner.equals(inner.query().only())
                && users.size() == 1
                && users.get(0).node() instanceof DerivedTable derived
                && !derived.lateral()
                && inner.select().limit() == null
                && (sortsItself || inner.select().orderBy().isEmpty())
                && inner.select().having() == null
                && !inner.distinct()
                && !inner.hasWindowFunction()
                && !aggregates(inner)
                && passesRows(users.get(0), sortsItself);
    }

    /** Whether a block folds its rows, perhaps by an aggregate of its columns inside a subquery. */
    boolean aggregates(QueryBlock candidate) {
        return candidate.aggregates() || lendsAggregate(candidate);
    }

    /** Whether an aggregate inside one of a block's subqueries may belong to an outer block. */
    boolean lendsAggregate(QueryBlock candidate) {
        return candidate.select().all(Call.class).stream()
                .filter(call -> FunctionRegistry.callsAggregate(call) && call.has(ColumnRef.class))
                .anyMatch(call -> !candidate.equals(query.structure().blockOf(call)) && !usesOwnColumn(call));
    }

    private boolean usesOwnColumn(Call call) {
        return call.own(ColumnRef.class).stream()
                .anyMatch(name -> query.names().bind(name) instanceof TableColumn column
                        && column.table().block().equals(query.structure().blockOf(call)));
    }

    @Nullable
    PageKey keyOf(TableColumn column, Origin origin, boolean descending) {
        // Where the clocks go back, the server folds and copies a TIMESTAMP by its local time, and not by its instant.
        boolean byLocalTime = origin.column().type().family() == TypeFamily.TIMESTAMP
                && query.session().state().zone() == null
                && (column.archived() == null || block.aggregates() || block.distinct());
        return byLocalTime
                ? null
                : PageKey.of(nameOf(column), origin.column(), query.archive(origin.table()), descending);
    }

    /** Whether the block's rows come in the order of the table's own, since nothing is joined to those. */
    boolean readsAlone(TableRef table) {
        QueryBlock inner = table.block();
        Expression where = inner.select().where();
        return inner.tables().size() == 1
                && (where == null || !where.has(Subquery.class))
                && (inner.equals(block) || readsAlone(inner.query().users().get(0)));
    }

    RawSql nameOf(TableColumn column) {
        return RawSql.format(
                "%s.%s",
                query.sql().dialect().name(column.table().alias()),
                query.sql().dialect().name(column.name()));
    }
}
