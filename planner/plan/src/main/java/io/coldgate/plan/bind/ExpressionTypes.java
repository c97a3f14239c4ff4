package io.coldgate.plan.bind;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.tree.DataType;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Between;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Case;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.Collate;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Exists;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Quantified;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Expression.When;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.ValuesQuery;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out the family of an expression's type from its parts. It never asks the server, so it gives null where the
 * type depends on a parameter, a variable, a stored function or the server's version.
 */
public final class ExpressionTypes {
    private record QueryColumn(QueryExpression query, int position) {}

    private final QueryStructure structure;
    private final NameBinder names;
    private final Map<QueryColumn, Optional<TypeFamily>> queryColumns = new HashMap<>();

    public ExpressionTypes(QueryStructure structure, NameBinder names) {
        this.structure = structure;
        this.names = names;
    }

    /** Whether the expression is a condition, whose value is 1, 0 or NULL. */
    public static boolean isCondition(Expression expression) {
        return expression instanceof Logical
                || expression instanceof Is
                || expression instanceof Between
                || expression instanceof InList
                || expression instanceof InSubquery
                || expression instanceof Quantified
                || expression instanceof Like
                || expression instanceof Exists
                || (expression instanceof Unary unary && unary.operator() == Operator.NOT)
                || (expression instanceof Binary binary
                        && (binary.operator().isComparison() || binary.operator() == Operator.MEMBER_OF));
    }

    public @Nullable TypeFamily of(Expression typed) {
        Expression expression = typed.unwrapped();
        if (isCondition(expression)) {
            return TypeFamily.INTEGER;
        } else if (expression instanceof ColumnRef name) {
            Binding binding = names.bind(name);
            return binding == null ? null : of(binding);
        } else if (expression instanceof Literal literal) {
            return of(literal);
        } else if (expression instanceof Unary unary) {
            return unary.operator() == Operator.BINARY
                    ? TypeFamily.BINARY
                    : arithmetic(unary.operator(), List.of(unary.operand()));
        } else if (expression instanceof Binary binary) {
            return of(binary);
        } else if (expression instanceof Call call) {
            return of(call);
        } else if (expression instanceof Cast cast) {
            return familyOf(cast.type());
        } else if (expression instanceof Collate) {
            return TypeFamily.TEXT;
        } else if (expression instanceof Case choice) {
            return common(
                    Stream.concat(choice.whens().stream().map(When::result), Stream.ofNullable(choice.otherwise()))
                            .toList());
        }
        return expression instanceof Subquery subquery ? of(structure.queryOf(subquery), 0) : null;
    }

    public @Nullable TypeFamily of(Binding binding) {
        if (binding instanceof OutputColumn output) {
            return output.starred() != null
                    ? of(output.starred())
                    : of(output.item().expression());
        }
        TableColumn column = (TableColumn) binding;
        QueryExpression query = column.table().query();
        return query == null ? column.family() : of(query, column.position());
    }

    /** The type of a query's column. Null unless all its blocks agree. */
    public @Nullable TypeFamily of(QueryExpression query, int position) {
        QueryColumn column = new QueryColumn(query, position);
        // The first entry ends the recursion of a CTE that reads itself.
        if (queryColumns.putIfAbsent(column, Optional.empty()) == null) {
            queryColumns.put(column, Optional.ofNullable(agreed(query, position)));
        }
        return queryColumns.getOrDefault(column, Optional.empty()).orElse(null);
    }

    private @Nullable TypeFamily agreed(QueryExpression query, int position) {
        if (query.isRecursive() || !query.node().own(ValuesQuery.class).isEmpty()) {
            return null;
        }
        Set<@Nullable TypeFamily> families = new HashSet<>();
        for (QueryBlock block : query.blocks()) {
            List<OutputColumn> outputs = names.tables().outputs(block);
            families.add(position < outputs.size() ? of(outputs.get(position)) : null);
        }
        return families.size() == 1 ? families.iterator().next() : null;
    }

    private static @Nullable TypeFamily of(Literal literal) {
        return switch (literal.kind()) {
            case TRUE, FALSE, INTEGER -> TypeFamily.INTEGER;
            case DECIMAL -> TypeFamily.DECIMAL;
            case DOUBLE -> TypeFamily.DOUBLE;
            case STRING -> "binary".equals(literal.charset()) ? TypeFamily.BINARY : TypeFamily.TEXT;
            case DATE -> TypeFamily.DATE;
            case TIME -> TypeFamily.TIME;
            case TIMESTAMP -> TypeFamily.DATETIME;
            // A hexadecimal or bit value is a number or a string, by its use.
            case NULL, HEX, BITS -> null;
        };
    }

