package io.coldgate.plan.page;

import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Query.OrderKey;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.Query.SelectItem;
import io.coldgate.sql.tree.Query.WithQuery;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes the query that counts the rows which a statement has before its LIMIT, without the columns that it shows. */
public final class RowCountQuery {
    private RowCountQuery() {}

    /** Null unless the statement is one block, whose FROM and WHERE are kept as they are. */
    public static @Nullable Statement of(QueryContext query) {
        QueryBlock block = query.structure().root().only();
        Statement sql = query.sql();
        if (block == null || block.select().from() == null) {
            return null;
        }
        Select select = block.select();
        List<Expression> distinctOn = distinctOn(query, block);
        if (distinctOn == null || select.having() != null || select.rollup()) {
            return null;
        }
        RawSql source = RawSql.format(
                "FROM %s%s",
                sql.text(Objects.requireNonNull(select.from())),
                select.where() == null ? RawSql.EMPTY : RawSql.format(" WHERE %s", sql.text(select.where())));
        return new Statement(
                RawSql.format(
                        "%s SELECT COUNT(*) %s LIMIT 1",
                        sql.root() instanceof WithQuery with ? sql.text(with.with()) : RawSql.EMPTY,
                        distinctOn.isEmpty()
                                ? source
                                : RawSql.format(
                                        "FROM (%s %s) AS _coldgate_counted",
                                        selectOnceEach(distinctOn.stream()
                                                .map(sql::text)
                                                .toList()),
                                        source)),
                sql.dialect());
    }

    /** For a block that folds no rows: each archived table that its count reads, with that table's use in the count. */
    public static Map<TableRef, TableRef> sameTables(QueryContext query, QueryContext count) {
        Select select = Objects.requireNonNull(query.structure().root().only()).select();
        Iterator<TableRef> counted = count.archives().keySet().iterator();
        Map<TableRef, TableRef> same = new LinkedHashMap<>();
        for (TableRef table : query.archives().keySet()) {
            if (!select.contains(table.node())
                    || Stream.of(select.from(), select.where())
                            .anyMatch(clause -> clause != null && clause.contains(table.node()))) {
                same.put(table, counted.next());
            }
        }
        return same;
    }

    /** What the block has one row for each value of: nothing if it folds no rows, and null if that is not known. */
    private static @Nullable List<Expression> distinctOn(QueryContext query, QueryBlock block) {
        Select select = block.select();
        if (select.distinct()) {
            return block.aggregates() || block.hasStar() || block.hasWindowFunction()
                    ? null
                    : select.items().stream().map(SelectItem::expression).toList();
        }
        List<Expression> keys =
                select.groupBy().stream().map(OrderKey::expression).toList();
        boolean columns = keys.stream()
                .allMatch(key -> key.unwrapped() instanceof ColumnRef name
                        && query.names().bind(name) instanceof TableColumn);
        return columns && keys.isEmpty() != block.aggregates() ? keys : null;
    }

    /** The start of a query with one row for each value of the expressions, or for each row if there are none. */
    static RawSql selectOnceEach(List<RawSql> expressions) {
        return expressions.isEmpty()
                ? RawSql.of("SELECT 1")
                : IntStream.range(0, expressions.size())
                        .mapToObj(i -> RawSql.format("%s AS _coldgate_%s", expressions.get(i), i))
                        .collect(RawSql.joining(", ", "SELECT DISTINCT ", ""));
    }
}
