package io.coldgate.sql.tree;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lists a node's children. */
final class Children {
    private Children() {}

    /** Each part is a node, a list of nodes, or null for a clause that is absent. */
    static List<Node> of(@Nullable Object... parts) {
        List<Node> children = new ArrayList<>(parts.length);
        for (Object part : parts) {
            if (part instanceof List<?> nodes) {
                nodes.forEach(node -> children.add((Node) node));
            } else if (part != null) {
                children.add((Node) part);
            }
        }
        return children;
    }

    /** In the order of the text, for a node whose clauses can come in several orders. */
    static List<Node> sorted(List<Node> children) {
        return children.stream()
                .sorted(Comparator.comparingInt(child -> child.span().from()))
                .toList();
    }
}
