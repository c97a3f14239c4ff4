package io.coldgate.plan.path;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.aggregate.ExactAggregates;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.model.Limit;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.prune.ConditionTranslator;
import io.coldgate.plan.prune.FilterBinder;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the gateway finishes a statement itself, apart from the statement's constants.
 *
 * @param terms the values that a row of the result holds before it is sent
 * @param columns those that the terms are made from
 * @param named those that the statement's text names, which an account needs the grants for even if they cannot matter
 */
public record MergePlan(
        ArchivedTableInfo archive,
        TablePlan tablePlan,
        List<Term> terms,
        List<Column> columns,
        List<Column> named,
        SortOrder order,
        QueryBlock block,
        ConditionTranslator.Translation where) {
    /** The rows that one statement wants. */
    public record Selection(Filter filter, Limit limit) {}

    /** Null unless all that the statement does is on the list of what the gateway can finish. */
    public static @Nullable MergePlan of(QueryContext query) {
        SessionState state = query.session().state();
        QueryBlock block = query.structure().root().only();
        if (!query.uses(Optimisation.MERGE)
                || block == null
                || !readsOneTable(query.structure(), block)
                || !state.ordinaryMode()
                || !Charsets.heldAsUtf8(Objects.requireNonNullElse(state.resultsCharset(), "ascii"))) {
            return null;
        }
        ArchivedTableInfo archive = query.archives().get(block.tables().get(0));
        TablePlan plan = query.plan().tablePlan();
        if (archive == null || plan == null || !computable(plan, archive)) {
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
        if (plan.groups() != null
                && plan.groups().containsAll(archive.layout().key())
                && terms.stream().allMatch(term -> term.operation() == Operation.VALUE)) {
            // Each row is a group of its own, as under an ORM's SELECT DISTINCT t.*.
            plan = new TablePlan(null, plan.outputs(), keys);
            terms = plan.terms();
        }
        SortOrder order = SortOrder.of(keys, terms, archive);
        List<Column> columns = terms.stream()
                .flatMap(term -> Stream.ofNullable(term.column()))
                .distinct()
                .toList();
        List<Column> named = query.sql().root().all(ColumnRef.class).stream()
                .flatMap(name -> Stream.ofNullable(archive.layout().column(name.name())))
                .distinct()
                .toList();
        return order == null ? null : new MergePlan(archive, plan, terms, columns, named, order, block, where);
    }

    /** Whether the block is all of the statement, reads one table, and has no clause that a plan leaves out. */
    private static boolean readsOneTable(QueryStructure structure, QueryBlock block) {
        Select select = block.select();
        return structure.blocks().size() == 1
                && block.tables().size() == 1
                && !block.tables().get(0).partitioned()
                && select.having() == null
                && select.tail().isPlain()
                && select.groupBy().stream().noneMatch(OrderKey::descending);
    }

    private static boolean computable(TablePlan plan, ArchivedTableInfo archive) {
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

    /** Whether it would group every matching row only to keep a page of the groups. */
    public boolean groupsForPage() {
        return tablePlan.groups() != null
                && !tablePlan.order().isEmpty()
                && block.select().limit() != null
                && tablePlan.order().get(0).term().operation() == Operation.VALUE;
    }

    /** Whether the literal there is a constant by itself, which {@link #bind} reads afresh. */
    public boolean takesAnyLiteralAt(Span span) {
        LimitClause limit = block.select().limit();
        return Stream.concat(where.constants().stream(), limit == null ? Stream.empty() : limit.children().stream())
                .anyMatch(constant -> constant.span().equals(span));
    }

    /** Null for a form that only the server knows. */
    private @Nullable Limit limit(SessionProbe session, Statement sql) {
        Limit planned = Limit.of(session, sql, block, session.state().selectLimit());
        LimitClause clause = block.select().limit();
        if (planned == null || clause == null) {
            return planned;
        }
        long offset = number(sql, clause.offset(), planned.offset());
        long count = number(sql, clause.count(), planned.count());
        return offset < 0 || count < 0 ? null : new Limit(offset, count);
    }

    /** This statement's number where the planned one has an operand of LIMIT. Negative if the server may not accept it. */
    private static long number(Statement sql, @Nullable Expression operand, long planned) {
        Expression own = operand instanceof Literal ? sql.expressionAt(operand.span()) : null;
        if (own == null || own.equals(operand)) {
            return planned;
        }
        return own instanceof Literal number
                        && number.kind() == Literal.Kind.INTEGER
                        && number.value().length() < 19
                ? Long.parseLong(number.value())
                : -1;
    }

    /** Null if only the server can compare one of this statement's constants, or must warn of one. */
    public @Nullable Selection bind(SessionProbe session, Statement sql) {
        Limit limit = limit(session, sql);
        ConstantEvaluator values = new ConstantEvaluator(session, sql);
        FilterBinder.Bound bound = new FilterBinder(
                        archive::order, session.state().zone())
                .bind(
                        where.filter(),
                        values.of(where.constants().stream()
                                .map(constant -> sql.expressionAt(constant.span()))
                                .toList()));
        return limit == null || !bound.exact() || values.raisedWarnings() ? null : new Selection(bound.filter(), limit);
    }
}
