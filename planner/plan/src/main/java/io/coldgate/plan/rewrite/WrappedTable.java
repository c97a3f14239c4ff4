package io.coldgate.plan.rewrite;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.Select;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An archived table that is all that a derived table or CTE reads, through a block with no clause but WHERE.
 *
 * @param wrapper the use of that derived table or CTE
 */
record WrappedTable(Statement sql, TableRef wrapper, QueryBlock inner, ArchivedTableInfo archive) {
    /** Null if the wrapper is anything else. */
    static @Nullable WrappedTable of(
            Statement sql, TableRef wrapper, Function<TableRef, @Nullable ArchivedTableInfo> archives) {
        QueryExpression query = wrapper.query();
        QueryBlock inner = query != null && query.node() instanceof Select ? query.only() : null;
        if (inner == null || inner.tables().size() != 1 || !onlyFilters(inner)) {
            return null;
        }
        ArchivedTableInfo archive = archives.apply(inner.tables().get(0));
        return archive == null || maySearchSet(sql, archive) ? null : new WrappedTable(sql, wrapper, inner, archive);
    }

    private static boolean onlyFilters(QueryBlock block) {
        Select select = block.select();
        return !select.distinct()
                && !block.tables().get(0).partitioned()
                && select.groupBy().isEmpty()
                && select.having() == null
                && select.windows().isEmpty()
                && select.tail().isEmpty();
    }

    /** FIND_IN_SET counts differently in a SET that it takes straight from a table. */
    private static boolean maySearchSet(Statement sql, ArchivedTableInfo archive) {
        return archive.layout().columns().stream()
                        .anyMatch(column -> column.type().family() == TypeFamily.SET)
                && sql.root().anyMatch(node -> node instanceof Call call && call.is("FIND_IN_SET"));
    }

    /** The archived table under the wrapper's alias, as an entry of a FROM clause. */
    RawSql fromEntry() {
        return RawSql.format(
                "%s AS %s",
                sql.dialect().encode(archive.name().sql()), sql.dialect().name(wrapper.alias()));
    }

    /** A column of {@link #fromEntry}. */
    RawSql qualified(String column) {
        return RawSql.format(
                "%s.%s", sql.dialect().name(wrapper.alias()), sql.dialect().name(column));
    }

    /** Null unless the inner block's expression is a column of the table. */
    @Nullable
    Column column(Expression expression) {
        return expression.unwrapped() instanceof ColumnRef name
                        && (name.table() == null
                                || name.table().equals(inner.tables().get(0).alias()))
                ? archive.layout().column(name.name())
                : null;
    }

    /** An expression of the inner block for {@link #fromEntry}. Null if it may read anything but the table's row. */
    @Nullable
    RawSql rewritten(Expression expression) {
        if (expression.has(Subquery.class) || expression.has(Opaque.class)) {
            return null;
        }
        Edits edits = new Edits(sql);
        for (ColumnRef name : expression.all(ColumnRef.class)) {
            if (column(name) == null) {
                return null;
            }
            edits.replace(name, qualified(name.name()));
        }
        return edits.render(expression);
    }

    /** The inner WHERE, {@linkplain #rewritten rewritten}; empty if there is none. */
    @Nullable
    RawSql condition() {
        Expression where = inner.select().where();
        return where == null ? RawSql.EMPTY : rewritten(where);
    }

    /** Puts the table in the wrapper's place, and the {@link #condition} in the outer block's WHERE. */
    void unwrap(Edits edits) {
        edits.replace(wrapper.node(), fromEntry());
        if (inner.select().where() != null) {
            wrapper.block().restrict(edits, RawSql.format("(%s)", requireNonNull(condition())));
        }
    }
}
