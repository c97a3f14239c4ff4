package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.ExpressionTypes;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Case;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.Collate;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Expression.When;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.ValuesQuery;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.Window;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the expression around a value treats it.
 *
 * @param others the operands that it is compared with
 */
public record ValueUsage(Kind kind, List<Expression> others) {
    /** The treatments that differ for some type. */
    public enum Kind {
        /** Selected, counted, tested for NULL or passed on. */
        KEPT,
        SORTED,
        GROUPED,
        NUMBER,
        STRING,
        COMPARED,
        /** Compared through a subquery, where the server's plan decides whether an ENUM meets a number as a number. */
        COMPARED_BY_PLAN,
        /** An argument of GREATEST or LEAST. */
        EXTREME,
        /** Put into a JSON document. */
        JSON_VALUE,
        UNKNOWN
    }

    private static ValueUsage as(Kind kind) {
        return new ValueUsage(kind, List.of());
    }

    private static ValueUsage comparedWith(List<Expression> others) {
        return new ValueUsage(Kind.COMPARED, others);
    }

    private boolean compares() {
        return kind == Kind.COMPARED || kind == Kind.COMPARED_BY_PLAN;
    }

    public static ValueUsage of(QueryStructure structure, Expression expression) {
        Statement sql = structure.sql();
        Expression value = sql.wrapped(expression);
        Node parent = sql.parent(value);
        if (parent instanceof Expression user) {
            return inExpression(structure, user, value);
        } else if (parent instanceof When when && sql.parent(when) instanceof Case choice) {
            if (when.result().equals(value)) {
                return returnedBy(structure, choice);
            }
            return choice.subject() == null ? as(Kind.NUMBER) : comparedWith(List.of(choice.subject()));
        } else if (parent instanceof SelectItem item) {
            return selected(structure, item);
        } else if (parent instanceof OrderKey key) {
            return as(
                    sql.parent(key) instanceof Select select && select.groupBy().contains(key)
                            ? Kind.GROUPED
                            : Kind.SORTED);
        } else if (parent instanceof Window) {
            // A key of PARTITION BY.
            return as(Kind.KEPT);
        }
        // What is left directly below a block or a join is the condition of WHERE, HAVING or ON.
        return as(parent instanceof Select || parent instanceof Join ? Kind.NUMBER : Kind.UNKNOWN);
    }

    private static ValueUsage inExpression(QueryStructure structure, Expression parent, Expression value) {
        if (parent instanceof Call call) {
            return inCall(structure, call, value);
        } else if (parent instanceof Binary binary) {
            return inBinary(binary, value);
        } else if (parent instanceof Between) {
            return comparedWith(without(
                    parent.children().stream().map(Expression.class::cast).toList(), value));
        } else if (parent instanceof InList in) {
            return comparedWith(in.subject().equals(value) ? in.values() : List.of(in.subject()));
        } else if (parent instanceof Case choice) {
            return value.equals(choice.subject())
                    ? comparedWith(choice.whens().stream().map(When::test).toList())
                    : returnedBy(structure, choice);
        } else if (parent instanceof Row row) {
            return inRow(structure, row, row.items().indexOf(value));
        }
        SubqueryComparison comparison = SubqueryComparison.of(parent);
        return comparison == null
                ? as(kindOfOperand(parent))
                : new ValueUsage(
                        comparison.becomesJoin(structure) ? Kind.COMPARED : Kind.COMPARED_BY_PLAN,
                        List.of(comparison.subquery()));
    }

    /** For an expression that treats all of its operands alike. */
    private static Kind kindOfOperand(Expression parent) {
        if (parent instanceof Unary unary) {
            return unary.operator() == Operator.BINARY ? Kind.STRING : Kind.NUMBER;
        } else if (parent instanceof Is test) {
            return test.value() == Literal.Kind.NULL ? Kind.KEPT : Kind.NUMBER;
        } else if (parent instanceof Cast cast) {
            return kindOfCast(cast.type());
        } else if (parent instanceof Like || parent instanceof Collate || parent instanceof VariableAssignment) {
            return Kind.STRING;
        }
        return parent instanceof Logical || parent instanceof Interval ? Kind.NUMBER : Kind.UNKNOWN;
    }

    private static Kind kindOfCast(DataType type) {
        // REAL is a FLOAT or a DOUBLE, by the SQL mode.
        TypeFamily family = type.keyword().equals("REAL") ? TypeFamily.DOUBLE : ExpressionTypes.familyOf(type);
        return family == null
                ? Kind.UNKNOWN
                : switch (family) {
                    case TEXT, BINARY -> Kind.STRING;
                    case INTEGER, DECIMAL, FLOAT, DOUBLE -> Kind.NUMBER;
                    default -> Kind.UNKNOWN;
                };
    }

