package io.coldgate.plan.write;

import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Widens the query of an INSERT that reads its own table, so that it can be asked again afterwards. Under
 * {@code NOT EXISTS (SELECT ... FROM target)} the rows that were inserted would be gone, so such a condition is left out.
 */
public final class InsertSelectWidener {
    private InsertSelectWidener() {}

    /** A query that gives at least the same rows both before and after they are inserted. Null if there is none. */
    public static @Nullable RawSql despiteInsertInto(
            LiveTable target, QueryStructure structure, CatalogLookup catalog, @Nullable String schema) {
        List<TableRef> readers = structure
                .tables()
                .filter(table -> {
                    TableName name = table.table(schema);
                    return name != null
                            && (name.lowerCase().equals(target.name().lowerCase()) || catalog.view(name) != null);
                })
                .toList();
        if (readers.isEmpty()) {
            return structure.sql().text();
        }
        QueryBlock block = structure.root().only();
        LimitClause limit = block == null ? null : block.select().limit();
        if (block == null || combinesRows(block) || (limit != null && !limit.plain())) {
            return null;
        }
        List<Expression> conditions = block.select().conjuncts();
        List<Expression> dropped = new ArrayList<>();
        for (TableRef reader : readers) {
            List<Expression> around = conditions.stream()
                    .filter(condition -> condition.contains(reader.node()))
                    .toList();
            dropped.addAll(around);
            if (!around.isEmpty()) {
                continue;
            }
            if (!reader.block().equals(block) || block.hasRightJoin() || catalog.view(reader.table(schema)) != null) {
                return null;
            }
            if (reader.leftJoined()) {
                // A row that had no partner has one afterwards, so nothing may depend on the partner's columns.
                if (decidesValues(reader, target)) {
                    return null;
                }
                conditions.stream()
                        .filter(condition -> mayUse(condition, reader, target))
                        .forEach(dropped::add);
            }
        }
        Edits edits = new Edits(structure.sql());
        dropped.forEach(condition -> edits.replace(condition, RawSql.of("TRUE")));
        if (limit != null) {
            edits.replace(limit, RawSql.of(SessionProbe.NO_LIMIT));
        }
        return edits.render();
    }

    /** Whether a row of the block's result depends on several rows of its tables. */
    static boolean combinesRows(QueryBlock block) {
        return block.aggregates() || block.select().having() != null || block.hasWindowFunction();
    }

    /** Whether the select list, or the join of another table, may use the reader's columns. */
    private static boolean decidesValues(TableRef reader, LiveTable target) {
        QueryBlock block = reader.block();
        return !reader.using().isEmpty()
                || block.hasNaturalJoin()
                || block.select().items().stream()
                        .map(SelectItem::expression)
                        .anyMatch(item ->
                                (item instanceof Star star && star.table() == null) || mayUse(item, reader, target))
                || block.joins().stream()
                        .filter(join -> !reader.node().contains(join.right()))
                        .flatMap(join -> Stream.ofNullable(join.on()))
                        .anyMatch(on -> mayUse(on, reader, target));
    }

    /** By the reader's alias, or by a column's name alone. */
    private static boolean mayUse(Expression expression, TableRef reader, LiveTable target) {
        return expression.anyMatch(node -> node instanceof ColumnRef column
                ? column.table() == null
                        ? target.column(column.name()).isPresent()
                        : reader.alias().equalsIgnoreCase(column.table())
                : node instanceof Star star && reader.alias().equalsIgnoreCase(star.table()));
    }
}