    private @Nullable TypeFamily of(Binary binary) {
        if (binary.left() instanceof Interval || binary.right() instanceof Interval) {
            TypeFamily shifted = of(binary.left() instanceof Interval ? binary.right() : binary.left());
            return shifted == TypeFamily.DATETIME || shifted == TypeFamily.TIMESTAMP ? TypeFamily.DATETIME : null;
        }
        return switch (binary.operator()) {
            case CONCAT, JSON_UNQUOTE -> TypeFamily.TEXT;
            case JSON_EXTRACT -> TypeFamily.JSON;
            default -> arithmetic(binary.operator(), List.of(binary.left(), binary.right()));
        };
    }

    private @Nullable TypeFamily arithmetic(Operator operator, List<Expression> operands) {
        if (!Set.of(Operator.PLUS, Operator.MINUS, Operator.TIMES, Operator.DIVIDE, Operator.MOD)
                .contains(operator)) {
            // On MySQL, a bit operator gives a binary string for binary strings, which the protocol describes as text.
            TypeFamily first = of(operands.get(0));
            boolean maybeBinary = first == null || first == TypeFamily.BINARY || first == TypeFamily.TEXT;
            return maybeBinary
                            && operator != Operator.DIV
                            && !structure.sql().dialect().version().mariaDb()
                    ? null
                    : TypeFamily.INTEGER;
        }
        TypeFamily result = operator == Operator.DIVIDE ? TypeFamily.DECIMAL : TypeFamily.INTEGER;
        for (Expression operand : operands) {
            TypeFamily family = of(operand);
            if (family == TypeFamily.FLOAT || family == TypeFamily.DOUBLE || family == TypeFamily.TEXT) {
                result = TypeFamily.DOUBLE;
            } else if (family == TypeFamily.DECIMAL) {
                result = result == TypeFamily.DOUBLE ? result : family;
            } else if (family != TypeFamily.INTEGER) {
                return null;
            }
        }
        return result;
    }

    private @Nullable TypeFamily of(Call call) {
        SqlFunction function = FunctionRegistry.find(call);
        List<Expression> arguments = call.arguments();
        // Unknown syntax can set the type, as RETURNING does in JSON_VALUE.
        if (function == null || call.quoted() || arguments.stream().anyMatch(Opaque.class::isInstance)) {
            return null;
        }
        if (function.result() != null || arguments.isEmpty()) {
            return function.result();
        }
        return switch (function.name()) {
            case "MIN", "MAX", "ANY_VALUE", "FIRST_VALUE", "LAST_VALUE", "NTH_VALUE" -> of(arguments.get(0));
            case "LAG", "LEAD" ->
                arguments.size() < 3 ? of(arguments.get(0)) : common(List.of(arguments.get(0), arguments.get(2)));
            case "SUM", "AVG" -> arithmetic(Operator.DIVIDE, arguments);
            case "COALESCE", "IFNULL", "GREATEST", "LEAST" -> common(arguments);
            case "IF" -> common(arguments.subList(1, arguments.size()));
            default -> null;
        };
    }

    /** The family that all but the NULLs have, if there is one. */
    private @Nullable TypeFamily common(List<Expression> choices) {
        Set<@Nullable TypeFamily> families = new HashSet<>();
        for (Expression choice : choices) {
            if (!(choice instanceof Literal literal && literal.kind() == Literal.Kind.NULL)) {
                families.add(of(choice));
            }
        }
        return families.size() == 1 ? families.iterator().next() : null;
    }

    /** The family of a cast's type, or of a column of JSON_TABLE, where null is FOR ORDINALITY. */
    public static @Nullable TypeFamily familyOf(@Nullable DataType type) {
        return switch (type == null ? "INT" : type.keyword()) {
            case "SIGNED", "UNSIGNED", "INT", "INTEGER", "TINYINT", "SMALLINT", "MEDIUMINT", "BIGINT" ->
                TypeFamily.INTEGER;
            case "DECIMAL", "DEC", "NUMERIC" -> TypeFamily.DECIMAL;
            case "DOUBLE" -> TypeFamily.DOUBLE;
            case "FLOAT" -> TypeFamily.FLOAT;
            case "CHAR", "NCHAR", "VARCHAR", "TEXT", "MEDIUMTEXT", "LONGTEXT" -> TypeFamily.TEXT;
            case "BINARY", "VARBINARY" -> TypeFamily.BINARY;
            case "DATE" -> TypeFamily.DATE;
            case "DATETIME" -> TypeFamily.DATETIME;
            case "TIME" -> TypeFamily.TIME;
            case "YEAR" -> TypeFamily.YEAR;
            case "JSON" -> TypeFamily.JSON;
            default -> null;
        };
    }
}
