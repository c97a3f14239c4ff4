package io.coldgate.plan.bind;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.FullTextMatch;
import io.coldgate.sql.tree.Expression.Interval;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Row;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells which parts of one statement give the same each time that they are evaluated. */
public final class VolatilityCheck {
    private final Node statement;
    private final Predicate<String> isStoredFunction;
    private @Nullable Boolean volatileAnywhere;

    /** @param isStoredFunction whether some schema has a stored function of a name */
    public VolatilityCheck(Node statement, Predicate<String> isStoredFunction) {
        this.statement = statement;
        this.isStoredFunction = isStoredFunction;
    }

    /** Whether any part of the statement {@linkplain #isVolatile(Node) is volatile}. */
    public boolean isVolatile() {
        if (volatileAnywhere == null) {
            volatileAnywhere = isVolatile(statement);
        }
        return volatileAnywhere;
    }

    /** Whether evaluating the node twice, or for fewer rows, could give another result or leave another trace. */
    public boolean isVolatile(Node node) {
        return node.anyMatch(each -> each instanceof VariableAssignment
                || (each instanceof Opaque && each.has(Variable.class))
                || (each instanceof Call call && isVolatile(call)));
    }

    private boolean isVolatile(Call call) {
        return isStoredFunction.test(call.name())
                || FunctionRegistry.volatility(call) == Volatility.VOLATILE
                || (call.is("LAST_INSERT_ID") && setsInsertId());
    }

    private boolean setsInsertId() {
        return statement.anyMatch(node -> node instanceof Call call
                && call.is("LAST_INSERT_ID")
                && !call.arguments().isEmpty());
    }

    /** Whether the server can evaluate the expression on its own, beforehand, and get what the statement will. */
    public boolean isConstant(Expression expression) {
        return !(expression instanceof Row || expression instanceof Interval || expression instanceof Keyword)
                && !expression.anyMatch(this::varies);
    }

    private boolean varies(Node node) {
        if (node instanceof Call call) {
            return !isSteady(call);
        }
        if (node instanceof Variable variable) {
            return variable.system() || isVolatile();
        }
        return node instanceof ColumnRef
                || node instanceof Star
                || node instanceof Subquery
                || node instanceof Opaque
                || node instanceof VariableAssignment
                || node instanceof FullTextMatch;
    }

    private boolean isSteady(Call call) {
        SqlFunction function = FunctionRegistry.find(call);
        // JSON is compared by rules of its own, even on MariaDB, which describes it as text.
        if (function == null
                || function.kind() != SqlFunction.Kind.SCALAR
                || function.result() == TypeFamily.JSON
                || call.quoted()) {
            return false;
        }
        Volatility volatility = FunctionRegistry.volatility(call);
        return volatility == Volatility.IMMUTABLE
                || volatility == Volatility.CLOCK
                || (call.is("LAST_INSERT_ID") && !isVolatile());
    }
}
