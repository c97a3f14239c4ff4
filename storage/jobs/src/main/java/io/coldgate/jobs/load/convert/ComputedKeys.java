package io.coldgate.jobs.load.convert;

import io.coldgate.core.table.Column;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Trait;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.stored.ParsedSql;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Tells whether a row would get another key if it were loaded again, and so be stored twice. */
final class ComputedKeys {
    private ComputedKeys() {}

    /** @param computed the expressions of {@code --set}, in their order */
    static boolean areNondeterministic(LoadTable target, Map<Column, String> computed) {
        Set<String> storedFunctions = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        storedFunctions.addAll(computed.isEmpty() ? List.of() : target.storedFunctions());
        // An expression may use an earlier column whose value is itself not repeatable.
        Set<String> varyingColumns = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        for (Map.Entry<Column, String> entry : computed.entrySet()) {
            Node expression =
                    ParsedSql.expression(entry.getValue(), target.version()).root();
            if (expression.anyMatch(node -> mayVary(node, storedFunctions, varyingColumns))) {
                if (target.key().contains(entry.getKey())) {
                    return true;
                }
                varyingColumns.add(entry.getKey().name());
            }
        }
        return target.triggerSetsKey();
    }

    /** Whether the node may give another result in another load, whatever the file says. */
    private static boolean mayVary(Node node, Set<String> storedFunctions, Set<String> varyingColumns) {
        if (node instanceof Call call) {
            Volatility volatility = FunctionRegistry.volatility(call);
            return volatility == Volatility.CLOCK
                    || volatility == Volatility.VOLATILE
                    || FunctionRegistry.has(call, Trait.PER_CONNECTION)
                    || call.is("DEFAULT")
                    || storedFunctions.contains(call.name());
        }
        return node instanceof Subquery
                || node instanceof Opaque
                || (node instanceof ColumnRef column && varyingColumns.contains(column.name()));
    }
}
