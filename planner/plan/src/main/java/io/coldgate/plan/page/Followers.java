package io.coldgate.plan.page;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.InSubquery;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the archived tables whose rows matter only where they equal a row of a leading table in some column. */
record Followers(QueryContext query, TableRef leader) {
    /** Two columns that must be equal. */
    private record Equality(
            @Nullable TableColumn one, @Nullable TableColumn other) {}

    /** Each with its link, which is by the first key where there is a choice. */
    Map<TableRef, FirstRows.Link> find(Column firstKey) {
        Map<TableRef, FirstRows.Link> followers = new LinkedHashMap<>();
        for (TableRef table : query.archives().keySet()) {
            if (!table.equals(leader)) {
                equalitiesOf(table)
                        .flatMap(each -> Stream.concat(
                                link(each.one(), each.other(), table), link(each.other(), each.one(), table)))
                        .max(Comparator.comparing(link -> link.leading().equals(firstKey)))
                        .ifPresent(link -> followers.put(table, link));
            }
        }
        return followers;
    }

    /** The equalities that a row of the table must meet to matter to its block. */
    private Stream<Equality> equalitiesOf(TableRef table) {
        QueryBlock block = table.block();
        Stream<Join> joins = block.joins().stream()
                .filter(join -> !block.hasOuterJoin()
                        || (block.joinsLeftToRight()
                                && join.right().span().equals(table.node().span())));
        Stream<Equality> joined = joins.flatMap(join -> Stream.concat(
                join.on() == null ? Stream.empty() : equalities(join.on().conjuncts()),
                join.using().stream()
                        .map(name -> new Equality(
                                query.names().column(name, join.left(), block),
                                query.names().column(name, join.right(), block)))));
        return table.mayBePadded()
                ? joined
                : Stream.of(joined, equalities(block.select().conjuncts()), membership(block))
                        .flatMap(Function.identity());
    }

    private Stream<Equality> equalities(List<Expression> conjuncts) {
        return conjuncts.stream()
                .flatMap(conjunct -> conjunct instanceof Binary binary && binary.operator() == Operator.EQUAL
                        ? Stream.of(new Equality(columnOf(binary.left()), columnOf(binary.right())))
                        : Stream.empty());
    }

    /** What {@code WHERE a IN (SELECT b ...)} asks of the subquery's rows. */
    private Stream<Equality> membership(QueryBlock block) {
        QueryBlock outer = block.outer();
        if (outer == null
                || !block.ignoresDuplicates(query.sql())
                || block.hasWindowFunction()
                || new KeyColumns(query, block).aggregates(block)) {
            return Stream.empty();
        }
        return outer.select().conjuncts().stream()
                .flatMap(conjunct -> conjunct instanceof InSubquery in
                                && !in.negated()
                                && query.structure().queryOf(in.subquery()).equals(block.query())
                        ? Stream.of(new Equality(
                                columnOf(in.subject()),
                                columnOf(block.select().items().get(0).expression())))
                        : Stream.empty());
    }

    private @Nullable TableColumn columnOf(Expression expression) {
        return expression.unwrapped() instanceof ColumnRef name
                        && query.names().bind(name) instanceof TableColumn column
                ? column
                : null;
    }

    private Stream<FirstRows.Link> link(
            @Nullable TableColumn leading, @Nullable TableColumn following, TableRef table) {
        Column column = following != null && following.table().equals(table) ? following.archived() : null;
        Origin origin =
                column == null || leading == null ? null : query.columns().originOf(leading);
        if (column == null
                || origin == null
                || !origin.table().equals(leader)
                || !comparesAlike(origin.column().type(), column.type())) {
            return Stream.empty();
        }
        return Stream.ofNullable(query.archive(table).order(column))
                .map(order -> new FirstRows.Link(origin.column(), column, order));
    }

    private static boolean comparesAlike(ColumnType one, ColumnType other) {
        return Set.of(TypeFamily.INTEGER, TypeFamily.TEXT, TypeFamily.BINARY).contains(one.family())
                && one.family() == other.family()
                && one.unsigned() == other.unsigned()
                && Objects.equals(one.collation(), other.collation());
    }
}
