package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Query.OrderKey;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What follows OVER, or AS in a WINDOW clause.
 *
 * @param base the named window that it is, or that it adds to
 */
public record Window(
        Span span,
        @Nullable String base,
        List<Expression> partitionBy,
        List<OrderKey> orderBy,
        @Nullable Frame frame) implements Node {
    @Override
    public List<Node> children() {
        return Children.of(partitionBy, orderBy, frame);
    }

    /** An entry of a WINDOW clause. */
    public record Definition(Span span, String name, Window window) implements Node {
        @Override
        public List<Node> children() {
            return List.of(window);
        }
    }

    /** {@code ROWS BETWEEN start AND end}, or the same with RANGE. Without an end it ends at the current row. */
    public record Frame(
            Span span, boolean rows, Bound start, @Nullable Bound end) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(start, end);
        }
    }

    /**
     * One end of a frame.
     *
     * @param direction PRECEDING, FOLLOWING or CURRENT ROW
     * @param distance null if it is unbounded, or the current row
     */
    public record Bound(
            Span span, String direction, @Nullable Expression distance) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(distance);
        }
    }
}
