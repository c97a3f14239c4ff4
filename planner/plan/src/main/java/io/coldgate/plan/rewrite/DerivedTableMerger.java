package io.coldgate.plan.rewrite;

import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.function.SqlFunction;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.Cast;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Expression.VariableAssignment;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import io.coldgate.sql.tree.TableExpression.Join;
import io.coldgate.sql.tree.TableExpression.NamedTable;
import io.coldgate.sql.tree.TableExpression.TableFactor;
import io.coldgate.sql.tree.TableExpression.TableFunction;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Merges a derived table or CTE that renames or computes columns of an archived table into the block that uses it, as
 * the server's optimizer does. That block's aggregates and date functions then stand directly over the table.
 */
final class DerivedTableMerger {
    private final QueryStructure structure;
    private final DerivedProjection projection;
    private final TableRef wrapper;
    private final QueryBlock outer;
    private final Select select;
    /** The outer block's nodes, without what is inside its tables. */
    private final List<Node> nodes;

    private final Map<Node, RawSql> replacements = new LinkedHashMap<>();

    DerivedTableMerger(QueryStructure structure, DerivedProjection projection) {
        this.structure = structure;
        this.projection = projection;
        this.wrapper = projection.table().wrapper();
        this.outer = wrapper.block();
        this.select = outer.select();
        this.nodes = select.all(Node.class, node -> !(node instanceof TableFactor));
    }

    /** Edits nothing unless the rows end up aggregated, and each name certainly keeps its meaning. */
    void applyIfSafe(Edits edits) {
        if (!endsAggregated(outer) || !isPlainBlock() || !expandStars() || !replaceNames()) {
            return;
        }
        replacements.forEach(edits::replace);
        if (wrapper.node() instanceof NamedTable) {
            // Left as it is, the CTE would still have its rows staged.
            QueryExpression cte = projection.table().inner().query();
            int width = Math.max(1, cte.columnNames().size());
            edits.replace(cte.node(), RawSql.format("SELECT %s", String.join(", ", Collections.nCopies(width, "1"))));
        }
        projection.table().unwrap(edits);
        structure.keepColumnNames(edits);
    }

    private static boolean endsAggregated(QueryBlock block) {
        if (block.aggregates() || block.distinct()) {
            return true;
        }
        List<TableRef> users = block.query().users();
        return block.query().only() != null
                && users.size() == 1
                && users.get(0).block().tables().size() == 1
                && !block.query().isRecursive()
                && endsAggregated(users.get(0).block());
    }

    private boolean isPlainBlock() {
        boolean neverPadded = !outer.hasOuterJoin()
                || (!outer.hasRightJoin() && outer.tables().get(0).equals(wrapper));
        return neverPadded
                && outer.query().outerOrderBy().isEmpty()
                && nodes.stream().noneMatch(DerivedTableMerger::preventsMerging)
                && (!select.rollup() || projection.onlyRenames());
    }

    /** Whether the node may use the wrapper's columns in a way that replacing their names would miss or change. */
    private static boolean preventsMerging(Node node) {
        return node instanceof Subquery
                || node instanceof Opaque
                || node instanceof VariableAssignment
                || node instanceof TableFunction
                || (node instanceof DerivedTable derived && derived.lateral())
                || (node instanceof Join join
                        && (join.natural() || !join.using().isEmpty()))
                || (node instanceof Call call && call.is("DEFAULT"))
                || DerivedProjection.dependsOnItsBlock(node);
    }

    private boolean expandStars() {
        for (SelectItem item : select.items()) {
            if (item.expression() instanceof Star star) {
                if (outer.tables().size() > 1
                        || !select.groupBy().isEmpty()
                        || select.having() != null
                        || !select.orderBy().isEmpty()) {
                    return false;
                }
                replacements.put(
                        star,
                        projection.outputs().stream()
                                .map(output -> RawSql.format(
                                        "%s AS %s",
                                        output.sql(), structure.sql().dialect().name(output.name())))
                                .collect(RawSql.joining(", ")));
            }
        }
        return true;
    }

    private boolean replaceNames() {
        return nodes.stream().allMatch(node -> !(node instanceof ColumnRef name) || replace(name));
    }