    private static ValueUsage inBinary(Binary binary, Expression value) {
        Operator operator = binary.operator();
        boolean left = binary.left().equals(value);
        if (operator.isComparison()) {
            return comparedWith(List.of(left ? binary.right() : binary.left()));
        }
        return as(
                switch (operator) {
                    case CONCAT -> Kind.STRING;
                    case MEMBER_OF -> left ? Kind.JSON_VALUE : Kind.UNKNOWN;
                    default -> operator.isArithmetic() ? Kind.NUMBER : Kind.UNKNOWN;
                });
    }

    private static ValueUsage inCall(QueryStructure structure, Call call, Expression value) {
        SqlFunction function = FunctionRegistry.find(call);
        int position = call.arguments().indexOf(value);
        if (function == null || call.quoted() || position < 0) {
            return as(Kind.UNKNOWN);
        }
        // NULLIF both compares its first argument and returns it, and one rewrite cannot serve both.
        if (position == 0 && call.is("NULLIF") && returnedBy(structure, call).kind == Kind.NUMBER) {
            return as(Kind.UNKNOWN);
        }
        return switch (function.useOf(position)) {
            case KEPT -> as(Kind.KEPT);
            case NUMBER -> as(Kind.NUMBER);
            case STRING -> as(Kind.STRING);
            case COMPARED -> comparedWith(without(call.arguments(), value));
            case EXTREME -> new ValueUsage(Kind.EXTREME, without(call.arguments(), value));
            case RETURNED -> returnedBy(structure, call);
            case GROUPED -> as(Kind.GROUPED);
            case JSON_VALUE -> as(Kind.JSON_VALUE);
            case UNKNOWN -> as(Kind.UNKNOWN);
        };
    }

    /** For a value that IF or CASE returns. MySQL asks it for the number or the string that is asked of them. */
    private static ValueUsage returnedBy(QueryStructure structure, Expression choice) {
        Statement sql = structure.sql();
        ValueUsage usage = sql.dialect().version().mariaDb() ? as(Kind.KEPT) : of(structure, choice);
        boolean string = usage.kind == Kind.STRING && sql.callAround(choice, "HEX") == null;
        return string || usage.kind == Kind.NUMBER || usage.compares() ? usage : as(Kind.KEPT);
    }

    /** For a value that is a whole entry of a select list. */
    private static ValueUsage selected(QueryStructure structure, SelectItem item) {
        QueryBlock block = requireNonNull(structure.blockOf(item));
        QueryExpression query = block.query();
        if (!query.users().isEmpty() || !(structure.sql().parent(query.node()) instanceof Subquery subquery)) {
            return as(Kind.KEPT);
        }
        SubqueryComparison comparison = SubqueryComparison.around(structure.sql(), query);
        if (comparison == null) {
            // Without a table, the subquery is its expression.
            return query.blocks().size() == 1 && block.select().from() == null
                    ? returnedBy(structure, subquery)
                    : as(Kind.KEPT);
        }
        List<SelectItem> items = block.select().items();
        List<Expression> subject = List.of(comparison.subject());
        List<Expression> others = items.size() == 1 ? subject : entries(structure, subject, items.indexOf(item));
        // For an inequality the server may take the subquery's MIN or MAX, which go by labels.
        boolean certain = query.blocks().size() == 1 && comparison.testsEquality();
        return others == null || block.hasStar()
                ? as(Kind.UNKNOWN)
                : new ValueUsage(certain ? Kind.COMPARED : Kind.COMPARED_BY_PLAN, others);
    }

    /** For a value that is a whole entry of a row. Rows are compared entry by entry. */
    private static ValueUsage inRow(QueryStructure structure, Row row, int position) {
        ValueUsage usage = of(structure, row);
        List<Expression> others = usage.compares() ? entries(structure, usage.others, position) : null;
        if (others == null) {
            return as(Kind.UNKNOWN);
        }
        // MySQL compares a row with a list of several by the types of the row's own entries.
        boolean ownTypes = usage.kind == Kind.COMPARED
                && usage.others.size() > 1
                && !structure.sql().dialect().version().mariaDb();
        return ownTypes ? as(Kind.KEPT) : new ValueUsage(usage.kind, others);
    }

    /** The entry at a position of each {@code (a, b)} or {@code (SELECT a, b ...)}. Null if one of them is not written out. */
    private static @Nullable List<Expression> entries(QueryStructure structure, List<Expression> rows, int position) {
        List<Expression> entries = new ArrayList<>();
        for (Expression row : rows) {
            if (row.unwrapped() instanceof Row list && position < list.items().size()) {
                entries.add(list.items().get(position));
            } else if (row.unwrapped() instanceof Subquery subquery
                    && subquery.own(ValuesQuery.class).isEmpty()) {
                for (QueryBlock block : structure.queryOf(subquery).blocks()) {
                    List<SelectItem> items = block.select().items();
                    if (block.hasStar() || position >= items.size()) {
                        return null;
                    }
                    entries.add(items.get(position).expression());
                }
            } else {
                return null;
            }
        }
        return entries;
    }

    private static List<Expression> without(List<Expression> operands, Expression value) {
        return operands.stream().filter(operand -> !operand.equals(value)).toList();
    }
}
