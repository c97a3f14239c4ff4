package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.WithClause;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A statement that changes rows. */
public interface Dml extends Node {
    boolean ignore();

    /** MariaDB's RETURNING list; empty if it has none. */
    List<SelectItem> returning();

    /** {@code column = value}. */
    record Assignment(Span span, ColumnRef target, Expression value) implements Node {
        @Override
        public List<Node> children() {
            return List.of(target, value);
        }
    }

    /**
     * INSERT or REPLACE. Its rows come from exactly one of {@code values}, {@code set} and {@code query}.
     *
     * @param columns the list after the table's name; empty if there is none
     * @param rowAlias the name in MySQL's {@code VALUES (...) AS new (columns)}, whose columns are {@code aliasColumns}
     */
    record Insert(
            Span span,
            boolean replace,
            boolean ignore,
            NamedTable table,
            List<ColumnRef> columns,
            List<Row> values,
            List<Assignment> set,
            @Nullable Query query,
            @Nullable String rowAlias,
            List<String> aliasColumns,
            List<Assignment> onDuplicate,
            List<SelectItem> returning)
            implements Dml {
        @Override
        public List<Node> children() {
            return Children.of(table, columns, values, set, query, onDuplicate, returning);
        }
    }

    /** An UPDATE or DELETE, which chooses its rows as a query does. */
    interface Searched extends Dml {
        @Nullable
        WithClause with();

        /** What it has in place of a FROM clause. */
        TableExpression tables();

        @Nullable
        Expression where();

        List<OrderKey> orderBy();

        @Nullable
        LimitClause limit();
    }

    /** UPDATE, of one table or several. */
    record Update(
            Span span,
            @Nullable WithClause with,
            boolean ignore,
            TableExpression tables,
            List<Assignment> assignments,
            @Nullable Expression where,
            List<OrderKey> orderBy,
            @Nullable LimitClause limit,
            List<SelectItem> returning)
            implements Searched {
        @Override
        public List<Node> children() {
            return Children.of(with, tables, assignments, where, orderBy, limit, returning);
        }
    }

    /**
     * DELETE, from one table or several.
     *
     * @param targets the names or aliases that it deletes from; empty in the form for one table
     */
    record Delete(
            Span span,
            @Nullable WithClause with,
            boolean ignore,
            List<Identifier> targets,
            TableExpression tables,
            @Nullable Expression where,
            List<OrderKey> orderBy,
            @Nullable LimitClause limit,
            List<SelectItem> returning)
            implements Searched {
        @Override
        public List<Node> children() {
            return Children.of(with, targets, tables, where, orderBy, limit, returning);
        }
    }
}
