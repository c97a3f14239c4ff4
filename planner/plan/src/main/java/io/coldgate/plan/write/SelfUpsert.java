package io.coldgate.plan.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.coldgate.core.table.LiveTable;
import io.coldgate.sql.scope.QueryBlock;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.tree.Expression.Star;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.LimitClause;
import io.coldgate.sql.tree.Query.SelectItem;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Analyses an INSERT ... SELECT ... ON DUPLICATE KEY UPDATE that selects from its own table alone. */
public final class SelfUpsert {
    private SelfUpsert() {}

    /**
     * Whether the statement is such an upsert, and its query would give each of the same keys again afterwards. It does
     * if the columns that change are in no unique key, and decide neither the rows nor their keys.
     *
     * @param query the statement's query
     * @param changed the columns that the statement may change in a row that it meets
     */
    public static boolean selectsSameKeysAgain(
            WriteStatement write, QueryStructure query, LiveTable table, @Nullable String schema, Set<String> changed) {
        if (write.kind() != WriteStatement.Kind.INSERT
                || write.assignments().isEmpty()
                || query.blocks().size() != 1) {
            return false;
        }
        QueryBlock block = query.blocks().get(0);
        if (block.tables().size() != 1
                || !table.name().equals(block.tables().get(0).table(schema))
                || InsertSelectWidener.combinesRows(block)
                || query.sql().root().has(LimitClause.class)) {
            return false;
        }
        List<SelectItem> items = block.select().items();
        if (items.stream().anyMatch(item -> item.expression() instanceof Star)
                && (items.size() > 1
                        || !requireNonNull(write.insert()).columns().isEmpty())) {
            return false;
        }
        Set<String> keyed = table.uniqueKeys().stream()
                .flatMap(key -> key.columns().stream())
                .collect(toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
        List<String> inserted = write.insertedColumns(table);
        List<Node> deciding = new ArrayList<>(block.select().conjuncts());
        IntStream.range(0, Math.min(items.size(), inserted.size()))
                .filter(i -> keyed.contains(inserted.get(i)))
                .forEach(i -> deciding.add(items.get(i)));
        return changed.stream()
                .noneMatch(column -> keyed.contains(column)
                        || deciding.stream().anyMatch(node -> Assignments.mentions(node, column)));
    }
}
