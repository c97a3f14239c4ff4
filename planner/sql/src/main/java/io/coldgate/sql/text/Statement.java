package io.coldgate.sql.text;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.parser.Parser;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Node;
import java.util.IdentityHashMap;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One statement: its text, and its syntax tree once that is asked for. */
public final class Statement {
    private final Tokens source;
    private final Function<Tokens, Node> parser;
    private @Nullable Node root;
    private @Nullable IdentityHashMap<Node, Node> parents;

    public Statement(RawSql sql, Dialect dialect) {
        this(sql, dialect, Parser::parseStatement);
    }

    private Statement(RawSql sql, Dialect dialect, Function<Tokens, Node> parser) {
        this.source = new Tokens(sql, dialect);
        this.parser = parser;
    }

    /** Text that is one expression, such as a table's condition. Its {@link #root} is an {@link Expression}. */
    public static Statement ofExpression(RawSql sql, Dialect dialect) {
        return new Statement(sql, dialect, tokens -> Parser.parseExpression(tokens, new Span(0, tokens.size())));
    }

    public Node root() {
        if (root == null) {
            root = parser.apply(source);
        }
        return root;
    }

    /**
     * Parses just the expression that stands where one did in another statement, which differs from this in its literals
     * alone. The node is not part of {@link #root}.
     */
    public Expression expressionAt(Span span) {
        return Parser.parseExpression(source, span);
    }

    /** Null for the root. The node must be one of this statement's. */
    public @Nullable Node parent(Node node) {
        if (parents == null) {
            parents = new IdentityHashMap<>();
            for (Node parent : root().all(Node.class)) {
                for (Node child : parent.children()) {
                    parents.put(child, parent);
                }
            }
        }
        return parents.get(node);
    }

    /** The nodes around this one, from the innermost. */
    public Stream<Node> ancestors(Node node) {
        return Stream.iterate(parent(node), Objects::nonNull, this::parent);
    }

    /** The expression with the parentheses and plus signs around it, so that its parent is what uses its value. */
    public Expression wrapped(Expression expression) {
        return parent(expression) instanceof Expression parent
                        && !parent.unwrapped().span().equals(parent.span())
                ? wrapped(parent)
                : expression;
    }

    /** The call of one of these functions that has the expression as a whole argument, or null. */
    public @Nullable Call callAround(Expression argument, String... functions) {
        return parent(wrapped(argument)) instanceof Call call && call.is(functions) ? call : null;
    }

    /** For the scans in this module that work without the tree. */
    public Tokens tokens() {
        return source;
    }

    public boolean hasParameters() {
        return source.hasParameters();
    }

    /** The node's text without its comments. */
    public RawSql text(Node node) {
        return text(node.span());
    }

    /** The whole text without its comments. */
    public RawSql text() {
        return text(all());
    }

    /** The node as it was typed, which is what MySQL names a result column by. */
    public RawSql typed(Node node) {
        return source.typed(node.span());
    }

    /** The whole text with other text in place of a node. Unlike {@link Edits}, it keeps the comments. */
    public RawSql typedWith(Node node, RawSql sql) {
        return source.typedWith(node.span(), sql);
    }

    public Dialect dialect() {
        return source.dialect();
    }

    Span all() {
        return new Span(0, source.size());
    }

    /** The span as it was typed, which is what MySQL names a result column by. */
    public RawSql typed(Span span) {
        return source.typed(span);
    }

    /** The span without its comments. */
    public RawSql text(Span span) {
        return new Edits(this).render(span);
    }
}
