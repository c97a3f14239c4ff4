package io.coldgate.sql.testing;

import static java.util.stream.Collectors.joining;

import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Aggregation;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Case;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.Collate;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.FullTextMatch;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Parenthesized;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Quantified;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Window;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The part of {@link TreePrinter} that writes expressions. */
final class ExpressionPrinter {
    private final TreePrinter out;

    ExpressionPrinter(TreePrinter out) {
        this.out = out;
    }

    String print(Expression node) {
        String operation = operation(node);
        return operation != null ? out.group(operation) : operand(node);
    }

    /** Null if the node has no operator at its top. */
    private @Nullable String operation(Expression node) {
        if (node instanceof Unary unary) {
            String operand = print(unary.operand());
            String operator =
                    !out.groups() && isBang(unary) ? "!" : unary.operator().sql();
            return operator + (operator.length() > 1 || operand.startsWith("-") ? " " : "") + operand;
        } else if (node instanceof Binary binary) {
            return print(binary.left()) + " " + binary.operator().sql() + " " + print(binary.right());
        } else if (node instanceof Logical logical) {
            return logical.operands().stream()
                    .map(this::print)
                    .collect(joining(" " + logical.operator().sql() + " "));
        } else if (node instanceof Is is) {
            return print(is.subject()) + " IS" + not(is.negated()) + is.value();
        } else if (node instanceof Between between) {
            return print(between.subject()) + not(between.negated()) + "BETWEEN " + print(between.low()) + " AND "
                    + print(between.high());
        } else if (node instanceof InList in) {
            return print(in.subject()) + not(in.negated()) + "IN (" + out.list(in.values()) + ")";
        } else if (node instanceof InSubquery in) {
            return print(in.subject()) + not(in.negated()) + "IN " + print(in.subquery());
        } else if (node instanceof Quantified test) {
            return print(test.subject()) + " " + test.operator().sql() + (test.all() ? " ALL " : " ANY ")
                    + print(test.subquery());
        } else if (node instanceof Like like) {
            return print(like.subject()) + not(like.negated()) + like.operator().sql() + " " + print(like.pattern())
                    + out.clause("ESCAPE", like.escape());
        } else if (node instanceof Collate collate) {
            return print(collate.operand()) + " COLLATE " + collate.collation();
        } else if (node instanceof VariableAssignment assignment) {
            return print(assignment.variable()) + " := " + print(assignment.value());
        }
        return null;
    }

    /** Whether it is a negation that can be written with {@code !}, which binds more tightly than NOT. */
    private static boolean isBang(Unary unary) {
        Expression operand = unary.operand();
        if (unary.operator() != Operator.NOT) {
            return false;
        } else if (operand instanceof Binary binary) {
            return binary.operator() == Operator.JSON_EXTRACT || binary.operator() == Operator.JSON_UNQUOTE;
        } else if (operand instanceof Unary inner) {
            return inner.operator() != Operator.NOT || isBang(inner);
        }
        return !Set.of(Is.class, Between.class, InList.class, InSubquery.class, Quantified.class, Like.class)
                .contains(operand.getClass());
    }

    private static String not(boolean negated) {
        return negated ? " NOT " : " ";
    }

