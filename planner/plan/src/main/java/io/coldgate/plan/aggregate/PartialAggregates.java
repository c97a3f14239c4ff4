package io.coldgate.plan.aggregate;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.prune.FilterPushdown;
import io.coldgate.plan.repair.JsonRepairs;
import io.coldgate.plan.resolve.ColumnResolver;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.TableExpression.TableFactor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Archived rows folded in the gateway, for a block that aggregates them anyway.
 *
 * <p>Rows that the block's expressions cannot tell apart become one row, with a count and the totals of the columns
 * that are only aggregated. Times are rounded down as far as the date functions around them allow. MySQL then evaluates
 * every expression itself, over few rows, with its aggregates rewritten to add up the totals.
 */
public final class PartialAggregates {
    private static final Term ROWS = new Term(Operation.COUNT, null);

    private final QueryContext context;
    private final Statement sql;
    private final TableRef table;
    private final ArchivedTableInfo archive;
    private final List<Expression> settled;
    private final Map<Column, TimeBucket> keys = new LinkedHashMap<>();
    private final List<Term> totals = new ArrayList<>(List.of(ROWS));
    private final Map<Call, ScaledAggregate> totalled = new LinkedHashMap<>();

    /** The aggregates that MySQL computes itself, counting each row as often as the rows that it stands for. */
    private final List<Call> weighted = new ArrayList<>();

    private PartialAggregates(QueryContext context, TableRef table, List<Expression> settled) {
        this.context = context;
        this.sql = context.sql();
        this.table = table;
        this.archive = context.archive(table);
        this.settled = settled;
    }

    /** Null if folding rows could change the block's result, or would fold none. */
    public static @Nullable PartialAggregates of(QueryContext context, TableRef table, FilterPushdown pushdown) {
        QueryBlock block = table.block();
        boolean eligible = context.uses(Optimisation.PARTIAL_AGGREGATES)
                && (block.aggregates() || block.distinct())
                && block.tables().stream()
                        .filter(context.archives()::containsKey)
                        .findFirst()
                        .orElseThrow()
                        .equals(table)
                && !(block.hasStar() || block.hasNaturalJoin() || block.hasWindowFunction())
                && !context.volatility().isVolatile(block.select());
        PartialAggregates partial = new PartialAggregates(context, table, pushdown.settled());
        return eligible && partial.planAggregates() && partial.findKeys() ? partial : null;
    }

    private boolean planAggregates() {
        for (Call call : table.block().select().all(Call.class, node -> !(node instanceof TableFactor))) {
            if (FunctionRegistry.callsAggregate(call) && !plan(call)) {
                return false;
            }
        }
        return true;
    }

    /** Returns false if the aggregate cannot be computed from folded rows. */
    private boolean plan(Call call) {
        QueryBlock block = table.block();
        // An aggregate inside a subquery can belong to this block.
        if (!block.equals(context.structure().blockOf(call)) || !call.is("COUNT", "SUM", "AVG", "MIN", "MAX")) {
            return false;
        }
        Collection<ColumnResolver.Origin> columns = context.columns().uses(call).values();
        // An aggregate of outer columns alone belongs to the outer block.
        if (block.outer() != null
                && call.has(ColumnRef.class)
                && columns.stream().noneMatch(origin -> origin.table().equals(table))) {
            return false;
        }
        if (call.distinct()) {
            return true;
        }
        Operation operation = Operation.valueOf(call.builtinName());
        Expression argument = call.arguments().get(0);
        ScaledAggregate scaled = ScaledAggregate.of(context, table, operation, argument);
        boolean ofDoubles = scaled != null && isFloating(scaled.term().source().type());
        if (operation == Operation.AVG
                && !ofDoubles
                && !new AverageRewriteCheck(context, block).isReadAsDecimal(call)) {
            return false;
        }
        if (scaled != null && canTotal(scaled.term())) {
            totalled.put(call, scaled);
            (operation == Operation.AVG ? Stream.of(Operation.SUM, Operation.COUNT) : Stream.of(operation))
                    .map(part -> new Term(part, scaled.term().column()))
                    .filter(part -> !totals.contains(part))
                    .forEach(totals::add);
        } else if (operation != Operation.MIN && operation != Operation.MAX) {
            // A float's sum depends on how it is added up.
            if (argument.anyMatch(PartialAggregates::mayHideDigits)
                    || columns.stream()
                            .anyMatch(origin -> isFloating(origin.column().type()))) {
                return false;
            }
            weighted.add(call);
        }
        return true;
    }

