package io.coldgate.sql.scan;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Token;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Where a statement's numbers and strings are, so that they can be read or left out without lexing it again. */
public final class LiteralPositions {
    /** The text has one char for each byte, so these cannot be mistaken for any of it. */
    private static final char NUMBER = 0x100;

    private static final char STRING = 0x101;
    private static final int MAX_LITERALS = 4096;
    private static final int[] NONE = {};

    /** The start and the end of each. */
    private int[] bounds = NONE;

    private int count;
    private int chars;

    public static boolean isLiteral(Token token) {
        return token.kind() == Token.Kind.NUMBER || token.kind() == Token.Kind.STRING;
    }

    static char markOf(boolean number) {
        return number ? NUMBER : STRING;
    }

    void advance(Token token) {
        if (!isLiteral(token) || count++ >= MAX_LITERALS) {
            return;
        }
        if (bounds.length < 2 * count) {
            bounds = Arrays.copyOf(bounds, Math.max(8, 2 * bounds.length));
        }
        bounds[2 * count - 2] = token.start();
        bounds[2 * count - 1] = token.end();
        chars += token.text().length();
    }

    public int start(int literal) {
        return bounds[2 * literal];
    }

    public int end(int literal) {
        return bounds[2 * literal + 1];
    }

    /** The statement's text with a mark in place of each literal. Null if that is too long, or has too many marks. */
    public @Nullable String shapeOf(RawSql sql, int maxChars) {
        String text = sql.chars();
        int length = text.length() - chars + count;
        if (count > MAX_LITERALS || length > maxChars) {
            return null;
        }
        char[] shape = new char[length];
        int copied = 0;
        int filled = 0;
        for (int i = 0; i < count; i++) {
            text.getChars(copied, start(i), shape, filled);
            filled += start(i) - copied;
            char first = text.charAt(start(i));
            shape[filled++] = markOf(first != '\'' && first != '"');
            copied = end(i);
        }
        text.getChars(copied, text.length(), shape, filled);
        return new String(shape);
    }

    long heapBytes() {
        return 4L * bounds.length;
    }
}
