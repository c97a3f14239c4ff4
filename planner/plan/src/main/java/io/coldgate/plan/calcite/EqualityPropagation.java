package io.coldgate.plan.calcite;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalFilter;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;

/**
 * Carries restrictions across the equalities of joins, so that {@code a.id = b.id AND a.id = 3} restricts {@code b} too.
 * Calcite's own rule would cross any equality, and leave no sign of it.
 */
final class EqualityPropagation {
    /** The restriction with this number is true of a field, or of a value that equals it. */
    private record Fact(RexLiteral restriction, int field) {}

    private boolean changed;

    boolean changed() {
        return changed;
    }

    /** The plan with a filter over each input of a join that the other input implies something for. */
    RelNode apply(RelNode node) {
        List<RelNode> inputs =
                new ArrayList<>(node.getInputs().stream().map(this::apply).toList());
        if (node instanceof Join join) {
            int leftWidth = join.getLeft().getRowType().getFieldCount();
            Set<Fact> left = factsOf(inputs.get(0));
            Set<Fact> right = factsOf(inputs.get(1));
            for (RexNode conjunct : RelOptUtil.conjunctions(join.getCondition())) {
                List<Integer> fields = equalFields(conjunct);
                if (fields.size() == 2 && fields.get(0) < leftWidth && fields.get(1) >= leftWidth) {
                    int ofLeft = fields.get(0);
                    int ofRight = fields.get(1) - leftWidth;
                    // An outer join keeps the rows of one side whether they match or not.
                    if (!join.getJoinType().generatesNullsOnRight()) {
                        inputs.set(0, restricted(inputs.get(0), ofLeft, left, right, ofRight));
                    }
                    if (!join.getJoinType().generatesNullsOnLeft()) {
                        inputs.set(1, restricted(inputs.get(1), ofRight, right, left, ofLeft));
                    }
                }
            }
        }
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    /** The fields that an equality compares, in ascending order. */
    private static List<Integer> equalFields(RexNode conjunct) {
        return MySqlOperators.kindOf(conjunct) != MySqlOperators.Kind.EQUALITY
                ? List.of()
                : ((RexCall) conjunct)
                        .getOperands().stream()
                                .filter(RexInputRef.class::isInstance)
                                .map(operand -> ((RexInputRef) operand).getIndex())
                                .sorted()
                                .toList();
    }

    /** The input, filtered by what the other side's field is known to meet. Adds that to its own facts. */
    private RelNode restricted(RelNode input, int field, Set<Fact> own, Set<Fact> others, int otherField) {
        RexBuilder builder = input.getCluster().getRexBuilder();
        List<RexNode> implied = new ArrayList<>();
        for (Fact fact : others) {
            if (fact.field() == otherField && own.add(new Fact(fact.restriction(), field))) {
                implied.add(builder.makeCall(
                        MySqlOperators.IMPLIED, fact.restriction(), builder.makeInputRef(input, field)));
            }
        }
        changed |= !implied.isEmpty();
        return implied.isEmpty() ? input : LogicalFilter.create(input, RexUtil.composeConjunction(builder, implied));
    }

    /** What holds for every row that the node gives. */
    private static Set<Fact> factsOf(RelNode node) {
        Set<Fact> facts = new LinkedHashSet<>();
        if (node instanceof Filter filter) {
            facts.addAll(factsOf(filter.getInput()));
            for (RexNode conjunct : RelOptUtil.conjunctions(filter.getCondition())) {
                RexCall call = MySqlOperators.asRestriction(conjunct);
                if (call != null
                        && call.getOperands().size() == 2
                        && call.getOperands().get(1) instanceof RexInputRef field) {
                    facts.add(new Fact((RexLiteral) call.getOperands().get(0), field.getIndex()));
                }
            }
        } else if (node instanceof Project project) {
            for (Fact fact : factsOf(project.getInput())) {
                for (int i = 0; i < project.getProjects().size(); i++) {
                    if (project.getProjects().get(i) instanceof RexInputRef field && field.getIndex() == fact.field()) {
                        facts.add(new Fact(fact.restriction(), i));
                    }
                }
            }
        } else if (node instanceof Join join) {
            int leftWidth = join.getLeft().getRowType().getFieldCount();
            if (!join.getJoinType().generatesNullsOnLeft()) {
                facts.addAll(factsOf(join.getLeft()));
            }
            if (!join.getJoinType().generatesNullsOnRight()) {
                factsOf(join.getRight())
                        .forEach(fact -> facts.add(new Fact(fact.restriction(), leftWidth + fact.field())));
            }
        } else if (node instanceof Sort sort) {
            facts.addAll(factsOf(sort.getInput()));
        }
        return facts;
    }
}
