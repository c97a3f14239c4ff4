package io.coldgate.plan.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.repair.JsonRepairs;
import io.coldgate.plan.view.ViewQuery.TableColumn;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.FullTextMatch;
import io.coldgate.sql.tree.Query.Select;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * For a view of counts, exact sums, minima and maxima over one table: how inserted rows are added to its rows without reading
 * the table. MySQL runs the view's own query over the inserted rows alone, and then combines the two results.
 */
public final class AdditivePlan {
    /** Values of these types are equal only if they are the same, and do not depend on the order of a sum. */
    private static final Set<TypeFamily> EXACT =
            Set.of(TypeFamily.INTEGER, TypeFamily.DECIMAL, TypeFamily.DATE, TypeFamily.DATETIME, TypeFamily.TIMESTAMP);

    /** A result with this many decimals may have been rounded, in MySQL. */
    private static final int MAX_SCALE = 30;

    private final ViewQuery query;
    private final TableRef table;
    private final KeyLookupPath route;
    private final List<Column> inputs;
    private final List<Integer> positions;
    private final String assignments;

    private AdditivePlan(
            ViewQuery query, TableRef table, KeyLookupPath route, List<Column> inputs, String assignments) {
        this.query = query;
        this.table = table;
        this.route = route;
        this.inputs = inputs;
        this.positions = inputs.stream()
                .map(column -> query.source(table).position(column.name()))
                .toList();
        this.assignments = assignments;
    }

    /** Null if a key's row cannot be computed from its old row and the inserted rows. */
    static @Nullable AdditivePlan of(
            ViewQuery query, List<Column> result, List<Column> key, Collection<ViewDependency> watches) {
        Select select = query.root().select();
        // A quotient has more digits than the view stores, so its sums would be rounded twice.
        if (query.structure().blocks().size() != 1
                || query.root().tables().size() != 1
                || select.groupBy().size() != key.size()
                || select.having() != null
                || select.anyMatch(ViewKeyPart::mayDivide)
                || select.has(FullTextMatch.class)
                || select.anyMatch(node -> node instanceof Call call && call.is("DEFAULT"))) {
            return null;
        }
        List<String> assignments = new ArrayList<>();
        for (Column column : result.stream().filter(each -> !key.contains(each)).toList()) {
            String combined = combined(select.items().get(column.position()).expression(), column);
            if (combined == null) {
                return null;
            }
            assignments.add("v." + column.sql() + " = " + combined);
        }
        TableRef table = query.root().tables().get(0);
        List<Column> inputs = inputs(query);
        if (assignments.isEmpty() || inputs == null || table.partitioned()) {
            return null;
        }
        KeyLookupPath route = watches.stream()
                .flatMap(watch -> watch.routes().stream())
                .findFirst()
                .orElseThrow();
        return new AdditivePlan(query, table, route, inputs, String.join(", ", assignments));
    }

    /** The column's value for all rows, from {@code v} for the old ones and {@code s} for the new ones. */
    private static @Nullable String combined(Expression item, Column column) {
        if (!(item.unwrapped() instanceof Call call)
                || !EXACT.contains(column.type().family())
                || column.type().scale() >= MAX_SCALE) {
            return null;
        }
        if (call.is("MIN", "MAX")) {
            return "IF(v.%1$s IS NULL OR s.%1$s %2$s v.%1$s, s.%1$s, v.%1$s)"
                    .formatted(column.sql(), call.is("MIN") ? "<" : ">");
        }
        return call.is("COUNT", "SUM") && !call.distinct()
                ? "COALESCE(v.%1$s + s.%1$s, v.%1$s, s.%1$s)".formatted(column.sql())
                : null;
    }

    /** The columns that the query reads. Null unless a row image has each one's exact value. */
    private static @Nullable List<Column> inputs(ViewQuery query) {
        Select select = query.root().select();
        Set<Column> inputs = new LinkedHashSet<>();
        for (ColumnRef name : select.all(ColumnRef.class)) {
            TableColumn place = query.place(name);
            boolean alias = query.holder(name) == null
                    && select.items().stream().anyMatch(item -> name.name().equalsIgnoreCase(item.alias()));
            if (place != null
                    && name.schema() == null
                    && canBeCopied(place.column().type(), query)) {
                inputs.add(place.column());
            } else if (!alias) {
                return null;
            }
        }
        return List.copyOf(inputs);
    }

    /** A temporary table would lose an ENUM's labels that the server cannot print, and MariaDB's mark on JSON. */
    private static boolean canBeCopied(ColumnType type, ViewQuery query) {
        return ViewKeyPart.isComparable(type)
                && (type.members().isEmpty() || type.membersKnown())
                && !JsonRepairs.mayBeJson(type, query.sql().dialect());
    }

    /** The columns of an inserted row. */
    public List<Column> inputs() {
        return inputs;
    }

    /** Where a row image has the {@link #inputs}. */
    public List<Integer> positions() {
        return positions;
    }

    /** The only way from the table's rows to keys. It has one step. */
    public KeyLookupPath route() {
        return route;
    }

    /** The part of an inserted row that the {@link #route} starts from. */
    public List<String> imageOf(List<String> row) {
        return route.positions().stream()
                .map(position -> row.get(positions.indexOf(position)))
                .toList();
    }

    /** The view's query over another table that has the {@link #inputs}. */
    public String select(String inserted) {
        Statement sql = query.sql();
        Edits edits = new Edits(sql);
        edits.replace(table.node(), sql.dialect().encode(inserted + " AS " + Sql.name(table.alias())));
        return sql.dialect().decode(edits.render());
    }

    /** The condition on such a table for the rows of some keys. */
    public String condition(KeyScope scope) {
        return Stream.concat(
                        Stream.of("TRUE"), scope.conjuncts(part -> part.unqualified(query), place -> null).stream())
                .collect(joining(" AND "));
    }

    /** For an UPDATE that joins the view's table, {@code v}, to the result of {@link #select}, {@code s}. */
    public String assignments() {
        return assignments;
    }
}
