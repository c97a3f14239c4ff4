package io.coldgate.plan.calcite;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.ExpressionTypes;
import io.coldgate.plan.bind.NameBinder;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Is;
import io.coldgate.sql.tree.Expression.Like;
import io.coldgate.sql.tree.Opaque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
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
    private final Statement sql;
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
        this.sql = structure.sql();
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
        return placementsOf(table).stream()
                .map(scan -> scan.stream()
                        .filter(this::survivesRoute)
                        .map(placement -> restriction(placement, table))
                        .toList())
                .toList();
    }

    /** The conditions that the server can apply to the rows of a table which is scanned once, in that table's own names. */
    public Map<Span, RawSql> conditionsOn(TableRef table) {
        List<List<ShapePlan.Placement>> scans = placementsOf(table);
        Map<Span, RawSql> conditions = new LinkedHashMap<>();
        for (ShapePlan.Placement placement : scans.size() == 1 ? scans.get(0) : List.<ShapePlan.Placement>of()) {
            Expression condition = conditionOf(placement);
            Map<Binding, TableColumn> columns = columnsOf(placement, table);
            List<ColumnRef> used = condition.all(ColumnRef.class);
            // IS NULL can find a zero date in a table where it does not in a derived one.
            boolean findsZero = condition.has(Is.class)
                    && columns.values().stream()
                            .anyMatch(column ->
                                    column.family() == null || column.family().hasDate());
            if (placement.route() == ShapePlan.Route.DIRECT
                    && !findsZero
                    && !condition.has(Opaque.class)
                    && used.stream().allMatch(name -> columns.containsKey(names.bind(name)))) {
                Edits edits = new Edits(sql);
                for (ColumnRef name : used) {
                    String column = Objects.requireNonNull(columns.get(names.bind(name)))
                            .name();
                    edits.replace(
                            name,
                            RawSql.format(
                                    "%s.%s",
                                    sql.dialect().name(table.alias()),
                                    sql.dialect().name(column)));
                }
                conditions.put(condition.span(), edits.render(condition));
            }
        }
        return conditions;
    }

    private List<List<ShapePlan.Placement>> placementsOf(TableRef table) {
        int number = normalizer.tables().indexOf(table);
        return plan().scans().stream()
                .filter(scan -> scan.table() == number)
                .map(scan -> scan.restrictions().stream()
                        .sorted(Comparator.comparingInt(ShapePlan.Placement::restriction))
                        .toList())
                .toList();
    }

    /** LIKE tells equal values apart. IS NULL may find a zero date or the last id in one column, and not in its equal. */
    private boolean survivesRoute(ShapePlan.Placement placement) {
        Expression condition = conditionOf(placement);
        return switch (placement.route()) {
            case DIRECT -> true;
            case FOLDED -> !condition.has(Like.class);
            case IMPLIED -> !condition.has(Like.class) && !condition.has(Is.class);
        };
    }

    private Expression conditionOf(ShapePlan.Placement placement) {
        return normalizer.restrictions().get(placement.restriction());
    }

    private Restriction restriction(ShapePlan.Placement placement, TableRef table) {
        Map<Binding, Column> columns = new HashMap<>();
        columnsOf(placement, table)
                .forEach((name, column) -> columns.put(name, Objects.requireNonNull(column.archived())));
        return new Restriction(conditionOf(placement), columns);
    }

    private Map<Binding, TableColumn> columnsOf(ShapePlan.Placement placement, TableRef table) {
        List<Binding> bound = names.bindAll(conditionOf(placement));
        Map<Binding, TableColumn> columns = new HashMap<>();
        for (int i = 0; i < bound.size(); i++) {
            int position = placement.positions().get(i);
            if (position >= 0) {
                columns.put(bound.get(i), names.tables().of(table).get(position));
            }
        }
        return columns;
    }
}
