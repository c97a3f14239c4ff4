package io.coldgate.sql.text;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.parser.Parser;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Node;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One statement: its text, and its syntax tree once that is asked for. */
public final class Statement {
    public static final int MAX_TOKENS = Tokens.MAX_TOKENS;
    public static final int MAX_DEPTH = Tokens.MAX_DEPTH;

    private final Tokens source;
    private final Function<Tokens, Node> parser;
    private final Dialect dialect;
    private final List<Token> tokens = new ArrayList<>();
    private final int[] partners;
    private final int[] enclosing;
    private @Nullable Node root;
    private @Nullable IdentityHashMap<Node, Node> parents;

    public Statement(String raw, Dialect dialect) {
        this(raw, dialect, Parser::parseStatement);
    }

    private Statement(String raw, Dialect dialect, Function<Tokens, Node> parser) {
        this.source = new Tokens(raw, dialect);
        this.parser = parser;
        this.dialect = dialect;
        IntStream.range(0, source.size()).forEach(i -> tokens.add(source.get(i)));
        markSelectOptions();
        partners = new int[tokens.size()];
        enclosing = new int[tokens.size()];
        matchParentheses();
    }

    /** Text that is one expression, such as a table's condition. Its {@link #root} is an {@link Expression}. */
    public static Statement ofExpression(String raw, Dialect dialect) {
        return new Statement(raw, dialect, tokens -> Parser.parseExpression(tokens, new Span(0, tokens.size())));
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
    public String text(Node node) {
        return text(node.span());
    }

    /** The whole text without its comments. */
    public String text() {
        return text(all());
    }

    /** The node as it was typed, which is what MySQL names a result column by. */
    public String typed(Node node) {
        return source.typed(node.span());
    }

    /** The whole text with other text in place of a node. Unlike {@link Edits}, it keeps the comments. */
    public String typedWith(Node node, String raw) {
        return source.typedWith(node.span(), raw);
    }

    /** Some options are names anywhere else. MariaDB alone has SQL_CACHE, and UNIQUE for DISTINCT. */
    private void markSelectOptions() {
        boolean open = false;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            boolean option = open
                    && ((token.is("SQL_CACHE") || token.is("UNIQUE"))
                            ? dialect.version().mariaDb()
                            : token.in(Keywords.SELECT_OPTIONS));
            if (option && token.isName()) {
                String keyword = token.is("UNIQUE") ? "DISTINCT" : token.keyword();
                tokens.set(i, new Token(Token.Kind.SYMBOL, token.text(), keyword, token.gap(), token.start()));
            }
            open = option || token.is("SELECT");
        }
    }

    /** An unmatched opening one is paired with the end, so that nothing here fails before the server has its say. */
    private void matchParentheses() {
        Deque<Integer> open = new ArrayDeque<>();
        for (int i = 0; i < tokens.size(); i++) {
            partners[i] = i;
            if (is(i, ")") && !open.isEmpty()) {
                partners[i] = open.pop();
                partners[partners[i]] = i;
            }
            enclosing[i] = open.isEmpty() ? -1 : open.element();
            if (is(i, "(")) {
                partners[i] = tokens.size();
                open.push(i);
            }
        }
    }

    public Dialect dialect() {
        return dialect;
    }

    public Span all() {
        return new Span(0, tokens.size());
    }

    /** {@link Token#NOTHING} outside the statement. */
    public Token get(int index) {
        return index >= 0 && index < tokens.size() ? tokens.get(index) : Token.NOTHING;
    }

    public boolean is(int index, String keyword) {
        return get(index).is(keyword);
    }

    public String name(int index) {
        return get(index).name(dialect);
    }

    /** The other parenthesis of a pair; any other token is its own partner. */
    public int partner(int index) {
        return partners[index];
    }

    /** The index after this token, or after its parentheses if it opens a pair. */
    public int after(int index) {
        return Math.max(index, partners[index]) + 1;
    }

