package io.coldgate.plan.rewrite;

import static java.util.stream.Collectors.joining;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryBlock.Clause;
import io.coldgate.sql.scope.QueryExpression;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.ColumnName;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Merges a derived table or CTE that renames or computes columns of an archived table into the block that uses it, as
 * the server's optimizer does. That block's aggregates and date functions then stand directly over the table.
 */
final class DerivedTableMerger {
    private static final Set<String> JSON_READERS = Keywords.of("JSON_EXTRACT JSON_UNQUOTE JSON_VALUE JSON_LENGTH");

    private final QueryStructure structure;
    private final Statement sql;
    private final TableRef wrapper;
    private final QueryBlock outer;
    private final DerivedProjection projection;
    private final Map<Span, String> replacements = new LinkedHashMap<>();

    DerivedTableMerger(QueryStructure structure, TableRef wrapper, DerivedProjection projection) {
        this.structure = structure;
        this.sql = structure.sql();
        this.wrapper = wrapper;
        this.outer = wrapper.block();
        this.projection = projection;
    }

    /** Edits nothing unless the rows end up aggregated, and each name certainly keeps its meaning. */
    void applyIfSafe(Edits edits) {
        if (!endsAggregated(outer) || !isPlainBlock() || !expandStars() || !replaceNames()) {
            return;
        }
        replacements.forEach(edits::replace);
        edits.replace(wrapper.span(), projection.table());
        QueryExpression query = projection.query();
        if (!wrapper.span().contains(query.span().from())) {
            // Left as it is, the CTE would still have its rows staged.
            int width = Math.max(1, query.columnNames().size());
            edits.replace(query.span(), "SELECT " + String.join(", ", Collections.nCopies(width, "1")));
        }
        structure.keepColumnNames(edits);
        if (!projection.condition().isEmpty()) {
            outer.restrict(edits, "(" + projection.condition() + ")");
        }
    }

    private boolean endsAggregated(QueryBlock block) {
        QueryExpression query = block.query();
        return structure.aggregates(block)
                || block.distinct()
                || (query.only() != null
                        && query.users().size() == 1
                        && query.users().get(0).block().tables().size() == 1
                        && !block.span().contains(query.users().get(0).span().from())
                        && endsAggregated(query.users().get(0).block()));
    }

    private boolean isPlainBlock() {
        boolean neverPadded = !outer.hasOuterJoin()
                || (!outer.hasRightJoin() && outer.tables().get(0).equals(wrapper));
        return neverPadded
                && !outer.hasNaturalJoin()
                && outer.query().outerOrder().isEmpty()
                && outer.tables().stream()
                        .allMatch(table -> table.using().isEmpty()
                                && !sql.isCall(table.span().from())
                                && !sql.is(table.span().from(), "LATERAL"))
                && tokens().noneMatch(
                                i -> sql.get(i).in(Set.of("SELECT", "VALUES", "OVER", ":=", "DEFAULT", "AGAINST")))
                && (!sql.has(outer.clause(Clause.GROUP), Set.of("ROLLUP")) || projection.onlyRenames());
    }

    /** The block's tokens after SELECT, without its tables. */
    private Stream<Integer> tokens() {
        return outer.span()
                .indexes()
                .skip(1)
                .filter(i ->
                        outer.tables().stream().noneMatch(table -> table.span().contains(i)))
                .boxed();
    }

    private boolean expandStars() {
        for (QueryBlock.Item item : outer.items()) {
            if (sql.is(item.expression().to() - 1, "*")) {
                if (outer.tables().size() > 1
                        || Stream.of(Clause.GROUP, Clause.HAVING, Clause.ORDER).anyMatch(outer::has)) {
                    return false;
                }
                replacements.put(
                        item.expression(),
                        projection.outputs().stream()
                                .map(output ->
                                        output.raw() + " AS " + sql.dialect().name(output.name()))
                                .collect(joining(", ")));
            }
        }
        return true;
    }

    private boolean replaceNames() {
        return tokens().allMatch(i -> {
            ColumnName name = ColumnName.at(sql, i);
            return name != null
                    ? name.isStar(sql) || replace(name)
                    : !DerivedProjection.mayBeColumn(sql, i) || isAlias(i) || projection.output(sql.name(i)) == null;
        });
    }

