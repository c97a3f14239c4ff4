package io.coldgate.plan.repair;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Logical;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Unary;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Refuses a condition whose meaning depends on whether the server moves it into a derived table. Outside a UNION an ENUM
 * is a plain string, but inside a branch {@code x = 2} compares its number. The server's plan decides which applies, and
 * MariaDB can apply both. MySQL also moves conditions into a rollup.
 */
final class PushedConditions {
    private final QueryContext context;
    private final Statement sql;
    private final EnumRepairs enums;
    private final Set<ColumnRef> checked = new HashSet<>();

    PushedConditions(QueryContext context, EnumRepairs enums) {
        this.context = context;
        this.sql = context.sql();
        this.enums = enums;
    }

    void check(QueryBlock block) {
        Stream.concat(
                        Stream.of(block.select().where(), block.select().having()),
                        block.joins().stream().map(Join::on))
                .filter(Objects::nonNull)
                .forEach(this::checkNamesIn);
    }

    private void checkNamesIn(Expression expression) {
        if (!FunctionRegistry.callsAggregate(expression)) {
            expression
                    .all(ColumnRef.class, node -> !(node instanceof Subquery || FunctionRegistry.callsAggregate(node)))
                    .forEach(this::check);
        }
    }

    private void check(ColumnRef name) {
        if (!checked.add(name) || context.columns().resolve(name) != null) {
            return;
        }
        for (ColumnSources.Source source : new ColumnSources(context).of(name)) {
            Column column = source.archived();
            if (source.binding() instanceof OutputColumn computed) {
                checkNamesIn(computed.item().expression());
            } else if (column != null
                    && (source.united() || !sql.dialect().version().mariaDb())) {
                check(name, column);
            }
        }
    }

    private void check(ColumnRef name, Column column) {
        ValueUsage usage = ValueUsage.of(context.structure(), name);
        if (column.type().zerofill() && usage.kind() == ValueUsage.Kind.STRING) {
            throw refusal("ZEROFILL", column);
        } else if (!column.type().members().isEmpty()
                && (readsPlaceInSet(name, column) || enums.isUsedAsNumber(column, name, usage))) {
            throw refusal(column.type().family().name(), column);
        }
    }

    /** On MySQL, FIND_IN_SET counts all of a SET's members. That does not matter to a test of whether it finds one. */
    private boolean readsPlaceInSet(ColumnRef name, Column column) {
        Call search = sql.callAround(name, "FIND_IN_SET");
        if (search == null
                || column.type().family() != TypeFamily.SET
                || sql.dialect().version().mariaDb()) {
            return false;
        }
        Node user = sql.parent(sql.wrapped(search));
        boolean withZero = user instanceof Binary comparison
                && comparison.operator().isComparison()
                && Stream.of(comparison.left(), comparison.right())
                        .anyMatch(side -> side.unwrapped() instanceof Literal number
                                && number.isNumber()
                                && number.value().equals("0"));
        return !(withZero
                || user instanceof Select
                || user instanceof Join
                || user instanceof Logical
                || user instanceof Is
                || (user instanceof Unary not && not.operator() == Operator.NOT));
    }

    private static SqlError refusal(String type, Column column) {
        return Refusal.TYPE_USE.of(
                type,
                column.name(),
                "inside the UNION or rollup, select CONCAT(%1$s) for its text or %1$s + 0 for its number"
                        .formatted(column.name()));
    }
}
