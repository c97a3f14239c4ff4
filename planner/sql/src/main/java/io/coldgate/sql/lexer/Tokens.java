package io.coldgate.sql.lexer;

import io.coldgate.sql.error.Refusal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/**
 * The tokens of one statement, with its parentheses paired. Its parameters are numbered ({@code ?0}, {@code ?1}), so that
 * a rewrite may move, repeat or drop them.
 */
public final class Tokens {
    /** Bounds the heap that one statement takes. */
    public static final int MAX_TOKENS = 500_000;

    /** Bounds the levels of parentheses, and so the parser's recursion. */
    public static final int MAX_DEPTH = 200;

    /** The length of a head, which is enough for the longest list of columns. */
    private static final int HEAD_TOKENS = 10_000;

    private final RawSql sql;
    private final Dialect dialect;
    private final List<Token> tokens;
    private final int[] closing;
    private final boolean head;
    private int parameters;
    private boolean cut;

    public Tokens(RawSql sql, Dialect dialect) {
        this(sql, dialect, false);
    }

    /** The first tokens of a statement of any size. They end early where a whole statement would be refused. */
    public static Tokens head(RawSql sql, Dialect dialect) {
        return new Tokens(sql, dialect, true);
    }

    private Tokens(RawSql sql, Dialect dialect, boolean head) {
        this.head = head;
        this.sql = sql;
        this.dialect = dialect;
        this.tokens = new ArrayList<>();
        Lexer lexer = new Lexer(sql, dialect);
        int unnumbered = 0;
        int depth = 0;
        for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
            depth = token.is("(") ? depth + 1 : token.is(")") ? Math.max(0, depth - 1) : depth;
            if (head && (tokens.size() == HEAD_TOKENS || depth > MAX_DEPTH)) {
                cut = true;
                break;
            }
            if (tokens.size() == MAX_TOKENS || depth > MAX_DEPTH) {
                throw Refusal.STATEMENT_SIZE.of(MAX_TOKENS, MAX_DEPTH);
            }
            boolean parameter = token.kind() == Token.Kind.PARAMETER;
            parameters += parameter ? 1 : 0;
            tokens.add(
                    parameter && token.text().length() == 1
                            ? new Token(token.kind(), "?" + unnumbered++, "", token.gap(), token.start())
                            : token);
        }
        while (get(tokens.size() - 1).is(";")) {
            tokens.remove(tokens.size() - 1);
        }
        closing = pairParentheses();
    }

    private Tokens(Tokens whole, int end) {
        this.head = whole.head;
        this.sql = whole.sql;
        this.dialect = whole.dialect;
        this.tokens = whole.tokens.subList(0, end);
        this.closing = whole.closing;
        this.parameters = whole.parameters;
    }

    /** The tokens before an index, as if the statement ended there. */
    public Tokens upTo(int end) {
        return end >= size() ? this : new Tokens(this, end);
    }

    /** An unmatched opening one is paired with the end, so that nothing here fails before the server has its say. */
    private int[] pairParentheses() {
        int[] partners = new int[tokens.size()];
        Deque<Integer> open = new ArrayDeque<>();
        for (int i = 0; i < tokens.size(); i++) {
            partners[i] = i;
            if (get(i).is(")") && !open.isEmpty()) {
                partners[open.pop()] = i;
            } else if (get(i).is("(")) {
                partners[i] = tokens.size();
                open.push(i);
            }
        }
        return partners;
    }

    public Dialect dialect() {
        return dialect;
    }

    public int size() {
        return tokens.size();
    }

    public boolean isHead() {
        return head;
    }

    /** Whether these are a head, and the statement goes on after them. */
    public boolean isCut() {
        return cut;
    }

    public boolean hasParameters() {
        return parameters > 0;
    }

    /** {@link Token#NOTHING} outside the statement. */
    public Token get(int index) {
        return index >= 0 && index < tokens.size() ? tokens.get(index) : Token.NOTHING;
    }

    /** The index after this token, or after its parentheses if it opens a pair. */
    public int after(int index) {
        return (index < closing.length ? closing[index] : index) + 1;
    }

    /** The whole text as it was typed, with other text in place of a span. */
    public RawSql typedWith(Span span, RawSql replacement) {
        int start = get(span.from()).start();
        return sql.substring(0, start)
                .concat(replacement)
                .concat(sql.substring(start + typed(span).length()));
    }

    /** The span as it was typed, comments included. */
    public RawSql typed(Span span) {
        Token last = get(span.to() - 1);
        boolean renumbered = last.kind() == Token.Kind.PARAMETER && !sql.chars().startsWith(last.text(), last.start());
        return sql.substring(get(span.from()).start(), renumbered ? last.start() + 1 : last.end());
    }
}
