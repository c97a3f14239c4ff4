package io.coldgate.plan.aggregate;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.repair.OperandTypes;
import io.coldgate.plan.repair.SubqueryComparison;
import io.coldgate.plan.repair.ValueUsage;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.InList;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells where a sum divided by a count can stand for AVG. The two are the same as decimals, but asked for a double or
 * an integer, AVG divides doubles.
 */
record AverageRewriteCheck(QueryContext context, QueryBlock block) {
    private static final Set<Operator> DECIMAL_ARITHMETIC =
            Set.of(Operator.PLUS, Operator.MINUS, Operator.TIMES, Operator.DIVIDE);

    boolean isReadAsDecimal(Call average) {
        Statement sql = context.sql();
        if (!(sql.parent(sql.wrapped(average)) instanceof SelectItem item)) {
            return isReadAsDecimal(average, average);
        }
        Select select = block.select();
        return SubqueryComparison.around(sql, block.query()) == null
                && Stream.<Node>concat(Stream.ofNullable(select.having()), select.orderBy().stream())
                        .flatMap(clause -> clause.all(ColumnRef.class).stream())
                        .filter(name -> name.table() == null && name.name().equalsIgnoreCase(item.alias()))
                        .allMatch(alias -> isReadAsDecimal(alias, average));
    }

    /** @param use the average itself, or its alias */
    private boolean isReadAsDecimal(Expression use, Call average) {
        Expression value = context.sql().wrapped(use);
        Node parent = context.sql().parent(value);
        if ((parent instanceof Binary binary && DECIMAL_ARITHMETIC.contains(binary.operator()))
                || (parent instanceof Unary sign && sign.operator() == Operator.MINUS)
                || (parent instanceof Call choice && choice.is("COALESCE", "IFNULL"))) {
            return isDecimal((Expression) parent, use, average);
        } else if (parent instanceof Call call) {
            return FunctionRegistry.has(call, Trait.READS_DECIMAL)
                    && call.arguments().indexOf(value) == 0;
        } else if (parent instanceof Cast cast) {
            return Set.of("DECIMAL", "CHAR").contains(cast.type().keyword());
        } else if (parent instanceof Row
                || (parent instanceof InList in && !in.subject().equals(value))) {
            // The other entries of the list have a say in how it is compared.
            return false;
        }
        ValueUsage usage = ValueUsage.of(context.structure(), value);
        return switch (usage.kind()) {
            case SORTED -> true;
            case KEPT -> parent instanceof Is;
            case COMPARED -> usage.others().stream().allMatch(this::isExact);
            default -> false;
        };
    }

    private boolean isExact(Expression operand) {
        return new OperandTypes(context)
                .of(operand)
                .filter(Set.of(TypeFamily.INTEGER, TypeFamily.DECIMAL)::contains)
                .isPresent();
    }

    private boolean isDecimal(Expression expression, Expression use, Call average) {
        TypeFamily family = context.types().of(expression);
        if (family == null && !expression.has(Placeholder.class)) {
            // The server does not know an alias outside its statement.
            Edits unaliased = new Edits(context.sql());
            unaliased.replace(use, context.sql().text(average));
            family = new OperandTypes(context).describe(unaliased.render(expression), block);
        }
        return family == TypeFamily.DECIMAL;
    }
}
