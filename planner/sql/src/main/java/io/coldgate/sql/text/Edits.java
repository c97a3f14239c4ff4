package io.coldgate.sql.text;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.OrderKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Changes to a statement. A replacement hides earlier changes within its span, so build it with {@link #render}. */
public final class Edits {
    private record Replacement(int to, RawSql sql) {}

    private final Statement statement;
    private final Map<Integer, Replacement> replacements = new HashMap<>();
    private final Map<Integer, RawSql> suffixes = new HashMap<>();

    public Edits(Statement statement) {
        this.statement = statement;
    }

    public void replace(Span span, RawSql sql) {
        replacements.put(span.from(), new Replacement(span.to(), sql));
        suffixes.keySet().removeIf(span::contains);
    }

    public void replace(Node node, RawSql sql) {
        replace(node.span(), sql);
    }

    /** Writes text after a node, or after the replacement that ends with it. */
    public void append(Node node, RawSql sql) {
        append(node.span(), sql);
    }

    public void append(Span span, RawSql sql) {
        append(span.to() - 1, sql);
    }

    /** Writes text before a node that does not start the statement. A replacement of the node leaves it there. */
    public void prepend(Node node, RawSql sql) {
        append(node.span().from() - 1, sql);
    }

    /** Removes the ORDER BY clause that has these keys. */
    public void removeOrderBy(List<OrderKey> keys) {
        replace(
                new Span(
                        keys.get(0).span().from() - 2,
                        keys.get(keys.size() - 1).span().to()),
                RawSql.EMPTY);
    }

    public boolean isEmpty() {
        return replacements.isEmpty() && suffixes.isEmpty();
    }

    public boolean touch(Node node) {
        return touch(node.span());
    }

    public RawSql render(Node node) {
        return render(node.span());
    }

    /** The whole statement with its changes. */
    public RawSql render() {
        return render(statement.all());
    }

    /** Writes text after a token, or after the replacement that ends with it. */
    private void append(int index, RawSql sql) {
        suffixes.merge(index, RawSql.format(" %s ", sql), RawSql::concat);
    }

    public boolean touch(Span span) {
        return Stream.concat(replacements.keySet().stream(), suffixes.keySet().stream())
                .anyMatch(span::contains);
    }

    public RawSql render(Span span) {
        RawSql.Builder sql = new RawSql.Builder();
        for (int i = span.from(); i < span.to(); ) {
            Token token = statement.tokens().get(i);
            Replacement replacement = replacements.get(i);
            sql.append(i == span.from() ? RawSql.EMPTY : token.gapSql());
            if (replacement == null || replacement.to() > span.to()) {
                // Two minus signs would start a comment if a space or the end came to follow them.
                boolean apart = token.is("-")
                        && token.gap().isEmpty()
                        && i > span.from()
                        && statement.tokens().get(i - 1).is("-");
                sql.append(apart ? " " : "").append(token.sql());
                i++;
            } else {
                sql.append(" ").append(replacement.sql()).append(" ");
                i = replacement.to();
            }
            sql.append(suffixes.getOrDefault(i - 1, RawSql.EMPTY));
        }
        return sql.build();
    }

    /** The changed statement. */
    public Statement apply() {
        return isEmpty() ? statement : new Statement(render(), statement.dialect());
    }
}
