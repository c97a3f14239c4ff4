package io.coldgate.plan.calcite;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.table.Column;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.model.UnboundFilter;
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
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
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
    private UnboundFilter where = new UnboundFilter.Junction(true, List.of());
    private @Nullable List<Column> groups;
    private List<TablePlan.SortKey> order = List.of();

    PlanReader(List<Column> columns) {
        this.columns = columns;
    }

    Optional<TablePlan> read(RelRoot root) {
        try {
            List<Term> fields = fields(root.rel);
            return Optional.of(new TablePlan(
                    where,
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
        if (node instanceof org.apache.calcite.rel.core.Filter filter && groups == null) {
            where = condition(filter.getCondition(), false, input);
            return input;
        }
        if (node instanceof Project project) {
            return project.getProjects().stream()
                    .map(field -> term(field, input))
                    .toList();
        }
        if (node instanceof Aggregate aggregate && groups == null) {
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

    private static UnboundFilter condition(RexNode node, boolean negated, List<Term> input) {
        if (!(node instanceof RexCall call)) {
            throw new Declined();
        }
        List<RexNode> operands = call.getOperands();
        return switch (call.getKind()) {
            case AND, OR ->
                new UnboundFilter.Junction(
                        (call.getKind() == SqlKind.AND) != negated,
                        operands.stream()
                                .map(part -> condition(part, negated, input))
                                .toList());
            case NOT -> condition(operands.get(0), !negated, input);
            case IS_NULL, IS_NOT_NULL ->
                new UnboundFilter.NullCheck(
                        term(operands.get(0), input).source(), (call.getKind() == SqlKind.IS_NULL) != negated);
            default -> {
                Comparison operator = comparison(call.getKind());
                yield compare(
                        parts(operands.get(0)), negated ? operator.negated() : operator, parts(operands.get(1)), input);
            }
        };
    }

    private static Comparison comparison(SqlKind kind) {
        return switch (kind) {
            case LESS_THAN -> Comparison.LESS;
            case LESS_THAN_OR_EQUAL -> Comparison.LESS_OR_EQUAL;
            case EQUALS -> Comparison.EQUAL;
            case NOT_EQUALS -> Comparison.NOT_EQUAL;
            case GREATER_THAN_OR_EQUAL -> Comparison.GREATER_OR_EQUAL;
            case GREATER_THAN -> Comparison.GREATER;
            default -> throw new Declined();
        };
    }

    private static List<RexNode> parts(RexNode operand) {
        return operand.isA(SqlKind.ROW) ? ((RexCall) operand).getOperands() : List.of(operand);
    }

    /** Rows compare part by part: {@code (a, b) > (x, y)} is {@code a > x OR a = x AND b > y}. */
    private static UnboundFilter compare(
            List<RexNode> left, Comparison operator, List<RexNode> right, List<Term> input) {
        if (left.size() == 1) {
            return compare(left.get(0), operator, right.get(0), input);
        }
        UnboundFilter rest = compare(left.subList(1, left.size()), operator, right.subList(1, right.size()), input);
        if (operator == Comparison.EQUAL || operator == Comparison.NOT_EQUAL) {
            return new UnboundFilter.Junction(
                    operator == Comparison.EQUAL, List.of(compare(left.get(0), operator, right.get(0), input), rest));
        }
        UnboundFilter decided =
                compare(left.get(0), operator.holds(1) ? Comparison.GREATER : Comparison.LESS, right.get(0), input);
        UnboundFilter tied = compare(left.get(0), Comparison.EQUAL, right.get(0), input);
        return new UnboundFilter.Junction(
                false, List.of(decided, new UnboundFilter.Junction(true, List.of(tied, rest))));
    }

    private static UnboundFilter compare(RexNode left, Comparison operator, RexNode right, List<Term> input) {
        if (left instanceof RexInputRef) {
            return new UnboundFilter.Compared(term(left, input).source(), operator, constant(right));
        }
        return right instanceof RexInputRef
                ? compare(right, operator.mirrored(), left, input)
                : new UnboundFilter.Fixed(constant(left), operator, constant(right));
    }

    private static int constant(RexNode node) {
        if (node instanceof RexCall call && call.getOperator().equals(CalcitePlanner.CONSTANT)) {
            return RexLiteral.intValue(call.getOperands().get(0));
        }
        throw new Declined();
    }
}
