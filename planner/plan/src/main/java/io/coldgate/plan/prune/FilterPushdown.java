package io.coldgate.plan.prune;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.filter.ValueRange;
import io.coldgate.core.table.Column;
import io.coldgate.plan.calcite.QueryShape;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the conditions that archived rows must meet to matter to a statement, for one use of a table. */
public final class FilterPushdown {
    private final QueryContext context;
    private final Statement sql;
    private final TableRef table;
    private final ArchivedTableInfo archive;
    private final List<Filter> filters = new ArrayList<>();
    private final List<Expression> settled = new ArrayList<>();

    public FilterPushdown(QueryContext context, TableRef table) {
        this.context = context;
        this.sql = context.sql();
        this.table = table;
        this.archive = context.archive(table);
        if (!context.session().state().ordinaryMode() || !context.uses(Optimisation.PRUNING)) {
            return;
        }
        boolean padded = false;
        for (TableRef level = table; level != null; level = user(level.block())) {
            QueryBlock block = level.block();
            for (TableRef joined : block.tables()) {
                if (block.joinsLeftToRight() && (joined.equals(level) || !joined.leftJoined())) {
                    boolean mayBePadded = padded || (!joined.equals(level) && block.hasOuterJoin());
                    sql.conjuncts(joined.on()).forEach(conjunct -> push(conjunct, mayBePadded, false));
                }
            }
            padded |= block.hasOuterJoin();
            for (Span conjunct : sql.conjuncts(block.clause(Clause.WHERE))) {
                push(conjunct, padded, level.equals(table) && !padded);
            }
        }
    }

    /** The one place that uses the block as a table, if filtering that place's rows is filtering the block's. */
    private @Nullable TableRef user(QueryBlock block) {
        QueryExpression query = block.query();
        boolean transparent = query.only() != null
                && query.users().size() == 1
                && !block.has(Clause.LIMIT)
                && !block.has(Clause.OTHER)
                && !context.numbersRows(block)
                && !context.isVolatile(block.span())
                && !sql.has(block.clause(Clause.GROUP), Set.of("ROLLUP"));
        return transparent ? query.users().get(0) : null;
    }

    /** @param padded whether an outer join can make a row of NULLs where the table's row is taken away */
    private void push(Span conjunct, boolean padded, boolean own) {
        QueryShape shape = QueryShape.ofCondition(sql, conjunct, this::columnOf, !context.isVolatile(sql.all()));
        TablePlan plan = shape == null ? null : context.planning().planner().plan(archive.layout(), shape);
        if (shape == null || plan == null) {
            return;
        }
        if (shape.readsClock()) {
            context.session().stopClock();
        }
        FilterBinder.Bound bound = new FilterBinder(
                        archive::order, context.session().state().zone())
                .bind(
                        plan.where(),
                        new ConstantEvaluator(context.session(), sql)
                                .of(shape.constants().stream()
                                        .map(sql::expressionAt)
                                        .toList()));
        if (!padded || !bound.filter().mayMatch((column, order) -> ValueRange.ONLY_NULLS)) {
            filters.add(bound.filter());
            if (own && bound.exact()) {
                settled.add(sql.expressionAt(conjunct));
            }
        }
    }

    private @Nullable Column columnOf(ColumnName name) {
        ColumnResolver.Origin origin = context.columns().resolve(name);
        return origin != null && origin.filterable() && origin.table().equals(table) ? origin.column() : null;
    }

    public List<Filter> filters() {
        return filters;
    }

    /** The parts of the table's own WHERE that the filters decide completely. */
    public List<Expression> settled() {
        return settled;
    }
}
