package io.coldgate.execution.hot;

import io.coldgate.core.table.Column;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.calcite.StatementPlan;
import io.coldgate.plan.model.UnboundFilter;
import io.coldgate.plan.prune.ConditionTranslator;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the filter of each use of an archived table in one query, with its constants left open.
 *
 * <p>Only a session knows the columns of a table that is not archived, since it may be temporary. A query with such a
 * table therefore gets just the conditions of each use's own block. There, a name that the archived table has is either
 * its column, or is ambiguous and makes the server reject the statement.
 */
final class UseFilters {
    private static final UnboundFilter UNKNOWN = UnboundFilter.Unknown.PART;

    private final QueryContext query;
    private final boolean allColumnsKnown;
    private final List<Expression> constants = new ArrayList<>();
    private boolean usedPlan;

    UseFilters(QueryContext query) {
        this.query = query;
        this.allColumnsKnown = query.structure()
                .tables()
                .allMatch(table -> query.archives().containsKey(table)
                        || table.query() != null
                        || !(table.node() instanceof NamedTable));
    }

    /** Placeholders, and NULL, TRUE or FALSE, by their indexes in the filters so far. */
    List<Expression> constants() {
        return constants;
    }

    /** Whether a filter so far owes something to the query's plan, which a literal such as that of GROUP BY 1 can change. */
    boolean usedPlan() {
        return usedPlan;
    }

    /** Null if the filter would keep every row. */
    @Nullable
    UnboundFilter of(TableRef table) {
        if (!allColumnsKnown && table.block().hasNaturalJoin()) {
            return null;
        }
        List<UnboundFilter> parts = new ArrayList<>();
        Set<Span> applied = new HashSet<>();
        for (Expression conjunct : ownConjuncts(table)) {
            UnboundFilter part = translate(
                    conjunct,
                    name -> query.names().bind(name) instanceof TableColumn column
                                    && column.table().equals(table)
                            ? column.archived()
                            : null);
            // Without its archived rows an outer join pads the table with NULLs, and IS NULL could keep those.
            if (!table.mayBePadded() || !keepsNulls(part)) {
                parts.add(part);
                applied.add(conjunct.span());
            }
        }
        if (allColumnsKnown && query.structure().tables().count() > 1) {
            UnboundFilter planned = fromPlan(table, applied);
            usedPlan |= !planned.equals(UNKNOWN);
            parts.add(planned);
        }
        UnboundFilter filter = junction(true, parts);
        return filter.equals(UNKNOWN) ? null : filter;
    }

    /** Those of its block's WHERE, and of each ON that drops the table's rows which fail it. */
    private static List<Expression> ownConjuncts(TableRef table) {
        List<Expression> conjuncts = new ArrayList<>(table.block().select().conjuncts());
        for (Join join : table.block().joins()) {
            Node filtered = !join.isOuter() ? join : join.kind() == Join.Kind.LEFT ? join.right() : join.left();
            if (join.on() != null && filtered.contains(table.node())) {
                conjuncts.addAll(join.on().conjuncts());
            }
        }
        return conjuncts;
    }

    private static boolean keepsNulls(UnboundFilter filter) {
        return filter instanceof UnboundFilter.Junction junction
                ? junction.parts().stream().anyMatch(UseFilters::keepsNulls)
                : filter instanceof UnboundFilter.NullCheck check && check.isNull();
    }

    /** A CTE's table is scanned once for each use of the CTE, and a row matters if any of the scans wants it. */
    private UnboundFilter fromPlan(TableRef table, Set<Span> applied) {
        List<UnboundFilter> scans = new ArrayList<>();
        for (List<StatementPlan.Restriction> scan : query.plan().scansOf(table)) {
            List<UnboundFilter> parts = new ArrayList<>();
            for (StatementPlan.Restriction restriction : scan) {
                // A condition of the table's own block may have come to it from another table, across an equality.
                boolean ownColumns = restriction.columns().keySet().stream()
                        .allMatch(name -> name instanceof TableColumn column
                                && column.table().equals(table));
                if (!ownColumns || !applied.contains(restriction.condition().span())) {
                    parts.add(translate(
                            restriction.condition(),
                            name -> restriction.columns().get(query.names().bind(name))));
                }
            }
            scans.add(junction(true, parts));
        }
        return scans.isEmpty() ? UNKNOWN : junction(false, scans);
    }

    private UnboundFilter translate(Expression condition, Function<ColumnRef, @Nullable Column> columns) {
        ConditionTranslator.Translation translation =
                ConditionTranslator.translate(List.of(condition), columns, query.volatility());
        return simplified(translation.filter(), translation.constants());
    }

    /** Leaves out what needs the server's evaluation, and gives the other constants their indexes in {@link #constants}. */
    private UnboundFilter simplified(UnboundFilter filter, List<Expression> own) {
        if (filter instanceof UnboundFilter.Junction junction) {
            // IN and BETWEEN pick one way to compare for all their operands, so one that is not known spoils the rest.
            Set<Column> spoiled = junction.parts().stream()
                    .flatMap(part ->
                            part instanceof UnboundFilter.Compared compared && !isReadable(own.get(compared.constant()))
                                    ? Stream.of(compared.column())
                                    : Stream.empty())
                    .collect(Collectors.toSet());
            List<UnboundFilter> parts = new ArrayList<>();
            for (UnboundFilter part : junction.parts()) {
                parts.add(
                        part instanceof UnboundFilter.Compared compared && spoiled.contains(compared.column())
                                ? UNKNOWN
                                : simplified(part, own));
            }
            return junction(junction.all(), parts);
        }
        if (filter instanceof UnboundFilter.Compared compared) {
            return new UnboundFilter.Compared(
                    compared.column(), compared.operator(), add(own.get(compared.constant())));
        }
        if (filter instanceof UnboundFilter.Like like) {
            Integer escape = like.escape();
            return isReadable(own.get(like.pattern())) && (escape == null || isReadable(own.get(escape)))
                    ? new UnboundFilter.Like(
                            like.column(),
                            like.negated(),
                            add(own.get(like.pattern())),
                            escape == null ? null : add(own.get(escape)))
                    : UNKNOWN;
        }
        if (filter instanceof UnboundFilter.Fixed fixed) {
            Expression left = own.get(fixed.left());
            Expression right = own.get(fixed.right());
            return isReadable(left) && isReadable(right)
                    ? new UnboundFilter.Fixed(add(left), fixed.operator(), add(right))
                    : UNKNOWN;
        }
        return filter;
    }

    private static boolean isReadable(Expression constant) {
        Expression bare = constant.unwrapped();
        return bare instanceof Placeholder || (bare instanceof Literal literal && ConditionLiterals.isKeyword(literal));
    }

    private int add(Expression constant) {
        constants.add(constant.unwrapped());
        return constants.size() - 1;
    }

    /** As flat as it can be, since each level costs time in every statement. */
    private static UnboundFilter junction(boolean all, List<UnboundFilter> parts) {
        List<UnboundFilter> known =
                parts.stream().filter(part -> !part.equals(UNKNOWN)).toList();
        if (all ? known.isEmpty() : known.size() < parts.size()) {
            return UNKNOWN;
        }
        return known.size() == 1 ? known.get(0) : new UnboundFilter.Junction(all, known);
    }
}
