package io.coldgate.plan.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.view.ViewQuery.TableColumn;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Operator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One column of a view's key.
 *
 * @param column in the view's table
 * @param inputs the columns of the one table whose row decides it; none if there is no such table
 * @param plain set if it is just that table's column
 */
record ViewKeyPart(
        Column column,
        Expression expression,
        List<TableColumn> inputs,
        @Nullable TableColumn plain) {
    private static final Set<TypeFamily> INEXACT = Set.of(
            TypeFamily.FLOAT, TypeFamily.DOUBLE, TypeFamily.JSON, TypeFamily.GEOMETRY, TypeFamily.SET, TypeFamily.BIT);

    static ViewKeyPart of(ViewQuery query, List<Column> result, String name) {
        Column column = result.stream()
                .filter(each -> each.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> query.settings()
                        .refusal("its key has " + name + ", and its columns are "
                                + result.stream().map(Column::name).collect(joining(", "))));
        query.require(
                isComparable(column.type()) && !column.type().declared().matches(".*(text|blob)"),
                "key column " + name + " is " + column.type().declared()
                        + "; cast it to a whole or decimal number, a time or CHAR(n)");
        query.require(
                !query.root().aggregates() || query.groupsBy(column.position()),
                "key column " + name + " is not in GROUP BY, so a changed row does not tell its value");
        Expression expression = query.root()
                .select()
                .items()
                .get(column.position())
                .expression()
                .unwrapped();
        query.require(
                column.type().family() == TypeFamily.DECIMAL
                        || column.type().scale() == 0
                        || !expression.anyMatch(ViewKeyPart::mayDivide),
                "key column " + name + " has more digits than it shows; round the quotient in it, or use DIV");
        List<ColumnRef> names = query.columnsIn(expression);
        List<TableColumn> inputs = names.stream()
                .flatMap(each -> Stream.ofNullable(query.place(each)))
                .toList();
        // Where a LEFT JOIN finds no row, the key is NULL and no image shows that.
        boolean decided = inputs.size() == names.size()
                && !expression.has(Subquery.class)
                && inputs.stream()
                        .allMatch(input -> input.table().equals(inputs.get(0).table())
                                && !input.table().leftJoined());
        return decided
                ? new ViewKeyPart(column, expression, inputs, query.place(expression))
                : new ViewKeyPart(column, expression, List.of(), null);
    }

    static boolean mayDivide(Node node) {
        return node instanceof Opaque || (node instanceof Binary binary && binary.operator() == Operator.DIVIDE);
    }

    /** Whether a value, printed and written as a literal, finds just the rows that have it. */
    static boolean isComparable(ColumnType type) {
        return !INEXACT.contains(type.family());
    }

    boolean isOf(TableRef table) {
        return !inputs.isEmpty() && inputs.get(0).table().equals(table);
    }

    /** The expression for the view's own query. */
    String sql(ViewQuery query) {
        return plain != null ? plain.sql() : asShown(query.text(expression));
    }

    /** The expression for a query that reads its table alone, under any name. */
    String unqualified(ViewQuery query) {
        Statement sql = query.sql();
        return over(
                query,
                name -> name.table() == null ? sql.text(name) : sql.dialect().name(name.name()));
    }

    /** The expression with SQL in place of each column. */
    String over(ViewQuery query, Function<ColumnRef, RawSql> replacement) {
        Statement sql = query.sql();
        Edits edits = new Edits(sql);
        query.columnsIn(expression).forEach(name -> edits.replace(name, replacement.apply(name)));
        return asShown(sql.dialect().decode(edits.render(expression)));
    }

    /** A quotient is compared with more digits than it is printed or stored with. */
    private String asShown(String sql) {
        ColumnType type = column.type();
        return type.family() == TypeFamily.DECIMAL
                ? "CAST(" + sql + " AS DECIMAL(65, " + type.scale() + "))"
                : "(" + sql + ")";
    }
}