    /** Returns false if the name might mean something else after the merge. */
    private boolean replace(ColumnRef name) {
        String qualifier = name.table();
        if (qualifier != null && !qualifier.equals(wrapper.alias())) {
            return !qualifier.equalsIgnoreCase(wrapper.alias());
        }
        SelectItem selected = qualifier == null ? selected(name.name()) : null;
        if (selected != null && isKey(select.orderBy(), name)) {
            return true;
        }
        DerivedProjection.Output output = projection.output(name.name());
        if (output == null) {
            // An alias or another table's column, which the archived table must not take over.
            return qualifier == null && projection.table().archive().layout().column(name.name()) == null;
        }
        boolean afterGrouping = select.having() != null && select.having().contains(name) && !isAggregated(name);
        boolean twoMeanings = selected != null && !isWrapperColumn(selected.expression(), name.name());
        if (twoMeanings && (afterGrouping || isKey(select.groupBy(), name))) {
            return false;
        }
        replacements.put(name, output.sql());
        return output.column() != null || (!afterGrouping && fitsExpression(name, output));
    }

    private boolean isWrapperColumn(Expression expression, String name) {
        return expression.unwrapped() instanceof ColumnRef column
                && column.name().equalsIgnoreCase(name)
                && (column.table() == null || column.table().equals(wrapper.alias()));
    }

    /** Whether an expression can stand where the name does, and give what a column that held its value would. */
    private boolean fitsExpression(ColumnRef name, DerivedProjection.Output output) {
        boolean aggregated = isAggregated(name);
        // Over no rows, a column beside an aggregate is NULL, and an expression need not be.
        boolean besideAggregate =
                outer.aggregates() && select.groupBy().isEmpty() && isIn(select.items(), name) && !aggregated;
        // A constant key could be taken for a position, and an aggregate without its own column for an outer block's.
        boolean misread = aggregated
                ? outer.outer() != null
                        || nodes.stream().anyMatch(node -> node instanceof Call call && call.is("GROUP_CONCAT"))
                : isIn(select.groupBy(), name) || isIn(select.orderBy(), name);
        // MySQL sorts DISTINCT rows only by what it can make from the selected columns.
        boolean sortsDistinct = select.distinct() && isIn(select.orderBy(), name);
        // The grammar allows only a column before -> and ->>.
        boolean beforeArrow = structure.sql().parent(name) instanceof Binary binary
                && (binary.operator() == Operator.JSON_EXTRACT || binary.operator() == Operator.JSON_UNQUOTE);
        return !(output.constant() && misread)
                && !sortsDistinct
                && !besideAggregate
                && !beforeArrow
                && nodes.stream().noneMatch(DerivedTableMerger::mayMakeJson);
    }

    /** A comparison becomes true or false in a document, and a column that holds its result becomes 1 or 0. */
    private static boolean mayMakeJson(Node node) {
        if (node instanceof Call call) {
            SqlFunction function = FunctionRegistry.find(call);
            return function == null
                    ? call.builtinName().startsWith("JSON_")
                    : function.arguments().contains(SqlFunction.ArgumentUse.JSON_VALUE);
        }
        return (node instanceof Binary binary && binary.operator() == Operator.MEMBER_OF)
                || (node instanceof Cast cast && cast.type().keyword().equals("JSON"));
    }

    /** The select-list entry of this name. */
    private @Nullable SelectItem selected(String name) {
        return select.items().stream()
                .filter(item -> name.equalsIgnoreCase(DerivedProjection.nameOf(item)))
                .findFirst()
                .orElse(null);
    }

    private boolean isAggregated(ColumnRef name) {
        return structure.sql().ancestors(name).takeWhile(select::contains).anyMatch(FunctionRegistry::callsAggregate);
    }

    private static boolean isKey(List<OrderKey> keys, ColumnRef name) {
        return keys.stream().anyMatch(key -> key.expression().unwrapped().equals(name));
    }

    private static boolean isIn(List<? extends Node> clause, ColumnRef name) {
        return clause.stream().anyMatch(entry -> entry.contains(name));
    }
}
