package io.coldgate.plan.page;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.bind.TableColumn;
import io.coldgate.plan.resolve.ColumnResolver.Origin;
import io.coldgate.plan.resolve.QueryContext;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression.ColumnRef;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sorts a join that has a LIMIT and no order by its archived table's key. InnoDB cuts all pages of such a query from
 * one sequence of rows. A join of some first rows would give another sequence for each page, unless it is sorted.
 */
public final class ImplicitOrder {
    private static final Set<TypeFamily> TIE_BREAKERS = Set.of(
            TypeFamily.INTEGER,
            TypeFamily.DECIMAL,
            TypeFamily.DATE,
            TypeFamily.DATETIME,
            TypeFamily.TIMESTAMP,
            TypeFamily.TIME,
            TypeFamily.TEXT,
            TypeFamily.BINARY);

    private ImplicitOrder() {}

    public static Statement apply(QueryContext query) {
        Edits edits = new Edits(query.sql());
        for (FirstRows block : FirstRowsFinder.unorderedJoins(query)) {
            KeyColumns columns = new KeyColumns(query, block.block());
            List<RawSql> key = query.archive(block.table()).layout().key().stream()
                    .flatMap(column -> Stream.ofNullable(find(columns, block.table(), column)))
                    .map(columns::nameOf)
                    .toList();
            if (key.size() == query.archive(block.table()).layout().key().size()
                    && sortsEveryOutput(columns, block.table())) {
                edits.prepend(
                        Objects.requireNonNull(block.block().select().limit()),
                        Stream.concat(key.stream(), tieBreakers(columns, block.table()))
                                .collect(RawSql.joining(", ", "ORDER BY ", "")));
            }
        }
        query.structure().keepColumnNames(edits);
        return edits.apply();
    }

    /** The column of one of the block's tables that has an archived column's values. */
    private static @Nullable TableColumn find(KeyColumns columns, TableRef table, Column column) {
        return columns.block().tables().stream()
                .filter(each -> each.equals(table) || each.query() != null)
                .flatMap(each -> columns.query().names().tables().of(each).stream())
                .filter(each -> {
                    Origin origin = columns.originOf(each);
                    return origin != null
                            && origin.table().equals(table)
                            && origin.column().equals(column);
                })
                .findFirst()
                .orElse(null);
    }

    /** Whether rows that tie in that order look the same. If not, the join is staged whole, and left unsorted. */
    private static boolean sortsEveryOutput(KeyColumns columns, TableRef table) {
        QueryContext query = columns.query();
        List<RawSql> sorted = tieBreakers(columns, table).toList();
        Predicate<@Nullable TableColumn> isSorted = column -> {
            Origin origin = columns.originOf(column);
            return (origin != null && origin.table().equals(table))
                    || (column != null && sorted.contains(columns.nameOf(column)));
        };
        return query.names().tables().outputs(columns.block()).stream()
                .allMatch(output -> output.starred() != null
                        ? isSorted.test(output.starred())
                        : output.item().all(ColumnRef.class).stream()
                                .allMatch(name -> isSorted.test(columns.columnOf(name))));
    }

    /** The other tables' columns that are shown, which tell apart the rows that one archived row is joined to. */
    private static Stream<RawSql> tieBreakers(KeyColumns columns, TableRef table) {
        QueryContext query = columns.query();
        return query.names().tables().outputs(columns.block()).stream()
                .flatMap(output -> Stream.ofNullable(columns.columnOf(output)))
                .filter(column -> {
                    Origin origin = columns.originOf(column);
                    TypeFamily family = query.types().of(column);
                    return (origin == null || !origin.table().equals(table))
                            && family != null
                            && TIE_BREAKERS.contains(family);
                })
                .map(columns::nameOf);
    }
}
