package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.tree.Expression.Subquery;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The parser's place among a statement's tokens. */
final class TokenCursor {
    /**
     * Bounds the parser's recursion, so that it fits well within a stack of 1 MB. Anything deeper is opaque. It allows an
     * operator in each level of parentheses, or the 63 levels of subqueries that the servers do.
     */
    private static final int MAX_DEPTH = 5 * Tokens.MAX_DEPTH + 50;

    private final Tokens tokens;

    /** By the index of the parenthesis. Without this, nested failures would parse a subquery exponentially often. */
    private final Map<Integer, Subquery> subqueries = new HashMap<>();

    /** By their first token. An opaque node around one of these takes over its children, and does not scan it again. */
    private final Map<Integer, Opaque> opaques = new HashMap<>();

    private final TreeHeights heights = new TreeHeights();
    private int at;
    private int depth;

    /** Set after ON DUPLICATE KEY UPDATE, where VALUES is a function on MariaDB too. */
    private boolean inUpsert;

    TokenCursor(Tokens tokens) {
        this.tokens = tokens;
    }

    /** A cursor at the same place, for which the text ends at the next semicolon. */
    TokenCursor upToSemicolon() {
        int end = at;
        while (end < tokens.size() && !tokens.get(end).is(";")) {
            end++;
        }
        TokenCursor statement = new TokenCursor(tokens.upTo(end));
        statement.at = at;
        statement.depth = depth;
        return statement;
    }

    Tokens tokens() {
        return tokens;
    }

    Dialect dialect() {
        return tokens.dialect();
    }

    boolean mariaDb() {
        return dialect().version().mariaDb();
    }

    int position() {
        return at;
    }

    void moveTo(int position) {
        at = Math.min(position, tokens.size());
    }

    /** From an earlier position up to here. */
    Span since(int start) {
        return new Span(start, at);
    }

    /** From the start of a node up to here. */
    Span since(Node first) {
        return since(first.span().from());
    }

    boolean atEnd() {
        return at >= tokens.size();
    }

    Token peek() {
        return tokens.get(at);
    }

    Token peek(int ahead) {
        return tokens.get(at + ahead);
    }

    Token next() {
        if (atEnd()) {
            throw unknown();
        }
        return tokens.get(at++);
    }

    /** As {@link #next}, for a token that no rule looks at. It may not be a symbol, since parentheses must stay paired. */
    Token word() {
        if (peek().kind() == Token.Kind.SYMBOL) {
            throw unknown();
        }
        return next();
    }

    boolean sees(String keyword) {
        return peek().is(keyword);
    }

    /** Whether these keywords come next, in this order. */
    boolean sees(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!peek(i).is(keywords[i])) {
                return false;
            }
        }
        return true;
    }

    boolean take(String keyword) {
        boolean seen = sees(keyword);
        at += seen ? 1 : 0;
        return seen;
    }

    /** Moves past these keywords if they all come next. */
    boolean take(String... keywords) {
        boolean seen = sees(keywords);
        at += seen ? keywords.length : 0;
        return seen;
    }

    /** Moves past one of these keywords, and returns it; or returns null. */
    @Nullable
    String takeAny(Set<String> keywords) {
        return peek().in(keywords) ? next().keyword() : null;
    }

    void expect(String... keywords) {
        if (!take(keywords)) {
            throw unknown();
        }
    }

    /** Moves past a token, or past a pair of parentheses. */
    void skip() {
        moveTo(atEnd() ? at : tokens.after(at));
    }

    /** Moves up to one of these keywords outside parentheses, or to the end of the parentheses or the statement. */
    void skipTo(Set<String> keywords) {
        while (!atEnd() && !sees(")") && !peek().in(keywords)) {
            skip();
        }
    }

    String name() {
        if (!peek().isName()) {
            throw unknown();
        }
        return next().name(dialect());
    }

    /** An alias, a character set or a collation, which may be a string or a reserved word. */
    String nameOrString() {
        Token.Kind kind = peek().kind();
        if (kind != Token.Kind.WORD && kind != Token.Kind.QUOTED_NAME && kind != Token.Kind.STRING) {
            throw unknown();
        }
        return next().name(dialect());
    }

    /** {@code name}, {@code schema.name} or {@code .name}. */
    Identifier identifier() {
        int start = at;
        take(".");
        String first = name();
        if (sees(".") && !peek(1).is("*")) {
            at++;
            String second = name();
            return new Identifier(since(start), first, second);
        }
        return new Identifier(since(start), null, first);
    }

    /** One or more, with commas between them. */
    <T> List<T> list(Function<TokenCursor, T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.apply(this));
        } while (take(","));
        return items;
    }

    /** A list in parentheses, which may be empty. */
    <T> List<T> enclosedList(Function<TokenCursor, T> item) {
        expect("(");
        List<T> items = sees(")") ? List.of() : list(item);
        expect(")");
        return items;
    }

    UnknownSyntax unknown() {
        return new UnknownSyntax(at);
    }

    int depth() {
        return depth;
    }

    /** Notes that the parser goes one level deeper. */
    void descend() {
        descend(1);
    }

    /** For a rule that takes as much of the stack as several levels. */
    void descend(int levels) {
        depth += levels;
        if (depth > MAX_DEPTH) {
            throw unknown();
        }
    }

    boolean mayDescend() {
        return depth < MAX_DEPTH;
    }

    void returnTo(int earlierDepth) {
        depth = earlierDepth;
    }

    Map<Integer, Subquery> subqueries() {
        return subqueries;
    }

    Map<Integer, Opaque> opaques() {
        return opaques;
    }

    TreeHeights heights() {
        return heights;
    }

    boolean inUpsert() {
        return inUpsert;
    }

    void enterUpsert() {
        inUpsert = true;
    }
}
