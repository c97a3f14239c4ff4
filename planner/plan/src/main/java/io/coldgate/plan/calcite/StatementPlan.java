package io.coldgate.plan.calcite;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.ExpressionTypes;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The plan of one statement: that of its shape, put back into its own tables and conditions. It is made when first needed. */
public final class StatementPlan {
    /**
     * A condition that a table's rows must meet to matter to the statement.
     *
     * @param columns the table's column for each name in the condition that stands for one, perhaps through derived tables
     */
    public record Restriction(Expression condition, Map<Binding, Column> columns) {}

    private final CalcitePlanner planner;
    private final NameBinder names;
    private final QueryNormalizer normalizer;
    private @Nullable ShapePlan plan;

    public StatementPlan(
            CalcitePlanner planner,
            QueryStructure structure,
            NameBinder names,
            ExpressionTypes types,
            VolatilityCheck volatility) {
        this.planner = planner;
        this.names = names;
        this.normalizer = new QueryNormalizer(structure, names, types, volatility);
    }

    private ShapePlan plan() {
        if (plan == null) {
            try {
                plan = planner.plan(normalizer.shape());
            } catch (NoPlanException e) {
                plan = ShapePlan.failed(Objects.requireNonNull(e.getMessage()));
            }
        }
        return plan;
    }

    /** Why the statement has no plan; null if it has one. */
    public @Nullable String failure() {
        return plan().failure();
    }

    /** Null unless the statement reads one table, and only filters, groups and sorts its plain columns. */
    public @Nullable TablePlan tablePlan() {
        return plan().tablePlan();
    }

    /** The restrictions of each scan of an archived table. There is no scan without a plan, nor of a CTE that is not used. */
    public List<List<Restriction>> scansOf(TableRef table) {
        int number = normalizer.tables().indexOf(table);
        return plan().scans().stream()
                .filter(scan -> scan.table() == number)
                .map(scan -> scan.restrictions().stream()
                        .sorted(Comparator.comparingInt(ShapePlan.Placement::restriction))
                        .map(placement -> restriction(placement, table))
                        .toList())
                .toList();
    }

    private Restriction restriction(ShapePlan.Placement placement, TableRef table) {
        Expression condition = normalizer.restrictions().get(placement.restriction());
        List<Binding> bound = names.bindAll(condition);
        Map<Binding, Column> columns = new HashMap<>();
        for (int i = 0; i < bound.size(); i++) {
            int position = placement.positions().get(i);
            if (position >= 0) {
                columns.put(
                        bound.get(i),
                        Objects.requireNonNull(
                                names.tables().of(table).get(position).archived()));
            }
        }
        return new Restriction(condition, columns);
    }
}
