package io.coldgate.plan.repair;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableExpression;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the type that an expression has in the client's statement. It asks the server where the binder cannot tell. */
public record OperandTypes(QueryContext context) {
    static boolean isNumber(TypeFamily family) {
        return switch (family) {
            case INTEGER, DECIMAL, FLOAT, DOUBLE, BIT, YEAR -> true;
            default -> false;
        };
    }

    /** Empty where it cannot be found. */
    public Optional<TypeFamily> of(Expression expression) {
        Expression operand = expression.unwrapped();
        if (operand instanceof Placeholder placeholder) {
            return bound(placeholder);
        }
        return Optional.ofNullable(context.types().of(operand)).or(() -> described(operand));
    }

    /** A name can belong to a block further out, so each is tried in turn. */
    private Optional<TypeFamily> described(Expression operand) {
        return Stream.iterate(context.structure().blockOf(operand), Objects::nonNull, QueryBlock::outer)
                .flatMap(block -> Stream.ofNullable(describe(context.sql().text(operand), block)))
                .findFirst()
                .filter(family -> holdsForParameters(operand, family));
    }

    private Optional<TypeFamily> bound(Placeholder placeholder) {
        return Optional.ofNullable(context.session().parameter(placeholder.index()))
                .map(value -> FieldType.family(value.type()));
    }

    /** The server describes an expression before it has seen the parameters, and some expressions take a parameter's type. */
    private boolean holdsForParameters(Expression operand, TypeFamily described) {
        return operand.all(Placeholder.class).stream()
                .filter(placeholder -> mayGiveType(placeholder, operand))
                .allMatch(placeholder -> bound(placeholder)
                        .filter(family -> isNumber(family) == isNumber(described))
                        .isPresent());
    }

    private boolean mayGiveType(Placeholder placeholder, Expression operand) {
        QueryBlock block = context.structure().blockOf(placeholder);
        boolean outsideSelectList = block != null
                && operand.contains(block.select())
                && block.select().items().stream().noneMatch(item -> item.contains(placeholder));
        return !outsideSelectList
                && context.sql()
                        .ancestors(placeholder)
                        .takeWhile(operand::contains)
                        .noneMatch(OperandTypes::hasFixedType);
    }

    private static boolean hasFixedType(Node node) {
        SqlFunction function = node instanceof Call call ? FunctionRegistry.find(call) : null;
        return node instanceof Cast || (function != null && function.result() != null);
    }

    /** The type that the server gives an expression in the block's select list, or null if it cannot stand there alone. */
    public @Nullable TypeFamily describe(RawSql expression, QueryBlock block) {
        Statement sql = context.sql();
        TableExpression from = block.select().from();

        List<ResultColumn> columns = context.session()
                .tryDescribe(ProbeQueries.withCtes(
                        sql,
                        RawSql.format(
                                "SELECT %s%s",
                                expression, from == null ? RawSql.EMPTY : RawSql.format(" FROM %s", sql.text(from)))));
        return columns == null ? null : columns.get(0).family();
    }
}
