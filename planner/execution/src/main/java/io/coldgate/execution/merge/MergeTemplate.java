package io.coldgate.execution.merge;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.GuardReader;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.aggregate.ExactAggregates;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.prune.ConditionTranslator;
import io.coldgate.plan.prune.FilterBinder;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that the merge path has worked out about a statement, apart from its constants. It holds for any statement with the
 * same tokens but for its {@linkplain #takesAnyLiteralAt literals}, in a session with the same settings.
 *
 * @param slots for each output, its place among the plan's terms
 * @param columns those that the terms are made from
 * @param sameWidth a further condition that fails if the table has got a column which would be an output
 * @param coldQuery see {@link GuardReader#anyHotQuery}
 */
public record MergeTemplate(
        ArchiveHandle archive,
        TablePlan plan,
        List<Term> terms,
        int[] slots,
        List<Column> columns,
        SortOrder order,
        List<ResultColumn> described,
        List<CellEncoder> encoders,
        QueryBlock block,
        ConditionTranslator.Translation where,
        String sameWidth,
        UnaryOperator<String> coldQuery) {
    /**
     * Null unless all that the statement does is on the list of what the gateway can finish.
     *
     * @param described the statement's columns, from the server, which has thereby accepted it
     */
    public static @Nullable MergeTemplate of(
            StatementContext context, CatalogSnapshot catalog, QueryContext query, List<ResultColumn> described) {
        SessionState state = context.state();
        QueryBlock block = query.structure().root().only();
        if (block == null
                || !readsOneTable(query.structure(), block)
                || !state.ordinaryMode()
                || !Charsets.heldAsUtf8(Objects.requireNonNullElse(state.resultsCharset(), "ascii"))) {
            return null;
        }
        ArchiveHandle archive = catalog.archived(block.tables().get(0).table(state.schema()));
        TablePlan plan = query.plan().tablePlan();
        if (archive == null
                || plan == null
                || plan.outputs().size() != described.size()
                || !computable(plan, archive)) {
            return null;
        }
        ConditionTranslator.Translation where = ConditionTranslator.translate(
                block.select().conjuncts(), name -> archive.layout().column(name.name()), query.volatility());
        if (!where.filter().isKnown()) {
            return null;
        }
        List<TablePlan.SortKey> keys = plan.order();
        if (keys.isEmpty() && plan.groups() != null && !block.select().groupBy().isEmpty()) {
            // MariaDB sorts groups unasked, and people rely on it. MySQL promises no order.
            keys = plan.groups().stream()
                    .map(column -> new TablePlan.SortKey(Term.of(column), false))
                    .toList();
        }
        List<Term> terms = plan.terms();
        SortOrder order = SortOrder.of(keys, terms, archive);
        List<CellEncoder> encoders = IntStream.range(0, described.size())
                .mapToObj(i -> Stream.ofNullable(CellEncoder.of(plan.outputs().get(i), described.get(i), context)))
                .flatMap(Function.identity())
                .toList();
        List<Column> columns = terms.stream()
                .flatMap(term -> Stream.ofNullable(term.column()))
                .distinct()
                .toList();
        return order == null || encoders.size() < described.size()
                ? null
                : new MergeTemplate(
                        archive,
                        plan,
                        terms,
                        plan.outputs().stream().mapToInt(terms::indexOf).toArray(),
                        columns,
                        order,
                        described,
                        encoders,
                        block,
                        where,
                        block.select().items().stream().anyMatch(item -> item.expression() instanceof Star)
                                ? sameWidth(archive)
                                : "",
                        new GuardReader(context, archive).anyHotQuery(columns));
    }

    /** Whether the block is all of the statement, reads one table, and has no clause that a plan leaves out. */
    private static boolean readsOneTable(QueryStructure structure, QueryBlock block) {
        Select select = block.select();
        return structure.blocks().size() == 1
                && block.tables().size() == 1
                && !block.tables().get(0).partitioned()
                && select.having() == null
                && select.tail().isPlain()
                && !select.countsFoundRows()
                && select.groupBy().stream().noneMatch(OrderKey::descending);
    }

    private static boolean computable(TablePlan plan, ArchiveHandle archive) {
        // An average is sorted as it is printed, so it must be printed.
        return plan.groups() == null
                || plan.terms().stream()
                        .allMatch(term -> term.operation() == Operation.VALUE
                                ? archive.order(term.source()) != null
                                        && term.source().type().family() != TypeFamily.BIT
                                : ExactAggregates.supports(term, archive)
                                        && (term.operation() != Operation.AVG
                                                || plan.outputs().contains(term)));
    }

    private static String sameWidth(ArchiveHandle archive) {
        return archive.layout().columns().stream()
                .filter(column -> !column.invisible())
                .map(column -> "NULL")
                .collect(joining(
                        ", ", " AND ((SELECT * FROM " + archive.name().sql() + " LIMIT 0) <=> (", ")) IS NOT NULL"));
    }

    /** Whether the literal there is a constant by itself, which {@link #bind} reads afresh. */
    public boolean takesAnyLiteralAt(Span span) {
        return where.constants().stream().anyMatch(constant -> constant.span().equals(span));
    }

    /** Null if only the server can compare one of this statement's constants, or must warn of one. */
    public @Nullable MergeRead bind(ReadContext readContext, StatementContext context, Statement sql) {
        Limit limit = Limit.of(context, sql, block, context.state().selectLimit());
        ConstantEvaluator values = new ConstantEvaluator(context, sql);
        FilterBinder.Bound bound = new FilterBinder(
                        archive::order, context.state().zone())
                .bind(
                        where.filter(),
                        values.of(where.constants().stream()
                                .map(constant -> sql.expressionAt(constant.span()))
                                .toList()));
        return limit == null || !bound.exact() || values.raisedWarnings()
                ? null
                : new MergeRead(readContext, context, this, bound.filter(), limit);
    }
}
