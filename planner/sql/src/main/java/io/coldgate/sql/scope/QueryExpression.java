package io.coldgate.sql.scope;

import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.OrderKey;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A query expression: one block, or several joined by UNION and its kin. */
public final class QueryExpression {
    final List<QueryBlock> blocks = new ArrayList<>();
    final List<TableRef> users = new ArrayList<>();
    boolean compound;
    List<OrderKey> outerOrderBy = List.of();

    /** The names that {@code AS t (a, b)} gives its columns. */
    List<String> columnNames = List.of();

    private final Node node;

    QueryExpression(Node node) {
        this.node = node;
    }

    /** A {@link Query}, but for the root of a SET or DO. */
    public Node node() {
        return node;
    }

    /** Whether it is a CTE that reads itself. */
    public boolean isRecursive() {
        return users.stream().anyMatch(user -> node.contains(user.node()));
    }

    public List<QueryBlock> blocks() {
        return blocks;
    }

    /** Its block, if it has one and nothing around it but WITH. */
    public @Nullable QueryBlock only() {
        return compound || blocks.size() != 1 ? null : blocks.get(0);
    }

    /** The places that use it as a table. None for a subquery in an expression. */
    public List<TableRef> users() {
        return users;
    }

    public List<String> columnNames() {
        return columnNames;
    }

    /** The keys in {@code (SELECT ...) ORDER BY keys}. */
    public List<OrderKey> outerOrderBy() {
        return outerOrderBy;
    }
}
