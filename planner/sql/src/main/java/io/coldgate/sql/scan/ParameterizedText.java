package io.coldgate.sql.scan;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Node;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A statement seen as fixed text around literals, so that two which differ only in those can share a plan. */
public final class ParameterizedText {
    /**
     * Literals by their numbers in {@link LiteralPositions}. One value has several only if strings follow each other.
     *
     * @param prefixChars the length of the sign or introducer before the first
     */
    public record Place(int first, int last, int prefixChars) {}

    private final RawSql typed;
    private final Statement sql;
    private int @Nullable [] literalsBefore;

    public ParameterizedText(RawSql typed, Dialect dialect) {
        this.typed = typed;
        // With the line break, an unclosed string ends beyond the text, and so is not taken for a literal.
        this.sql = new Statement(typed.concat("\n"), dialect);
    }

    public Statement statement() {
        return sql;
    }

    /** The text with a mark in place of each number and string. Statements with equal keys have equal spans. */
    public String key() {
        StringBuilder key = new StringBuilder(typed.length());
        Tokens tokens = sql.tokens();
        int copied = 0;
        for (int i = 0; i < tokens.size(); i++) {
            Token token = tokens.get(i);
            if (LiteralPositions.isLiteral(token) && token.end() <= typed.length()) {
                key.append(typed.chars(), copied, token.start())
                        .append(LiteralPositions.markOf(token.kind() == Token.Kind.NUMBER));
                copied = token.end();
            }
        }
        return key.append(typed.chars(), copied, typed.length()).toString();
    }

    /** The text of each number and string, by its place. */
    public Map<Span, String> literals() {
        Map<Span, String> literals = new HashMap<>();
        Tokens tokens = sql.tokens();
        for (int i = 0; i < tokens.size(); i++) {
            if (LiteralPositions.isLiteral(tokens.get(i))) {
                literals.put(new Span(i, i + 1), tokens.get(i).text());
            }
        }
        return literals;
    }

    /** Its {@link #literals} without those in these nodes of its {@link #statement}. */
    public Map<Span, String> literalsOutside(List<? extends Node> nodes) {
        Map<Span, String> literals = literals();
        for (Node node : nodes) {
            for (int i = node.span().from(); i < node.span().to(); i++) {
                literals.remove(new Span(i, i + 1));
            }
        }
        return literals;
    }

    /** Where a value that is written out in this span is, in any statement with the same key. */
    public Place placeOf(Span value) {
        Tokens tokens = sql.tokens();
        int first = value.from();
        while (!LiteralPositions.isLiteral(tokens.get(first))) {
            first++;
        }
        return new Place(
                literalsBefore(first),
                literalsBefore(value.to()) - 1,
                tokens.get(first).start() - tokens.get(value.from()).start());
    }

    private int literalsBefore(int token) {
        if (literalsBefore == null) {
            literalsBefore = new int[sql.tokens().size() + 1];
            for (int i = 0; i < sql.tokens().size(); i++) {
                literalsBefore[i + 1] = literalsBefore[i]
                        + (LiteralPositions.isLiteral(sql.tokens().get(i)) ? 1 : 0);
            }
        }
        return literalsBefore[token];
    }

    /** Whether it has these {@link #literals} of a statement with the same key. */
    public boolean has(Map<Span, String> literals) {
        for (Map.Entry<Span, String> literal : literals.entrySet()) {
            if (!sql.tokens().get(literal.getKey().from()).text().equals(literal.getValue())) {
                return false;
            }
        }
        return true;
    }
}
