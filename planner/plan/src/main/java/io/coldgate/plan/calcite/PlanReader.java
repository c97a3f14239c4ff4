package io.coldgate.plan.calcite;

import io.coldgate.core.table.Column;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelRoot;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.jspecify.annotations.Nullable;

/** Reads a {@link TablePlan} off Calcite's tree, and declines a tree with any node that it does not know. */
final class PlanReader {
    private static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Declined() {
            super(null, null, false, false);
        }
    }

    private final List<Column> columns;
    private @Nullable List<Column> groups;
    private List<TablePlan.SortKey> order = List.of();

    PlanReader(List<Column> columns) {
        this.columns = columns;
    }

    Optional<TablePlan> read(RelRoot root) {
        try {
            List<Term> fields = fields(root.rel);
            return Optional.of(new TablePlan(
                    groups,
                    root.fields.stream()
                            .map(field -> fields.get(field.getKey()))
                            .toList(),
                    order));
        } catch (Declined e) {
            return Optional.empty();
        }
    }

    /** What each of the node's output fields is. */
    private List<Term> fields(RelNode node) {
        if (node instanceof TableScan) {
            return columns.stream().map(Term::of).toList();
        }
        if (node.getInputs().size() != 1) {
            throw new Declined();
        }
        List<Term> input = fields(node.getInput(0));
        if (node instanceof org.apache.calcite.rel.core.Filter && groups == null) {
            return input;
        }
        if (node instanceof Project project) {
            return project.getProjects().stream()
                    .map(field -> term(field, input))
                    .toList();
        }
        if (node instanceof Aggregate aggregate
                && groups == null
                && aggregate.getGroupType() == Aggregate.Group.SIMPLE) {
            groups = aggregate.getGroupSet().asList().stream()
                    .map(field -> input.get(field).source())
                    .distinct()
                    .toList();
            return Stream.concat(
                            aggregate.getGroupSet().asList().stream().map(input::get),
                            aggregate.getAggCallList().stream().map(call -> term(call, input)))
                    .toList();
        }
        if (node instanceof Sort sort) {
            order = sort.getCollation().getFieldCollations().stream()
                    .map(key -> new TablePlan.SortKey(
                            input.get(key.getFieldIndex()), key.getDirection().isDescending()))
                    .toList();
            return input;
        }
        throw new Declined();
    }

    private static Term term(RexNode field, List<Term> input) {
        if (field instanceof RexInputRef reference) {
            return input.get(reference.getIndex());
        }
        throw new Declined();
    }

    private static Term term(AggregateCall call, List<Term> input) {
        if (call.isDistinct() || call.getArgList().size() > 1) {
            throw new Declined();
        }
        Operation operation = switch (call.getAggregation().getKind()) {
            case COUNT -> Operation.COUNT;
            case SUM -> Operation.SUM;
            case AVG -> Operation.AVG;
            case MIN -> Operation.MIN;
            case MAX -> Operation.MAX;
            default -> throw new Declined();
        };
        return new Term(
                operation,
                call.getArgList().isEmpty()
                        ? null
                        : input.get(call.getArgList().get(0)).source());
    }
}
