package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A SELECT, or anything else that can stand in its place. */
public interface Query extends Node {
    /** The clauses that end it. After a UNION they belong to the union, and not to its last SELECT. */
    default Tail tail() {
        return Tail.NONE;
    }

    /**
     * One query block.
     *
     * @param options the words between SELECT and its list. DISTINCTROW and UNIQUE count as DISTINCT.
     * @param groupByClause all of GROUP BY with its ROLLUP, which is where a HAVING can be added; empty if it has none
     */
    record Select(
            Span span,
            Set<String> options,
            List<SelectItem> items,
            @Nullable TableExpression from,
            @Nullable Expression where,
            List<OrderKey> groupBy,
            boolean rollup,
            Span groupByClause,
            @Nullable Expression having,
            List<Window.Definition> windows,
            Tail tail)
            implements Query {
        public boolean distinct() {
            return options.contains("DISTINCT");
        }

        public boolean countsFoundRows() {
            return options.contains("SQL_CALC_FOUND_ROWS");
        }

        /** The parts of WHERE that must all be true; none if it has no WHERE. */
        public List<Expression> conjuncts() {
            return where == null ? List.of() : where.conjuncts();
        }

        public List<OrderKey> orderBy() {
            return tail.orderBy();
        }

        public @Nullable LimitClause limit() {
            return tail.limit();
        }

        @Override
        public List<Node> children() {
            List<Node> children = Children.of(items, from, where, groupBy, having, windows, tail.children());
            return tail.into() == null ? children : Children.sorted(children);
        }
    }

    /**
     * Queries joined from left to right by UNION and EXCEPT, or by INTERSECT, which binds more tightly.
     *
     * @param operators one fewer than the operands, such as {@code UNION} or {@code UNION ALL}
     */
    record SetOperation(Span span, List<Query> operands, List<String> operators, Tail tail) implements Query {
        @Override
        public List<Node> children() {
            return Children.of(operands, tail.children());
        }
    }

    /** A query in parentheses of its own, as in {@code (SELECT ...) ORDER BY a}. */
    record NestedQuery(Span span, Query inner, Tail tail) implements Query {
        @Override
        public List<Node> children() {
            return Children.of(inner, tail.children());
        }
    }

    /** A query that starts with WITH. */
    record WithQuery(Span span, WithClause with, Query body) implements Query {
        @Override
        public Tail tail() {
            return body.tail();
        }

        @Override
        public List<Node> children() {
            return List.of(with, body);
        }
    }

    /** {@code VALUES (1, 2), (3, 4)} as a table. */
    record ValuesQuery(Span span, List<Row> rows, Tail tail) implements Query {
        @Override
        public List<Node> children() {
            return Children.of(rows, tail.children());
        }
    }

    /** {@code TABLE t}. */
    record TableQuery(Span span, NamedTable table, Tail tail) implements Query {
        @Override
        public List<Node> children() {
            return Children.of(table, tail.children());
        }
    }

    /** {@code WITH [RECURSIVE]} and its common table expressions. */
    record WithClause(Span span, boolean recursive, List<Cte> tables) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(tables);
        }
    }

    /** {@code name (columns) AS (SELECT ...)}. */
    record Cte(Span span, String name, List<String> columns, Subquery subquery) implements Node {
        @Override
        public List<Node> children() {
            return List.of(subquery);
        }
    }

    /** An entry of a select list, or of RETURNING. A string alone has its content as an alias, which ORDER BY can use. */
    record SelectItem(
            Span span, Expression expression, @Nullable String alias) implements Node {
        @Override
        public List<Node> children() {
            return List.of(expression);
        }
    }

    /** A key of ORDER BY or GROUP BY. */
    record OrderKey(Span span, Expression expression, boolean descending) implements Node {
        @Override
        public List<Node> children() {
            return List.of(expression);
        }
    }

    /**
     * LIMIT, or OFFSET and FETCH.
     *
     * @param plain false if it lacks a count, or has WITH TIES or ROWS EXAMINED
     */
    record LimitClause(
            Span span,
            @Nullable Expression offset,
            @Nullable Expression count,
            boolean plain) implements Node {
        @Override
        public List<Node> children() {
            return offset != null
                            && count != null
                            && count.span().from() < offset.span().from()
                    ? List.of(count, offset)
                    : Children.of(offset, count);
        }
    }

    /** {@code INTO @a, @b}. It has no targets if it writes a file. */
    record Into(Span span, List<Expression> targets) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(targets);
        }
    }

    /**
     * FOR UPDATE, FOR SHARE or LOCK IN SHARE MODE.
     *
     * @param waiting NOWAIT, SKIP LOCKED or WAIT, or nothing
     */
    record LockClause(Span span, boolean exclusive, List<Identifier> tables, String waiting) implements Node {}

    /**
     * The clauses that can end any query. INTO is here even where it stands before FROM.
     *
     * @param procedure {@code PROCEDURE ANALYSE()}
     */
    record Tail(
            List<OrderKey> orderBy,
            @Nullable LimitClause limit,
            @Nullable Expression procedure,
            @Nullable Into into,
            List<LockClause> locks) {
        public static final Tail NONE = new Tail(List.of(), null, null, null, List.of());

        public boolean isEmpty() {
            return orderBy.isEmpty() && limit == null && isPlain();
        }

        /** Whether it has nothing but ORDER BY and a plain LIMIT. */
        public boolean isPlain() {
            return (limit == null || limit.plain()) && procedure == null && into == null && locks.isEmpty();
        }

        List<Node> children() {
            List<Node> children = Children.of(orderBy, limit, procedure, into, locks);
            return into == null ? children : Children.sorted(children);
        }
    }
}
