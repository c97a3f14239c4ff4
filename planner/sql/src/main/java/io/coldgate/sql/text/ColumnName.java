package io.coldgate.sql.text;

import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A use of a column: {@code name}, {@code table.name} or {@code schema.table.name}. The name may be {@code *}. */
public record ColumnName(Span span, @Nullable String qualifier, String name) {
    /** The column name that starts at this token, if one does. */
    public static @Nullable ColumnName at(Statement sql, int start) {
        if (!sql.get(start).isName()
                || sql.is(start - 1, ".")
                || sql.endsOperand(start - 1)
                || sql.get(start - 1).in(Set.of("AS", "COLLATE", "OVER", "USING"))) {
            return null;
        }
        int last = start;
        while (sql.is(last + 1, ".")) {
            last += 2;
        }
        Token next = sql.get(last + 1);
        boolean literalPrefix =
                next.kind() == Token.Kind.STRING && sql.get(start).keyword().matches("_.*|[NXB]|DATE|TIME|TIMESTAMP");
        int open = sql.enclosing(start);
        boolean unit = open == start - 1
                && sql.get(open - 1).in(Set.of("EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF", "GET_FORMAT"));
        return next.is("(") || literalPrefix || unit
                ? null
                : new ColumnName(new Span(start, last + 1), last > start ? sql.name(last - 2) : null, sql.name(last));
    }

    /** The column name that is all of this expression, if it is one. */
    public static @Nullable ColumnName of(Statement sql, Span expression) {
        Span span = sql.unwrapped(expression);
        if (span.size() == 1
                && (sql.is(span.from(), "*") || sql.get(span.from()).isName())) {
            return new ColumnName(span, null, sql.name(span.from()));
        }
        ColumnName name = span.isEmpty() ? null : at(sql, span.from());
        return name != null && name.span.equals(span) ? name : null;
    }

    public boolean isStar(Statement sql) {
        return sql.is(span.to() - 1, "*");
    }
}
