package io.coldgate.plan.page;

import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.OrderKey;
import java.util.List;

/** Removes each ORDER BY that cannot change a result, since it would keep rows from being counted in the gateway. */
public final class IdleOrderRemover {
    private IdleOrderRemover() {}

    public static Statement apply(QueryStructure structure, VolatilityCheck volatility) {
        Statement sql = structure.sql();
        Edits edits = new Edits(sql);
        for (QueryBlock block : structure.blocks()) {
            List<OrderKey> keys = block.select().orderBy();
            if (!keys.isEmpty()
                    && keys.stream().allMatch(key -> isInert(key.expression()))
                    && isIdle(sql, block)
                    && !volatility.isVolatile()) {
                edits.removeOrderBy(keys);
            }
        }
        return edits.apply();
    }

    /** Whether evaluating the key can raise no error or warning, and makes no block aggregate. */
    private static boolean isInert(Expression key) {
        return key.unwrapped() instanceof ColumnRef || key.unwrapped() instanceof Literal;
    }

    private static boolean isIdle(Statement sql, QueryBlock block) {
        LimitClause limit = block.select().limit();
        if (hasOneRow(block)) {
            return limit == null || limit.plain();
        }
        if (limit != null || !block.equals(block.query().only())) {
            return false;
        }
        return block.query().users().isEmpty()
                ? block.ignoresDuplicates(sql)
                : block.query().users().stream().allMatch(user -> onlyCounts(user.block()));
    }

    private static boolean hasOneRow(QueryBlock block) {
        return block.select().groupBy().isEmpty()
                && block.aggregates()
                && !block.hasWindowFunction()
                && block.outer() == null;
    }

    private static boolean onlyCounts(QueryBlock block) {
        return hasOneRow(block)
                && block.select().having() == null
                && block.select().items().stream()
                        .allMatch(item -> item.expression().unwrapped() instanceof Call call && call.is("COUNT"));
    }
}