    private boolean isAlias(int index) {
        return outer.items().stream()
                .anyMatch(item -> item.alias() != null && item.expression().to() == index);
    }

    private boolean replace(ColumnName name) {
        Span span = name.span();
        String qualifier = name.qualifier();
        if (qualifier != null && !qualifier.equals(wrapper.alias())) {
            return !qualifier.equalsIgnoreCase(wrapper.alias());
        }
        QueryBlock.Item selected = qualifier == null ? selected(name.name()) : null;
        if (selected != null && isKey(Clause.ORDER, span)) {
            return true;
        }
        DerivedProjection.Output output = projection.output(name.name());
        if (output == null) {
            // An alias or another table's column, which the archived table must not take over.
            return qualifier == null && !projection.tableHas(name.name());
        }
        boolean afterGrouping = outer.clause(Clause.HAVING).contains(span.from()) && !insideAggregate(span.from());
        ColumnName selectedName = selected == null ? null : ColumnName.of(sql, selected.expression());
        boolean twoMeanings = selected != null
                && (selectedName == null
                        || !selectedName.name().equalsIgnoreCase(name.name())
                        || (selectedName.qualifier() != null && !wrapper.alias().equals(selectedName.qualifier())));
        if ((twoMeanings && (afterGrouping || isKey(Clause.GROUP, span)))
                || (sql.is(span.from() - 1, ",") && sql.is(sql.enclosing(span.from()) - 1, "CONVERT"))) {
            return false;
        }
        replacements.put(span, output.raw());
        return output.plain() || (!afterGrouping && fitsExpression(span, output));
    }

    private boolean fitsExpression(Span span, DerivedProjection.Output output) {
        int at = span.from();
        boolean grouping = outer.clause(Clause.GROUP).contains(at)
                || outer.clause(Clause.ORDER).contains(at);
        // Over no rows, a column beside an aggregate is NULL, and an expression need not be.
        boolean besideAggregate = structure.aggregates(outer)
                && !outer.has(Clause.GROUP)
                && outer.clause(Clause.SELECT).contains(at)
                && !insideAggregate(at);
        // A constant key could be taken for a position, and an aggregate without its own column for an outer block's.
        boolean misread =
                insideAggregate(at) ? outer.outer() != null || sql.has(outer.span(), Set.of("GROUP_CONCAT")) : grouping;
        // MySQL sorts DISTINCT rows only by what it can make from the selected columns.
        boolean sortsDistinct = outer.distinct() && outer.clause(Clause.ORDER).contains(at);
        return !(output.constant() && misread)
                && !sortsDistinct
                && !makesJson()
                && !besideAggregate
                && !sql.get(span.to()).in(Set.of("->", "->>"));
    }

    /** A comparison becomes true or false in a document, and a column that holds its result becomes 1 or 0. */
    private boolean makesJson() {
        return tokens().anyMatch(i -> sql.is(i, "MEMBER")
                || sql.is(i, "JSON")
                || (sql.isCall(i)
                        && sql.get(i).keyword().startsWith("JSON_")
                        && !sql.get(i).in(JSON_READERS)));
    }

    /** The select-list entry of this name. */
    private QueryBlock.@Nullable Item selected(String name) {
        return outer.items().stream()
                .filter(item -> {
                    ColumnName plain = ColumnName.of(sql, item.expression());
                    return name.equalsIgnoreCase(item.alias() != null || plain == null ? item.alias() : plain.name());
                })
                .findFirst()
                .orElse(null);
    }

    private boolean isKey(Clause clause, Span name) {
        Span keys = outer.clause(clause);
        return sql.list(new Span(keys.from(), sql.find(keys, Set.of("WITH")))).stream()
                .anyMatch(key -> sql.unwrapped(sql.withoutDirection(key)).equals(name));
    }

    private boolean insideAggregate(int index) {
        int open = sql.enclosing(index);
        return open > outer.span().from() && (sql.get(open - 1).in(Keywords.AGGREGATES) || insideAggregate(open));
    }
}
