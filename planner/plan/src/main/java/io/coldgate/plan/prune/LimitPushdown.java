package io.coldgate.plan.prune;

import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells whether a block's ORDER BY and LIMIT can be applied to the scan of its table. */
public final class LimitPushdown {
    private LimitPushdown() {}

    /** Whether the block does nothing with the table's matching rows but order and limit them. */
    public static boolean takesFirstRows(QueryContext context, TableRef table) {
        QueryBlock block = table.block();
        Statement sql = context.sql();
        return block.has(Clause.LIMIT)
                && block.tables().size() == 1
                && !(context.structure().aggregates(block)
                        || block.distinct()
                        || block.has(Clause.HAVING)
                        || block.countsFoundRows())
                && !(context.numbersRows(block) || context.isVolatile(block.span()))
                && block.span()
                        .indexes()
                        .noneMatch(i -> sql.isCall(i) && sql.get(i).in(Keywords.AGGREGATES));
    }

    /** Null unless every key is a column of the table. */
    public static @Nullable List<TablePlan.SortKey> sortKeys(QueryContext context, TableRef table) {
        Statement sql = context.sql();
        List<TablePlan.SortKey> keys = new ArrayList<>();
        for (Span key : sql.list(table.block().clause(Clause.ORDER))) {
            Span expression = sql.withoutDirection(key);
            QueryBlock.Item item = context.columns().itemAt(table.block(), expression);
            ColumnName name = ColumnName.of(sql, item == null ? expression : item.expression());
            ColumnResolver.Origin origin =
                    name == null ? null : context.columns().resolve(name);
            if (origin == null || !origin.table().equals(table)) {
                return null;
            }
            keys.add(new TablePlan.SortKey(TablePlan.Term.of(origin.column()), sql.is(key.to() - 1, "DESC")));
        }
        return keys;
    }
}
