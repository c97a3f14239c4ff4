package io.coldgate.plan.calcite;

import io.coldgate.plan.calcite.ShapePlan.Placement;
import io.coldgate.plan.calcite.ShapePlan.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.calcite.plan.Contexts;
import org.apache.calcite.plan.RelOptCostImpl;
import org.apache.calcite.plan.RelOptRule;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.RelRule;
import org.apache.calcite.plan.hep.HepPlanner;
import org.apache.calcite.plan.hep.HepProgram;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.rules.CoreRules;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.tools.RelBuilder;
import org.apache.calcite.tools.RelBuilderFactory;
import org.jspecify.annotations.Nullable;

/** Moves a plan's conditions towards its tables with Calcite's rules, and lists the restrictions that reach each. */
final class FilterPlacement {
    private static final RelBuilderFactory BUILDERS =
            RelBuilder.proto(Contexts.of(RelBuilder.Config.DEFAULT.withSimplify(false)));

    /** Each round carries a restriction across one more join. */
    private static final int MAX_EQUALITY_ROUNDS = 4;

    /** A shape hides each column whose type a UNION may change, since that would change a comparison's meaning. */
    private static final HepProgram RULES = HepProgram.builder()
            .addRuleCollection(Stream.<RelRule<?>>of(
                            CoreRules.FILTER_MERGE,
                            CoreRules.FILTER_INTO_JOIN,
                            CoreRules.JOIN_CONDITION_PUSH,
                            CoreRules.FILTER_CORRELATE,
                            CoreRules.FILTER_PROJECT_TRANSPOSE,
                            CoreRules.FILTER_SET_OP_TRANSPOSE,
                            CoreRules.FILTER_AGGREGATE_TRANSPOSE)
                    .<RelOptRule>map(
                            rule -> rule.config.withRelBuilderFactory(BUILDERS).toRule())
                    .toList())
            .build();

    private final List<ShapePlan.TableScan> scans = new ArrayList<>();

    /** For each table's number, the restrictions that would reach it by {@link Route#FOLDED}. */
    private final Map<Integer, Set<Integer>> folded = new HashMap<>();

    private FilterPlacement() {}

    static List<ShapePlan.TableScan> scansOf(RelNode plan) {
        FilterPlacement placement = new FilterPlacement();
        placement.addQuery(plan);
        return placement.scans;
    }

    private void addQuery(RelNode query) {
        Map<Integer, List<Placement>> constant = new HashMap<>();
        findConstantRestrictions(query, List.of(), constant);
        findFoldedRestrictions(query, Set.of(), Set.of());
        RelNode plan = pushDown(query);
        for (int round = 0; round < MAX_EQUALITY_ROUNDS; round++) {
            EqualityPropagation propagation = new EqualityPropagation();
            RelNode propagated = propagation.apply(plan);
            if (!propagation.changed()) {
                break;
            }
            plan = pushDown(propagated);
        }
        addScans(plan, List.of(), constant);
    }

    private static RelNode pushDown(RelNode query) {
        HepPlanner planner = new HepPlanner(RULES, null, true, null, RelOptCostImpl.FACTORY);
        planner.setRoot(query);
        return planner.findBestExp();
    }

    /** @param beyondFold those of the restrictions above that have a grouping or a set operation between them and the node */
    private void findFoldedRestrictions(RelNode node, Set<Integer> above, Set<Integer> beyondFold) {
        folded.computeIfAbsent(numberOf(node), unused -> new HashSet<>()).addAll(beyondFold);
        Set<Integer> all = new HashSet<>(above);
        restrictions(node instanceof Join join ? join.getCondition() : conditionOf(node))
                .forEach(each -> all.add(each.restriction()));
        boolean folds = node instanceof Aggregate || node instanceof SetOp;
        node.getInputs().forEach(input -> findFoldedRestrictions(input, all, folds ? all : beyondFold));
    }

    /** The rules give {@code WHERE 1 = 0} to one side of a join, but it makes every table below it needless. */
    private static void findConstantRestrictions(
            RelNode node, List<Placement> above, Map<Integer, List<Placement>> byTable) {
        List<Placement> all = Stream.concat(
                        above.stream(),
                        restrictions(conditionOf(node)).stream()
                                .filter(each -> each.positions().isEmpty()))
                .toList();
        if (numberOf(node) >= 0) {
            byTable.merge(
                    numberOf(node),
                    all,
                    (one, other) -> one.stream().filter(other::contains).toList());
        }
        node.getInputs().forEach(input -> findConstantRestrictions(input, all, byTable));
    }

    /** @param above the restrictions in the filters that stand directly over the node */
    private void addScans(RelNode node, List<Placement> above, Map<Integer, List<Placement>> constant) {
        int table = numberOf(node);
        if (table >= 0) {
            scans.add(new ShapePlan.TableScan(
                    table,
                    Stream.concat(above.stream(), constant.getOrDefault(table, List.of()).stream())
                            .map(each -> routed(each, table))
                            .distinct()
                            .toList()));
        }
        List<Placement> passed = node instanceof Filter
                ? Stream.concat(above.stream(), restrictions(conditionOf(node)).stream())
                        .toList()
                : List.of();
        node.getInputs().forEach(input -> addScans(input, passed, constant));
        node.accept(new RexShuttle() {
            @Override
            public RexNode visitSubQuery(RexSubQuery subquery) {
                addQuery(subquery.rel);
                return super.visitSubQuery(subquery);
            }
        });
    }

    private Placement routed(Placement placement, int table) {
        return placement.route() == Route.DIRECT
                        && folded.getOrDefault(table, Set.of()).contains(placement.restriction())
                ? new Placement(placement.restriction(), placement.positions(), Route.FOLDED)
                : placement;
    }

    /** Negative unless the node scans one of the statement's tables. */
    private static int numberOf(RelNode node) {
        CalcitePlanner.ShapeTable table =
                node instanceof TableScan scan ? scan.getTable().unwrap(CalcitePlanner.ShapeTable.class) : null;
        return table == null ? -1 : table.number();
    }

    private static @Nullable RexNode conditionOf(RelNode node) {
        return node instanceof Filter filter ? filter.getCondition() : null;
    }

    private static List<Placement> restrictions(@Nullable RexNode condition) {
        List<Placement> found = new ArrayList<>();
        for (RexNode conjunct : RelOptUtil.conjunctions(condition)) {
            RexCall call = MySqlOperators.asRestriction(conjunct);
            if (call != null) {
                found.add(new Placement(
                        RexLiteral.intValue(call.getOperands().get(0)),
                        call.getOperands().stream()
                                .skip(1)
                                .map(operand -> operand instanceof RexInputRef column ? column.getIndex() : -1)
                                .toList(),
                        MySqlOperators.kindOf(call) == MySqlOperators.Kind.IMPLIED_RESTRICTION
                                ? Route.IMPLIED
                                : Route.DIRECT));
            }
        }
        return found;
    }
}
