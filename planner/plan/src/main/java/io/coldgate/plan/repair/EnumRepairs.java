package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.repair.ValueUsage.Kind;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.EnumPropagation;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Puts the number of an ENUM or SET in place of its label wherever the server would have used the number. */
final class EnumRepairs {
    private final QueryContext context;
    private final Statement sql;
    private final Edits edits;
    private final EnumNumbers numbers;
    private final OperandTypes types;

    EnumRepairs(QueryContext context, Edits edits) {
        this.context = context;
        this.sql = context.sql();
        this.edits = edits;
        this.numbers = new EnumNumbers(context);
        this.types = new OperandTypes(context);
    }

    /** @param value the column's name, or a call of DEFAULT with it */
    void repair(Expression value, Origin origin) {
        Column column = origin.column();
        Call extreme = EnumMinMax.callAround(sql, value);
        if (extreme != null) {
            repairExtreme(extreme, origin);
            return;
        }
        Call search = sql.callAround(value, "FIND_IN_SET");
        if (search != null && column.type().family() == TypeFamily.SET && value instanceof ColumnRef set) {
            repairSearch(search, set, origin);
            return;
        }
        ValueUsage usage = ValueUsage.of(context.structure(), value);
        boolean sorted = usage.kind() == Kind.SORTED;
        if (sorted ? !sortsByLabel(value, origin) : isUsedAsNumber(column, value, usage)) {
            EnumMinMax.requireStored(context, origin, value);
            RawSql number = numbers.of(column, sorted ? sortedExpression(value) : edits.render(value));
            // To GREATEST it is a double without decimals.
            edits.replace(value, usage.kind() == Kind.EXTREME ? RawSql.format("ROUND(%s + 0e0)", number) : number);
        }
    }

    /** MIN and MAX give a label, which is an ENUM or SET again once the server has put a group in a temporary table. */
    private void repairExtreme(Call call, Origin origin) {
        QueryBlock block = blockOf(call);
        if (block.select().groupBy().isEmpty()) {
            return;
        }
        ValueUsage usage = ValueUsage.of(context.structure(), call);
        if (usage.kind() == Kind.SORTED || isUsedAsNumber(origin.column(), call, usage)) {
            EnumMinMax.requireStored(context, origin.extremeIn(block), call);
            edits.replace(call, numbers.of(origin.column(), edits.render(call)));
        }
    }

    boolean isUsedAsNumber(Column column, Expression value, ValueUsage usage) {
        return switch (usage.kind()) {
            case NUMBER -> true;
            case COMPARED -> areNumbers(usage.others(), column);
            case COMPARED_BY_PLAN -> {
                if (areNumbers(usage.others(), column)) {
                    throw EnumNumbers.refusal(column);
                }
                yield false;
            }
            case EXTREME -> sql.dialect().version().mariaDb() && isExtremeOfNumbers(column, value, usage);
            case UNKNOWN -> throw EnumNumbers.refusal(column);
            default -> false;
        };
    }

    /** MariaDB's GREATEST and LEAST take numbers beside a number, and also when a number is asked of their result. */
    private boolean isExtremeOfNumbers(Column column, Expression value, ValueUsage usage) {
        if (areNumbers(usage.others(), column)) {
            return true;
        }
        Call call = (Call) requireNonNull(sql.parent(sql.wrapped(value)));
        if (isUsedAsNumber(column, call, ValueUsage.of(context.structure(), call))) {
            throw EnumNumbers.refusal(column);
        }
        return false;
    }

    /** Refuses the column if just some of the operands are numbers, or if one's type cannot be found. */
    private boolean areNumbers(List<Expression> operands, Column column) {
        Set<Boolean> numeric = new HashSet<>();
        for (Expression operand : operands) {
            if (!(operand.unwrapped() instanceof Literal literal && literal.kind() == Literal.Kind.NULL)) {
                numeric.add(OperandTypes.isNumber(types.of(operand).orElseThrow(() -> EnumNumbers.refusal(column))));
            }
        }
        if (numeric.size() > 1) {
            throw EnumNumbers.refusal(column);
        }
        return numeric.contains(true);
    }

