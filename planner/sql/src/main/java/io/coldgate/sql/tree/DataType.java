package io.coldgate.sql.tree;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.tree.Expression.Literal;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A type as it is written in a cast or a column's definition.
 *
 * @param name its words in upper case, such as {@code DOUBLE PRECISION} or {@code UNSIGNED INTEGER}
 * @param arguments the length and scale, or the members of an ENUM or SET
 * @param attributes those of UNSIGNED, SIGNED, ZEROFILL, BINARY, ASCII, UNICODE, BYTE and ARRAY that follow
 */
public record DataType(
        Span span,
        String name,
        List<Literal> arguments,
        Set<String> attributes,
        @Nullable String charset,
        @Nullable String collation)
        implements Node {
    /** The first word of its name. */
    public String keyword() {
        int space = name.indexOf(' ');
        return space < 0 ? name : name.substring(0, space);
    }
}
