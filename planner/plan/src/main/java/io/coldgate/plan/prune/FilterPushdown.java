package io.coldgate.plan.prune;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.calcite.StatementPlan.Restriction;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction.Volatility;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Gives the filters that archived rows must pass to matter to a statement, for one use of a table. */
public final class FilterPushdown {
    private final QueryContext context;
    private final TableRef table;
    private final List<Filter> filters = new ArrayList<>();
    private final List<Expression> settled = new ArrayList<>();

    public FilterPushdown(QueryContext context, TableRef table) {
        this.context = context;
        this.table = table;
        if (!context.session().state().ordinaryMode() || !context.uses(Optimisation.PRUNING)) {
            return;
        }
        List<Restriction> own = ownRestrictions();
        for (Restriction restriction : own) {
            FilterBinder.Bound bound = bind(restriction);
            add(bound.filter());
            if (bound.exact()) {
                settled.add(restriction.condition());
            }
        }
        // A CTE's table is scanned once for each use of the CTE, and a row matters if any of the scans wants it.
        Set<Restriction> applied = Set.copyOf(own);
        List<List<Filter>> scans = context.plan().scansOf(table).stream()
                .map(scan -> scan.stream()
                        .filter(restriction -> !applied.contains(restriction))
                        .map(restriction -> bind(restriction).filter())
                        .toList())
                .toList();
        if (scans.size() == 1) {
            scans.get(0).forEach(this::add);
        } else if (!scans.isEmpty()) {
            add(Filter.or(scans.stream().map(Filter::and).distinct().toList()));
        }
    }

    /** Where no join can pad the table with NULLs, its block's WHERE applies to its rows with or without a plan. */
    private List<Restriction> ownRestrictions() {
        return table.mayBePadded()
                ? List.of()
                : table.block().select().conjuncts().stream()
                        .map(this::ownRestriction)
                        .toList();
    }

    private Restriction ownRestriction(Expression conjunct) {
        Map<Binding, Column> columns = new HashMap<>();
        for (Binding binding : context.names().bindAll(conjunct)) {
            if (binding instanceof TableColumn column && column.table().equals(table)) {
                columns.put(binding, Objects.requireNonNull(column.archived()));
            }
        }
        return new Restriction(conjunct, columns);
    }

    private void add(Filter filter) {
        if (!filter.equals(Filter.all())) {
            filters.add(filter);
        }
    }

    private FilterBinder.Bound bind(Restriction restriction) {
        ConditionTranslator.Translation translation = ConditionTranslator.translate(
                List.of(restriction.condition()),
                name -> restriction.columns().get(context.names().bind(name)),
                context.volatility());
        if (translation.filter().keepsAll()) {
            return FilterBinder.Bound.UNKNOWN;
        }
        SessionProbe session = context.session();
        if (translation.constants().stream().anyMatch(constant -> FunctionRegistry.calls(constant, Volatility.CLOCK))) {
            session.stopClock();
        }
        return new FilterBinder(context.archive(table)::order, session.state().zone())
                .bind(translation.filter(), new ConstantEvaluator(session, context.sql()).of(translation.constants()));
    }

    public List<Filter> filters() {
        return filters;
    }

    /** The conjuncts of the table's own WHERE that the filters decide completely. */
    public List<Expression> settled() {
        return settled;
    }
}