    private String operand(Expression node) {
        if (node instanceof Literal literal) {
            return (literal.charset() == null ? "" : "_" + literal.charset() + " ") + literal(literal);
        } else if (node instanceof Placeholder placeholder) {
            return "?" + placeholder.index();
        } else if (node instanceof Variable variable) {
            return variable.system()
                    ? "@@" + (variable.scope() == null ? "" : variable.scope() + ".") + variable.name()
                    : "@" + TreePrinter.name(variable.name());
        } else if (node instanceof ColumnRef column) {
            return TreePrinter.prefix(column.schema())
                    + TreePrinter.prefix(column.table())
                    + TreePrinter.name(column.name());
        } else if (node instanceof Star star) {
            return TreePrinter.prefix(star.schema()) + TreePrinter.prefix(star.table()) + "*";
        } else if (node instanceof Keyword keyword) {
            return keyword.word();
        } else if (node instanceof Parenthesized pair) {
            String operation = operation(pair.inner());
            return "(" + (operation != null ? operation : operand(pair.inner())) + ")";
        } else if (node instanceof Row row) {
            return "ROW(" + out.list(row.items()) + ")";
        } else if (node instanceof Subquery subquery) {
            return "(" + out.print(subquery.query()) + ")";
        } else if (node instanceof Exists exists) {
            return "EXISTS " + print(exists.subquery());
        } else if (node instanceof Case choice) {
            return "CASE" + (choice.subject() == null ? "" : " " + print(choice.subject()))
                    + choice.whens().stream()
                            .map(when -> out.clause("WHEN", when.test()) + out.clause("THEN", when.result()))
                            .collect(joining())
                    + out.clause("ELSE", choice.otherwise()) + " END";
        } else if (node instanceof Cast cast) {
            return "CAST(" + print(cast.operand()) + " AS " + type(cast.type()) + ")";
        } else if (node instanceof Interval interval) {
            return "INTERVAL " + print(interval.amount()) + " " + interval.unit();
        } else if (node instanceof FullTextMatch match) {
            return "MATCH (" + out.list(match.columns()) + ") AGAINST ("
                    + (print(match.search()) + " " + match.mode()).strip() + ")";
        }
        return node instanceof Call call ? call(call) : out.print((Opaque) node);
    }

    private static String literal(Literal literal) {
        String quoted = "'" + literal.value().replace("\\", "\\\\").replace("'", "''") + "'";
        return switch (literal.kind()) {
            case STRING -> quoted;
            case HEX -> "X" + quoted;
            case BITS -> "B" + quoted;
            case DATE, TIME, TIMESTAMP -> literal.kind() + " " + quoted;
            default -> literal.value();
        };
    }

    String type(DataType type) {
        return type.name()
                + (type.arguments().isEmpty() ? "" : "(" + out.list(type.arguments()) + ")")
                + TreePrinter.words(type.attributes())
                + (type.charset() == null ? "" : " CHARACTER SET " + type.charset())
                + (type.collation() == null ? "" : " COLLATE " + type.collation());
    }

    private String call(Call call) {
        String name = TreePrinter.prefix(call.schema()) + (call.quoted() ? "`" + call.name() + "`" : call.name());
        String inside = (call.distinct() ? "DISTINCT " : "") + arguments(call);
        String over = call.window() == null ? "" : " OVER " + window(call.window());
        Aggregation more = call.aggregation();
        if (more == null) {
            return name + "(" + inside + ")" + over;
        }
        String order = out.clause("ORDER BY", more.orderBy());
        return call.is("PERCENTILE_CONT", "PERCENTILE_DISC")
                ? name + "(" + inside + ") WITHIN GROUP (" + order.strip() + ")" + over
                : name + "(" + inside + order + out.clause("SEPARATOR", more.separator()) + out.limit(more.limit())
                        + ")" + over;
    }

    private String arguments(Call call) {
        List<Expression> all = call.arguments();
        if (all.size() < 2) {
            return out.list(all);
        }
        Expression last = all.get(all.size() - 1);
        List<Expression> others = all.subList(0, all.size() - 1);
        if (call.is("EXTRACT", "TRIM", "POSITION") && !call.quoted()) {
            return others.stream().map(this::print).collect(joining(" "))
                    + (call.is("POSITION") ? " IN " : " FROM ")
                    + print(last);
        }
        return out.list(others) + (last instanceof Keyword ? " " : ", ") + print(last);
    }

    String window(Window window) {
        Window.Frame frame = window.frame();
        String parts = (window.base() == null ? "" : TreePrinter.name(window.base()))
                + out.clause("PARTITION BY", window.partitionBy())
                + out.clause("ORDER BY", window.orderBy());
        if (frame != null) {
            parts += (frame.rows() ? " ROWS " : " RANGE ")
                    + (frame.end() == null
                            ? bound(frame.start())
                            : "BETWEEN " + bound(frame.start()) + " AND " + bound(frame.end()));
        }
        return "(" + parts.strip() + ")";
    }

    private String bound(Window.Bound bound) {
        return bound.direction().equals("CURRENT ROW")
                ? bound.direction()
                : (bound.distance() == null ? "UNBOUNDED" : print(bound.distance())) + " " + bound.direction();
    }
}
