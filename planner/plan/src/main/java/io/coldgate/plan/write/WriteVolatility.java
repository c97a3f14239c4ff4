package io.coldgate.plan.write;

import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Variable;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.SessionCommand.VariableSetting;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells which parts of a write Coldgate may evaluate beforehand. It is more lenient than the check for reads in one
 * respect: a whole UUID is allowed, because the one that the statement gets is as absent from the archive as any other.
 */
public final class WriteVolatility {
    private final Node statement;
    private final Predicate<String> isStoredFunction;
    private @Nullable Boolean assignsVariables;

    /** @param isStoredFunction whether some schema has a stored function of a name */
    public WriteVolatility(WriteStatement write, Predicate<String> isStoredFunction) {
        this.statement = write.node();
        this.isStoredFunction = isStoredFunction;
    }

    /** Whether any part of the statement {@linkplain #isVolatile(Node) is volatile}. */
    public boolean isVolatile() {
        return isVolatile(statement);
    }

    /** Whether evaluating the node now and again in the statement could differ in a way that matters, or leave a trace. */
    public boolean isVolatile(Node node) {
        return node.anyMatch(each -> (each instanceof Variable && assignsVariables())
                        || (each instanceof Call call && isVolatile(call)))
                || (hasUuid(node) && node.anyMatch(WriteVolatility::mayShorten));
    }

    /** Whether the node could choose other rows the next time. */
    public boolean isRandom(Node node) {
        return isVolatile(node) || hasUuid(node);
    }

    /** Whether a function that the statement calls may set a variable, or what {@code LAST_INSERT_ID()} returns. */
    public boolean callsMaySetVariables() {
        return statement.anyMatch(node -> node instanceof Call call
                && (isStoredFunction.test(call.name())
                        || (call.is("LAST_INSERT_ID") && !call.arguments().isEmpty())));
    }

    public static boolean hasUuid(Node node) {
        return node.anyMatch(WriteVolatility::isUuid);
    }

    public static boolean isUuid(Node node) {
        return node instanceof Call call && FunctionRegistry.has(call, Trait.NEVER_REPEATS);
    }

    private boolean isVolatile(Call call) {
        return isStoredFunction.test(call.name())
                || (FunctionRegistry.volatility(call) == Volatility.VOLATILE && !isUuid(call));
    }

    private static boolean mayShorten(Node node) {
        return node instanceof Opaque
                || (node instanceof Binary binary && binary.operator() == Operator.MOD)
                || (node instanceof Call call && FunctionRegistry.has(call, Trait.SHORTENS));
    }

    private boolean assignsVariables() {
        if (assignsVariables == null) {
            assignsVariables = statement.anyMatch(WriteVolatility::mayChangeVariable);
        }
        return assignsVariables;
    }

    /** {@code SET @a = (SELECT ...)} can run twice, but {@code SET @a = @a + (SELECT ...)} cannot. */
    private static boolean mayChangeVariable(Node node) {
        return node instanceof VariableAssignment
                || (node instanceof Opaque && node.has(Variable.class))
                || (node instanceof VariableSetting setting && setting.value().has(Variable.class));
    }
}
