package io.coldgate.plan.aggregate;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.model.TablePlan.Operation;
import io.coldgate.plan.model.TablePlan.Term;
import io.coldgate.plan.prune.FilterPushdown;
import io.coldgate.plan.repair.TypeRepairs;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
    private final List<Span> settled;
    private final Map<Column, TimeBucket> keys = new LinkedHashMap<>();
    private final List<Term> totals = new ArrayList<>(List.of(ROWS));
    private final Map<Span, ScaledAggregate> measured = new LinkedHashMap<>();
    private final List<Span> weighted = new ArrayList<>();

    private PartialAggregates(QueryContext context, TableRef table, List<Span> settled) {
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
                && (context.structure().aggregates(block) || block.distinct())
                && block.tables().stream()
                        .filter(context.archives()::containsKey)
                        .findFirst()
                        .orElseThrow()
                        .equals(table)
                && block.items().stream().noneMatch(context.columns()::isStar)
                && !(block.hasNaturalJoin() || context.numbersRows(block) || context.isVolatile(block.span()));
        PartialAggregates partial = new PartialAggregates(
                context,
                table,
                pushdown.settled().stream().map(Expression::span).toList());
        return eligible && partial.sortAggregates() && partial.findKeys() ? partial : null;
    }

    private boolean sortAggregates() {
        QueryBlock block = table.block();
        for (int i : block.span()
                .indexes()
                .filter(i -> sql.isCall(i) && sql.get(i).in(Keywords.AGGREGATES))
                .toArray()) {
            if (block.tables().stream().anyMatch(derived -> derived.span().contains(i))) {
                continue;
            }
            // An aggregate inside a subquery can belong to this block.
            if (!block.equals(context.structure().blockAt(i))
                    || !sql.get(i).in(Set.of("COUNT", "SUM", "AVG", "MIN", "MAX"))) {
                return false;
            }
            Operation operation = Operation.valueOf(sql.get(i).keyword());
            Span call = new Span(i, sql.after(i + 1));
            Span argument = sql.inside(i + 1);
            ScaledAggregate measure = ScaledAggregate.of(context, table, operation, argument);
            boolean ours = context.columns().uses(argument).values().stream()
                    .anyMatch(use -> use.table().equals(table));
            if (block.outer() != null
                    && !ours
                    && argument.indexes().anyMatch(token -> ColumnName.at(sql, token) != null)) {
                // An aggregate of outer columns alone belongs to the outer block.
                return false;
            }
            boolean ofDoubles =
                    measure != null && isFloating(measure.term().source().type());
            if (operation == Operation.AVG
                    && !ofDoubles
                    && !sql.is(argument.from(), "DISTINCT")
                    && !new AverageRewriteCheck(context, block).isReadAsDecimal(call)) {
                return false;
            }
            if (measure != null && canTotal(measure.term())) {
                measured.put(call, measure);
                (operation == Operation.AVG ? Stream.of(Operation.SUM, Operation.COUNT) : Stream.of(operation))
                        .map(part -> new Term(part, measure.term().column()))
                        .filter(part -> !totals.contains(part))
                        .forEach(totals::add);
            } else if (operation != Operation.MIN
                    && operation != Operation.MAX
                    && !sql.is(argument.from(), "DISTINCT")) {
                // A quotient has hidden digits, and a float's sum depends on how it is added up.
                boolean inexact = sql.has(argument, Set.of("/", "ALL", "SELECT"))
                        || context.columns().uses(argument).values().stream()
                                .anyMatch(use -> isFloating(use.column().type()));
                if (inexact) {
                    return false;
                }
                weighted.add(call);
            }
        }
        return true;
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
                && (term.operation() == Operation.COUNT || !TypeRepairs.mayBeJson(type, sql.dialect()));
    }

    private boolean findKeys() {
        context.columns().uses(table.block().span()).forEach((name, origin) -> {
            if (origin.table().equals(table) && !consumes(name.span().from())) {
                TypeFamily family = origin.column().type().family();
                keys.merge(
                        origin.column(),
                        family == TypeFamily.DATETIME || family == TypeFamily.TIMESTAMP
                                ? TimeBucket.of(sql, name.span())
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

    /** Whether {@link #rewrite} removes the token. */
    public boolean consumes(int index) {
        return Stream.concat(settled.stream(), measured.keySet().stream()).anyMatch(span -> span.contains(index));
    }

    public void rewrite(Edits edits) {
        settled.forEach(conjunct -> edits.replace(conjunct, "TRUE"));
        measured.forEach((call, measure) -> {
            Term term = measure.term();
            edits.replace(
                    call,
                    switch (term.operation()) {
                        case COUNT -> counted(total(term));
                        case AVG ->
                            average(
                                    total(new Term(Operation.SUM, term.column())) + measure.factor(),
                                    total(new Term(Operation.COUNT, term.column())));
                        default -> term.operation() + "(" + total(term) + measure.factor() + ")";
                    });
        });
        String weight = "CAST(COALESCE(" + total(ROWS) + ", 1) AS DECIMAL(20))";
        for (Span call : weighted) {
            Span argument = sql.inside(call.from() + 1);
            String value = "(" + edits.render(argument) + ")";
            String present = sql.is(argument.from(), "*") ? weight : "IF(" + value + " <=> NULL, 0, " + weight + ")";
            edits.replace(
                    call,
                    switch (sql.get(call.from()).keyword()) {
                        case "COUNT" -> counted(present);
                        case "SUM" -> "SUM(" + value + " * " + weight + ")";
                        default -> average(value + " * " + weight, present);
                    });
        }
    }

    private static String counted(String count) {
        return "CAST(COALESCE(SUM(" + count + "), 0) AS SIGNED)";
    }

    private static String average(String sum, String count) {
        return "(SUM(" + sum + ") / NULLIF(SUM(" + count + "), 0))";
    }

    private String total(Term term) {
        return sql.dialect().name(table.alias()) + "." + nameOf(term);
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
