package io.coldgate.sql.stored;

import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the names under which a view shows a table's columns. */
public final class ViewAliases {
    private ViewAliases() {}

    /**
     * The aliases that a view's printed query gives to any of these columns. If part of the query cannot be parsed, any
     * quoted name in it may be one. All names are in lower case.
     */
    public static Set<String> of(String view, Set<String> columns) {
        if (columns.isEmpty()) {
            return Set.of();
        }
        String query = view.toLowerCase(Locale.ROOT);
        Node root = ParsedSql.statement(query, ParsedSql.ANY_SERVER).root();
        if (root.has(Opaque.class)) {
            return BodySearch.quotedNames(query);
        }
        return root.all(SelectItem.class).stream()
                .filter(item ->
                        item.expression().unwrapped() instanceof ColumnRef column && columns.contains(column.name()))
                .flatMap(item -> Stream.ofNullable(item.alias()))
                .collect(Collectors.toSet());
    }
}
