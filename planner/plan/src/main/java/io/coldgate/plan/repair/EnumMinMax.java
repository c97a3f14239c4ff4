package io.coldgate.plan.repair;

import static java.util.Objects.requireNonNull;

import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** MIN and MAX of an ENUM or SET, which have the column's order and number only when read from a temporary table. */
final class EnumMinMax {
    private EnumMinMax() {}

    /** The aggregate MIN or MAX whose whole argument is the value, or null. */
    static @Nullable Call callAround(Statement sql, Expression value) {
        Call call = sql.callAround(value, "MIN", "MAX");
        return call != null && call.window() == null ? call : null;
    }

    /** Refuses to take the number of a MIN or MAX unless every plan has put it in a temporary table by then. */
    static void requireStored(QueryContext context, Origin origin, Expression use) {
        QueryBlock block = origin.extremeOf();
        if (block == null) {
            return;
        }
        boolean inBlock = block.select().contains(use)
                || block.query().outerOrderBy().stream().anyMatch(key -> key.contains(use));
        // A condition on a derived table may be moved into it, ahead of the temporary table.
        boolean stored = inBlock
                ? block.select().orderBy().stream()
                        .anyMatch(key -> key.expression().unwrapped().equals(use))
                : !isInCondition(context, use);
        if (!stored || block.select().rollup()) {
            throw Refusal.TYPE_USE.of(
                    origin.column().type().family(),
                    origin.column().name(),
                    "take MIN or MAX of CONCAT(%1$s) for labels or of %1$s + 0 for numbers"
                            .formatted(origin.column().name()));
        }
    }

    private static boolean isInCondition(QueryContext context, Expression use) {
        Select select = requireNonNull(context.structure().blockOf(use)).select();
        return Stream.<@Nullable Node>of(select.from(), select.where(), select.having())
                .anyMatch(clause -> clause != null && clause.contains(use));
    }
}