    /** The innermost opening parenthesis around the token, or -1. */
    public int enclosing(int index) {
        return enclosing[index];
    }

    public Span inside(int open) {
        return new Span(open + 1, partners[open]);
    }

    /** Whether the token is the name in {@code name(...)}. */
    public boolean isCall(int index) {
        return is(index + 1, "(")
                && (get(index).isName() || is(index, "LEFT") || is(index, "RIGHT") || is(index, "MOD"));
    }

    public boolean has(Span span, Set<String> keywords) {
        return span.indexes().anyMatch(i -> get(i).in(keywords));
    }

    /** The first of these keywords outside parentheses, or the span's end. */
    public int find(Span span, Set<String> keywords) {
        int i = span.from();
        while (i < span.to() && !get(i).in(keywords)) {
            i = after(i);
        }
        return Math.min(i, span.to());
    }

    /** Splits at commas outside parentheses. */
    public List<Span> list(Span span) {
        List<Span> parts = new ArrayList<>();
        for (int start = span.from(); start < span.to(); ) {
            int end = find(new Span(start, span.to()), Set.of(","));
            parts.add(new Span(start, end));
            start = end + 1;
        }
        return parts;
    }

    /** The parts of a condition that must all be true. */
    public List<Span> conjuncts(Span condition) {
        Span span = unwrapped(condition);
        if (span.isEmpty() || find(span, Set.of("OR", "XOR", "||", ":=", "SELECT")) < span.to()) {
            return span.isEmpty() ? List.of() : List.of(span);
        }
        List<Span> parts = new ArrayList<>();
        int start = span.from();
        int betweens = 0;
        int cases = 0;
        for (int i = start; i < span.to(); i = after(i)) {
            cases += is(i, "CASE") ? 1 : cases > 0 && is(i, "END") && endsOperand(i - 1) ? -1 : 0;
            betweens += cases == 0 && is(i, "BETWEEN") ? 1 : 0;
            if (cases == 0 && (is(i, "AND") || is(i, "&&"))) {
                if (betweens > 0) {
                    betweens--;
                } else {
                    parts.addAll(conjuncts(new Span(start, i)));
                    start = i + 1;
                }
            }
        }
        parts.addAll(start == span.from() ? List.of(span) : conjuncts(new Span(start, span.to())));
        return parts;
    }

    /** Whether an expression can end with this token. */
    public boolean endsOperand(int index) {
        Token token = get(index);
        return switch (token.kind()) {
            case WORD -> token.isName() || token.in(Keywords.CLOCK) || token.in(Set.of("NULL", "TRUE", "FALSE"));
            case SYMBOL -> token.is(")");
            case END -> false;
            default -> true;
        };
    }

    /** Without a leading plus, which the parser drops, or parentheses around all of it that hold no query or row. */
    public Span unwrapped(Span span) {
        if (span.size() > 1 && is(span.from(), "+")) {
            int operand = span.from() + 1;
            while (operand < span.to() - 1 && is(operand, "+")) {
                operand++;
            }
            return unwrapped(new Span(operand, span.to()));
        }
        if (span.size() < 3 || !is(span.from(), "(") || partners[span.from()] != span.to() - 1) {
            return span;
        }
        Span inner = inside(span.from());
        return find(inner, Set.of(",", "SELECT", "UNION")) < inner.to() ? span : unwrapped(inner);
    }

    /** A key of ORDER BY or GROUP BY without its ASC or DESC. */
    public Span withoutDirection(Span key) {
        return is(key.to() - 1, "ASC") || is(key.to() - 1, "DESC") ? new Span(key.from(), key.to() - 1) : key;
    }

    /** The span as it was typed, which is what MySQL names a result column by. */
    public String typed(Span span) {
        return source.typed(span);
    }

    /** The span without its comments. */
    public String text(Span span) {
        return new Edits(this).render(span);
    }
}