    /**
     * FIND_IN_SET gives the place among all of a SET's members, and not among those in the value. MariaDB does so only
     * for a constant, and neither server through a view or derived table that it merges.
     */
    private void repairSearch(Call search, ColumnRef set, Origin origin) {
        ColumnType type = origin.column().type();
        Expression wanted = search.arguments().get(0);
        QueryBlock home = origin.table().block();
        boolean merged =
                !home.select().contains(set) && home.select().limit() == null && !home.distinct() && !home.aggregates();
        boolean isVolatile = context.volatility().isVolatile(wanted);
        boolean varies = isVolatile || wanted.has(ColumnRef.class);
        if (wanted.contains(set) || merged || (varies && sql.dialect().version().mariaDb()) || !type.membersKnown()) {
            return;
        }
        if (isVolatile || wanted.has(Subquery.class)) {
            throw EnumNumbers.refusal(origin.column());
        }
        String members = EnumNumbers.literal(type, String.join(",", type.members()));
        edits.replace(
                set, RawSql.format("IF(FIND_IN_SET(%s, %2$s), %3$s, %2$s)", sql.text(wanted), sql.text(set), members));
    }

    /** Whether a rollup has made a plain string of the column by the time that this key is sorted. */
    private boolean sortsByLabel(Expression key, Origin origin) {
        QueryBlock block = blockOf(key);
        boolean aggregated = sql.ancestors(key)
                .anyMatch(node -> node instanceof Call call
                        && FunctionRegistry.callsAggregate(call)
                        && (call.window() == null || !call.window().contains(key)));
        return !block.equals(origin.extremeOf()) && EnumPropagation.leavesLabel(sql, block, origin) && !aggregated;
    }

    private RawSql sortedExpression(Expression key) {
        OutputColumn output = key instanceof ColumnRef name ? context.names().sortedOutput(name) : null;
        return output != null && output.block().select().contains(key)
                ? numbers.expressionOf(output)
                : edits.render(key);
    }

    /** Repairs keys such as the 2 of {@code ORDER BY 2}. */
    void repairPositions(QueryBlock block) {
        Stream.concat(block.select().orderBy().stream(), block.query().outerOrderBy().stream())
                .filter(key -> block.equals(context.structure().blockOf(key)))
                .forEach(key -> repairPosition(block, key.expression().unwrapped()));
    }

    private void repairPosition(QueryBlock block, Expression key) {
        if (key instanceof Placeholder && (block.hasStar() || selectsEnum(block))) {
            throw Refusal.SYNTAX.of("ORDER BY ?");
        }
        if (NameBinder.position(key) == 0) {
            return;
        }
        OutputColumn output = context.names().outputAt(key, block);
        if (output == null) {
            throw Refusal.SYNTAX.of("ORDER BY " + sql.dialect().decode(sql.text(key)));
        }
        Origin origin = context.columns().originOf(output);
        if (origin != null && origin.isListed() && !sortsByLabel(key, origin)) {
            EnumMinMax.requireStored(context, origin, key);
            // After the parentheses of (SELECT ...) ORDER BY 2, only the output's name is in scope.
            RawSql value = block.select().contains(key)
                    ? numbers.expressionOf(output)
                    : sql.dialect().name(output.name());
            edits.replace(key, numbers.of(origin.column(), value));
        }
    }

    private boolean selectsEnum(QueryBlock block) {
        return block.select().items().stream()
                .flatMap(item -> context.columns().uses(item).values().stream())
                .anyMatch(Origin::isListed);
    }

    private QueryBlock blockOf(Node node) {
        return requireNonNull(context.structure().blockOf(node));
    }
}
