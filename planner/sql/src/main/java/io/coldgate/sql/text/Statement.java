package io.coldgate.sql.text;

import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;

/**
 * One statement as tokens. Its parameters are numbered ({@code ?0}, {@code ?1}), so that a rewrite may move, repeat or
 * drop them.
 */
public final class Statement {
    /** Bounds the heap that one statement takes, and the depth of the parser's recursion. */
    public static final int MAX_TOKENS = 500_000;

    public static final int MAX_DEPTH = 200;

    private final String raw;
    private final Dialect dialect;
    private final List<Token> tokens = new ArrayList<>();
    private final int[] partners;
    private final int[] enclosing;

    public Statement(String raw, Dialect dialect) {
        this.raw = raw;
        this.dialect = dialect;
        Lexer lexer = new Lexer(raw, dialect);
        int parameters = 0;
        for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
            if (tokens.size() == MAX_TOKENS) {
                throw Refusal.STATEMENT_SIZE.of(MAX_TOKENS, MAX_DEPTH);
            }
            boolean unnumbered =
                    token.kind() == Token.Kind.PARAMETER && token.text().length() == 1;
            tokens.add(
                    unnumbered ? new Token(token.kind(), "?" + parameters++, "", token.gap(), token.start()) : token);
        }
        while (get(tokens.size() - 1).is(";")) {
            tokens.remove(tokens.size() - 1);
        }
        markSelectOptions();
        partners = new int[tokens.size()];
        enclosing = new int[tokens.size()];
        matchParentheses();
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
            if (open.size() > MAX_DEPTH) {
                throw Refusal.STATEMENT_SIZE.of(MAX_TOKENS, MAX_DEPTH);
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
        Token last = get(span.to() - 1);
        return raw.substring(
                get(span.from()).start(),
                last.kind() == Token.Kind.PARAMETER && !raw.startsWith(last.text(), last.start())
                        ? last.start() + 1
                        : last.end());
    }

    /** The span without its comments. */
    public String text(Span span) {
        return new Edits(this).render(span);
    }
}