    /** A quotient has more digits than its type shows, and multiplying it by a count would bring them out. */
    private static boolean mayHideDigits(Node node) {
        return (node instanceof Binary binary && binary.operator() == Operator.DIVIDE)
                || node instanceof Subquery
                || (node instanceof Opaque opaque && !opaque.isLiteral());
    }

    public static boolean isFloating(ColumnType type) {
        return type.family() == TypeFamily.FLOAT || type.family() == TypeFamily.DOUBLE;
    }

    private boolean canTotal(Term term) {
        ColumnType type = term.source().type();
        if (isFloating(type)) {
            // The server's own sum depends on the order of the rows as well.
            return term.operation() != Operation.MIN && term.operation() != Operation.MAX && type.precision() == 0;
        }
        return ExactAggregates.supports(term, archive)
                && (term.operation() == Operation.COUNT || !JsonRepairs.mayBeJson(type, sql.dialect()));
    }

    private boolean findKeys() {
        context.columns().uses(table.block().select()).forEach((name, origin) -> {
            if (origin.table().equals(table) && !removes(name)) {
                TypeFamily family = origin.column().type().family();
                keys.merge(
                        origin.column(),
                        family == TypeFamily.DATETIME || family == TypeFamily.TIMESTAMP
                                ? TimeBucket.of(sql, name)
                                : TimeBucket.EXACT,
                        TimeBucket::and);
            }
        });
        table.block().tables().stream()
                .flatMap(joined -> joined.using().stream())
                .flatMap(shared -> Stream.ofNullable(archive.layout().column(shared)))
                .forEach(column -> keys.put(column, TimeBucket.EXACT));
        return !archive.layout().key().stream().allMatch(column -> TimeBucket.EXACT.equals(keys.get(column)));
    }

    /** Whether {@link #rewrite} removes the node. */
    public boolean removes(Node node) {
        return Stream.concat(settled.stream(), totalled.keySet().stream()).anyMatch(part -> part.contains(node));
    }

    public void rewrite(Edits edits) {
        settled.forEach(conjunct -> edits.replace(conjunct, RawSql.of("TRUE")));
        totalled.forEach((call, scaled) -> {
            Term term = scaled.term();
            edits.replace(
                    call,
                    switch (term.operation()) {
                        case COUNT -> counted(total(term));
                        case AVG ->
                            average(
                                    total(new Term(Operation.SUM, term.column()))
                                            .concat(scaled.factor()),
                                    total(new Term(Operation.COUNT, term.column())));
                        default -> RawSql.format("%s(%s%s)", term.operation(), total(term), scaled.factor());
                    });
        });
        RawSql weight = RawSql.format("CAST(COALESCE(%s, 1) AS DECIMAL(20))", total(ROWS));
        for (Call call : weighted) {
            Expression argument = call.arguments().get(0);
            RawSql value = RawSql.format("(%s)", edits.render(argument));
            RawSql present = argument instanceof Star ? weight : RawSql.format("IF(%s <=> NULL, 0, %s)", value, weight);
            edits.replace(
                    call,
                    switch (call.builtinName()) {
                        case "COUNT" -> counted(present);
                        case "SUM" -> RawSql.format("SUM(%s * %s)", value, weight);
                        default -> average(RawSql.format("%s * %s", value, weight), present);
                    });
        }
    }

    private static RawSql counted(RawSql count) {
        return RawSql.format("CAST(COALESCE(SUM(%s), 0) AS SIGNED)", count);
    }

    private static RawSql average(RawSql sum, RawSql count) {
        return RawSql.format("(SUM(%s) / NULLIF(SUM(%s), 0))", sum, count);
    }

    private RawSql total(Term term) {
        return RawSql.format("%s.%s", sql.dialect().name(table.alias()), nameOf(term));
    }

    /** The column that holds one of the {@link #totals}. */
    public String nameOf(Term term) {
        return "_coldgate_total" + totals.indexOf(term);
    }

    /** The columns that rows are grouped by, each with the span of time that its values are rounded down to. */
    public Map<Column, TimeBucket> keys() {
        return Collections.unmodifiableMap(keys);
    }

    /** The aggregates that are computed for each group. */
    public List<Term> totals() {
        return Collections.unmodifiableList(totals);
    }
}
