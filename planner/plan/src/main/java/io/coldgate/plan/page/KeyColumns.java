package io.coldgate.plan.page;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.bind.Binding;
import io.coldgate.plan.bind.OutputColumn;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.function.FunctionRegistry;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Binary;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Operator;
import io.coldgate.sql.tree.TableExpression.DerivedTable;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one block's keys to the archived columns whose values they have. */
record KeyColumns(QueryContext query, QueryBlock block) {
    /** The column of one of the block's tables that a name or a position stands for. */
    @Nullable
    TableColumn columnOf(Expression key) {
        return columnOf(
                key.unwrapped() instanceof ColumnRef name
                        ? query.names().bind(name)
                        : query.names().outputAt(key, block));
    }

    @Nullable
    TableColumn columnOf(@Nullable Binding binding) {
        Binding named = binding instanceof OutputColumn output
                ? output.item().expression().unwrapped() instanceof ColumnRef name
                        ? query.names().bind(name)
                        : output.starred()
                : binding;
        return named instanceof TableColumn column && column.table().block().equals(block) ? column : null;
    }

    /** Null unless each of the block's rows has the column's value from one row of an archived table. */
    @Nullable
    Origin originOf(@Nullable TableColumn column) {
        Origin origin = column == null ? null : query.columns().originOf(column);
        return origin != null && origin.extremeOf() == null && passesRows(origin.table(), true) ? origin : null;
    }

    /**
     * Whether taking a row from the table only takes rows from the block, and changes no other.
     *
     * @param sortsItself whether the block has an order of its own, which overrides that of a derived table
     */
    boolean passesRows(TableRef table, boolean sortsItself) {
        QueryBlock inner = table.block();
        if (table.mayBePadded() || table.partitioned()) {
            return false;
        }
        if (inner.equals(block)) {
            return true;
        }
        List<TableRef> users = inner.query().users();
        return inner.equals(inner.query().only())
                && users.size() == 1
                && users.get(0).node() instanceof DerivedTable derived
                && !derived.lateral()
                && inner.select().limit() == null
                && (sortsItself || inner.select().orderBy().isEmpty())
                && inner.select().having() == null
                && !inner.distinct()
                && !inner.hasWindowFunction()
                && !aggregates(inner)
                && passesRows(users.get(0), sortsItself);
    }

    /** Whether a block folds its rows, perhaps by an aggregate of its columns inside a subquery. */
    boolean aggregates(QueryBlock candidate) {
        return candidate.aggregates() || lendsAggregate(candidate);
    }

    /** Whether an aggregate inside one of a block's subqueries may belong to an outer block. */
    boolean lendsAggregate(QueryBlock candidate) {
        return candidate.select().all(Call.class).stream()
                .filter(call -> FunctionRegistry.callsAggregate(call) && call.has(ColumnRef.class))
                .anyMatch(call -> !candidate.equals(query.structure().blockOf(call)) && !usesOwnColumn(call));
    }

    private boolean usesOwnColumn(Call call) {
        return call.own(ColumnRef.class).stream()
                .anyMatch(name -> query.names().bind(name) instanceof TableColumn column
                        && column.table().block().equals(query.structure().blockOf(call)));
    }

    @Nullable
    PageKey keyOf(TableColumn column, Origin origin, boolean descending) {
        return PageKey.of(nameOf(column), origin.column(), query.archive(origin.table()), descending);
    }

    RawSql nameOf(TableColumn column) {
        return RawSql.format(
                "%s.%s",
                query.sql().dialect().name(column.table().alias()),
                query.sql().dialect().name(column.name()));
    }

    /** The other archived tables that the block joins to this one, by its first key where there is a choice. */
    Map<TableRef, FirstRows.Link> followers(TableRef leader, Column firstKey) {
        Map<TableRef, FirstRows.Link> followers = new LinkedHashMap<>();
        for (TableRef other : query.archives().keySet()) {
            if (!other.equals(leader) && block.select().contains(other.node())) {
                conditionsOn(other)
                        .flatMap(condition -> Stream.ofNullable(link(condition, leader, other)))
                        .max(Comparator.comparing(link -> link.leading().equals(firstKey)))
                        .ifPresent(link -> followers.put(other, link));
            }
        }
        return followers;
    }

    /** The conditions that a row of the table must meet to matter to its block. */
    private static Stream<Expression> conditionsOn(TableRef table) {
        QueryBlock home = table.block();
        if (home.hasOuterJoin()) {
            return !home.joinsLeftToRight()
                    ? Stream.empty()
                    : Stream.concat(
                            table.onConjuncts().stream(),
                            table.mayBePadded() ? Stream.empty() : home.select().conjuncts().stream());
        }
        return Stream.concat(
                home.joins().stream()
                        .flatMap(join -> Stream.ofNullable(join.on()))
                        .flatMap(on -> on.conjuncts().stream()),
                home.select().conjuncts().stream());
    }

    /** Null unless the condition equates a column of each table, and those compare alike. */
    private FirstRows.@Nullable Link link(Expression condition, TableRef leader, TableRef follower) {
        if (!(condition instanceof Binary equality) || equality.operator() != Operator.EQUAL) {
            return null;
        }
        Column leading = null;
        Column following = null;
        for (Expression side : List.of(equality.left(), equality.right())) {
            Binding binding =
                    side.unwrapped() instanceof ColumnRef name ? query.names().bind(name) : null;
            if (binding instanceof TableColumn column) {
                Origin origin = originOf(columnOf(column));
                leading = origin != null && origin.table().equals(leader) ? origin.column() : leading;
                following = column.table().equals(follower) ? column.archived() : following;
            }
        }
        ValueOrder order = following == null ? null : query.archive(follower).order(following);
        return leading != null && following != null && order != null && comparesAlike(leading.type(), following.type())
                ? new FirstRows.Link(leading, following, order)
                : null;
    }

    private static boolean comparesAlike(ColumnType one, ColumnType other) {
        return Set.of(TypeFamily.INTEGER, TypeFamily.TEXT, TypeFamily.BINARY).contains(one.family())
                && one.family() == other.family()
                && one.unsigned() == other.unsigned()
                && Objects.equals(one.collation(), other.collation());
    }

    static boolean isSame(@Nullable TableColumn one, TableColumn other) {
        return one != null && one.table().equals(other.table()) && one.position() == other.position();
    }
}
