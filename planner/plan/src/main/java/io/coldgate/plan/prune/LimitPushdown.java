package io.coldgate.plan.prune;

import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells whether a block's ORDER BY and LIMIT can be applied to the scan of its table. */
public final class LimitPushdown {
    private LimitPushdown() {}

    /** Whether the block does nothing with the table's matching rows but order and limit them. */
    public static boolean takesFirstRows(QueryContext context, TableRef table) {
        QueryBlock block = table.block();
        Select select = block.select();
        return select.limit() != null
                && select.limit().plain()
                && block.tables().size() == 1
                && select.having() == null
                && !(block.aggregates() || block.distinct() || block.countsFoundRows() || block.hasWindowFunction())
                && !context.volatility().isVolatile(select)
                // An aggregate inside a subquery can belong to this block.
                && !select.anyMatch(FunctionRegistry::callsAggregate);
    }

    /** Null unless every key is a column of the table. */
    public static @Nullable List<TablePlan.SortKey> sortKeys(QueryContext context, TableRef table) {
        List<TablePlan.SortKey> keys = new ArrayList<>();
        for (OrderKey key : table.block().select().orderBy()) {
            OutputColumn output = context.names().outputAt(key.expression(), table.block());
            ColumnResolver.Origin origin = output == null
                    ? context.columns().resolve(key.expression())
                    : context.columns().originOf(output);
            if (origin == null || !origin.table().equals(table)) {
                return null;
            }
            keys.add(new TablePlan.SortKey(TablePlan.Term.of(origin.column()), key.descending()));
        }
        return keys;
    }
}
