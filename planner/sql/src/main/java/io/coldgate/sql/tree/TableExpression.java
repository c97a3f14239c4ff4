package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Subquery;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A FROM clause, or a part of one. */
public interface TableExpression extends Node {
    /** An entry that has columns of its own, as opposed to a join of others. */
    interface TableFactor extends TableExpression {
        @Nullable
        String alias();
    }

    /**
     * A table, a view or a common table expression, with its alias and index hints.
     *
     * @param hinted whether it has index hints
     */
    record NamedTable(
            Span span,
            Identifier name,
            List<String> partitions,
            @Nullable String alias,
            boolean hinted) implements TableFactor {
        @Override
        public List<Node> children() {
            return List.of(name);
        }
    }

    /** {@code [LATERAL] (SELECT ...) AS alias (columns)}. */
    record DerivedTable(
            Span span,
            boolean lateral,
            Subquery subquery,
            @Nullable String alias,
            List<String> columns) implements TableFactor {
        @Override
        public List<Node> children() {
            return List.of(subquery);
        }
    }

    /**
     * JSON_TABLE, or one of Coldgate's table functions.
     *
     * @param columns those that JSON_TABLE declares, nested ones included
     */
    record TableFunction(
            Span span,
            Call call,
            List<DeclaredColumn> columns,
            @Nullable String alias) implements TableFactor {
        @Override
        public List<Node> children() {
            return List.of(call);
        }
    }

    /** A column of JSON_TABLE. Its type is null if it is FOR ORDINALITY. */
    record DeclaredColumn(String name, @Nullable DataType type) {}

    /** {@code FROM DUAL}. */
    record Dual(Span span) implements TableExpression {}

    /** Tables in parentheses, or in ODBC's {@code {OJ ...}}. */
    record NestedTables(Span span, TableExpression inner) implements TableExpression {
        @Override
        public List<Node> children() {
            return List.of(inner);
        }
    }

    /** Two sides, and what pairs their rows. */
    record Join(
            Span span,
            Kind kind,
            boolean natural,
            TableExpression left,
            TableExpression right,
            @Nullable Expression on,
            List<String> using)
            implements TableExpression {
        /** CROSS JOIN is an inner join, as it is to the server. */
        public enum Kind {
            COMMA,
            INNER,
            STRAIGHT,
            LEFT,
            RIGHT
        }

        public boolean isOuter() {
            return kind == Kind.LEFT || kind == Kind.RIGHT;
        }

        @Override
        public List<Node> children() {
            return Children.of(left, right, on);
        }
    }
}
