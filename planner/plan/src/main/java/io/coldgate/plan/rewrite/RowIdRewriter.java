package io.coldgate.plan.rewrite;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.scope.TableRef;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Replaces {@code _rowid}, the server's other name for a key of one integer, by that column of an archived table. */
record RowIdRewriter(QueryStructure structure, Function<TableRef, @Nullable ArchivedTableInfo> archives) {
    private static final String ROW_ID = "_rowid";

    void replace(Edits edits) {
        Dialect dialect = structure.sql().dialect();
        for (ColumnRef name : structure.sql().root().all(ColumnRef.class)) {
            TableRef table = name.name().equalsIgnoreCase(ROW_ID) ? tableOf(name) : null;
            ArchivedTableInfo archive = table == null ? null : archives.apply(table);
            Column key = archive == null ? null : keyOf(archive);
            if (table != null && key != null) {
                edits.replace(name, RawSql.format("%s.%s", dialect.name(table.alias()), dialect.name(key.name())));
            }
        }
    }

    private @Nullable TableRef tableOf(ColumnRef name) {
        QueryBlock block = structure.blockOf(name);
        String qualifier = name.table();
        if (block == null || (qualifier == null && meansAlias(name, block.select()))) {
            return null;
        }
        for (QueryBlock scope = block; scope != null; scope = scope.outer()) {
            List<TableRef> tables = scope.tables().stream()
                    .filter(table -> qualifier == null
                            || (structure.namesIgnoreCase()
                                    ? qualifier.equalsIgnoreCase(table.alias())
                                    : qualifier.equals(table.alias())))
                    .toList();
            if (!tables.isEmpty()) {
                return tables.size() == 1 ? tables.get(0) : null;
            }
        }
        return null;
    }

    private static boolean meansAlias(ColumnRef name, Select select) {
        return Stream.<Node>concat(Stream.ofNullable(select.having()), select.orderBy().stream())
                        .anyMatch(clause -> clause.contains(name))
                && select.items().stream().anyMatch(item -> ROW_ID.equalsIgnoreCase(item.alias()));
    }

    /** Null where the name is a column's own, or where the server will say that it is unknown. */
    private static @Nullable Column keyOf(ArchivedTableInfo archive) {
        if (archive.layout().column(ROW_ID) != null) {
            return null;
        }
        LiveTable live = archive.requireUnchanged();
        List<LiveTable.UniqueKey> keys = live.uniqueKeys().stream()
                .filter(key -> key.whole()
                        && key.columns().stream()
                                .flatMap(part -> live.column(part).stream())
                                .noneMatch(Column::nullable))
                .toList();
        // Without a primary key the server takes the first of these, and does not list them in that order.
        if (keys.size() > 1 && !keys.get(0).name().equals("PRIMARY")) {
            throw Refusal.SYNTAX.of(ROW_ID);
        }
        Column key = keys.isEmpty() || keys.get(0).columns().size() != 1
                ? null
                : archive.layout().column(keys.get(0).columns().get(0));
        return key != null && key.type().family() == TypeFamily.INTEGER ? key : null;
    }
}
