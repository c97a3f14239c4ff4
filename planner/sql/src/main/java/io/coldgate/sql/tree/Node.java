package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Subquery;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** A part of a statement. Equal nodes have equal spans, so two uses of one column are different nodes. */
public interface Node {
    Span span();

    /** The nodes directly below this one, in the order of the text. */
    default List<Node> children() {
        return List.of();
    }

    /** This node and those below it that are of a type, parents first. */
    default <T> List<T> all(Class<T> type) {
        return all(type, node -> true);
    }

    /** As {@link #all(Class)}, but it goes below a descendant only if {@code enter} accepts that descendant. */
    default <T> List<T> all(Class<T> type, Predicate<Node> enter) {
        List<T> found = new ArrayList<>();
        if (type.isInstance(this)) {
            found.add(type.cast(this));
        }
        collect(this, type, enter, found);
        return found;
    }

    /** As {@link #all(Class)}, without what is inside subqueries and derived tables. */
    default <T> List<T> own(Class<T> type) {
        return all(type, node -> !(node instanceof Subquery));
    }

    /** Whether this node, or one below it, is of the type. */
    default boolean has(Class<? extends Node> type) {
        return anyMatch(type::isInstance);
    }

    /** Whether this node, or one below it, passes the test. */
    default boolean anyMatch(Predicate<Node> test) {
        if (test.test(this)) {
            return true;
        }
        for (Node child : children()) {
            if (child.anyMatch(test)) {
                return true;
            }
        }
        return false;
    }

    /** Whether the other node's text lies within this one's. */
    default boolean contains(Node other) {
        return span().from() <= other.span().from() && other.span().to() <= span().to();
    }

    private static <T> void collect(Node parent, Class<T> type, Predicate<Node> enter, List<T> found) {
        for (Node child : parent.children()) {
            if (type.isInstance(child)) {
                found.add(type.cast(child));
            }
            if (enter.test(child)) {
                collect(child, type, enter, found);
            }
        }
    }
}
