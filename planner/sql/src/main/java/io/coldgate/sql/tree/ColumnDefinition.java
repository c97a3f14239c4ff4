package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column in CREATE TABLE, or in ADD, MODIFY or CHANGE.
 *
 * @param attributes each a {@link ColumnAttribute}, a {@link CheckConstraint} or {@link References}
 */
public record ColumnDefinition(Span span, String name, DataType type, List<Node> attributes) implements TableClause {
    /**
     * An attribute such as {@code NOT NULL} or {@code DEFAULT 0}.
     *
     * @param keyword its words in upper case and in one spelling: {@code PRIMARY KEY} stands for KEY, {@code CHARSET} for
     *     CHARACTER SET, and {@code AS} for GENERATED ALWAYS AS. A word that the grammar does not know is an attribute too.
     * @param name the character set, the collation, or the column after AFTER
     */
    public record ColumnAttribute(
            Span span,
            String keyword,
            @Nullable String name,
            @Nullable Expression value) implements Node {
        @Override
        public List<Node> children() {
            return Children.of(value);
        }
    }

    /** The last attribute with one of these keywords, which is the one that counts. */
    public @Nullable ColumnAttribute attribute(String... keywords) {
        ColumnAttribute last = null;
        for (Node node : attributes) {
            if (node instanceof ColumnAttribute attribute && List.of(keywords).contains(attribute.keyword())) {
                last = attribute;
            }
        }
        return last;
    }

    /** Whether it has an attribute with one of these keywords. */
    public boolean is(String... keywords) {
        return attribute(keywords) != null;
    }

    @Override
    public List<Node> children() {
        return Children.of(type, attributes);
    }
}
