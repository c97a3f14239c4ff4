package io.coldgate.sql.parser;

import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.TableExpression.Join;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * Bounds the height of the tree, so that code which walks it can recurse. The parser's own depth does not bound it,
 * since a loop builds {@code a + b + c}, one level for each operator.
 */
final class TreeHeights {
    private static final int MAX_HEIGHT = 500;

    /** This leaves room for the queries around an expression, which would be refused if they were opaque. */
    private static final int MAX_EXPRESSION_HEIGHT = 420;

    private final IdentityHashMap<Node, Integer> measured = new IdentityHashMap<>();

    /** Whether the node is low enough to stay in the tree. */
    boolean allows(Node node) {
        int limit = node instanceof Expression && !(node instanceof Subquery) ? MAX_EXPRESSION_HEIGHT : MAX_HEIGHT;
        // No token adds more than two levels.
        if (2 * (node.span().to() - node.span().from()) <= limit) {
            return true;
        }
        int height = height(node, limit);
        if (height <= limit) {
            measured.put(node, height);
        }
        return height <= limit;
    }

    /** The node's height, or any number above the limit if it is higher than that. */
    private int height(Node node, int limit) {
        List<Node> children = node.children();
        if (children.isEmpty() || limit <= 0) {
            return 1;
        }
        Integer known = measured.get(node);
        if (known != null) {
            return known;
        }
        // Comparing two joins takes much of the stack, and the servers allow only 61 tables in a block.
        int own = node instanceof Join ? 3 : 1;
        int highest = 0;
        for (Node child : children) {
            highest = Math.max(highest, height(child, limit - own));
        }
        return highest + own;
    }
}
