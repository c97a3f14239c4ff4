package io.coldgate.core.filter;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * The pattern of a LIKE, without its escapes.
 *
 * @param elements {@link #ANY}, {@link #ONE}, or a character that stands for itself. For a binary string these are bytes.
 */
public record LikePattern(List<Integer> elements) {
    /** {@code %} */
    public static final int ANY = -1;

    /** {@code _} */
    public static final int ONE = -2;

    public static final int NO_ESCAPE = -1;

    /** A backslash would mean something else under NO_BACKSLASH_ESCAPES. */
    static final char WRITTEN_ESCAPE = '!';

    /** An escape at the end of the text stands for itself. */
    public static LikePattern parse(String text, int escape) {
        int[] characters = text.codePoints().toArray();
        List<Integer> elements = new ArrayList<>(characters.length);
        for (int i = 0; i < characters.length; i++) {
            int c = characters[i];
            elements.add(
                    c == escape && i + 1 < characters.length ? characters[++i] : c == '%' ? ANY : c == '_' ? ONE : c);
        }
        return new LikePattern(elements);
    }

    public LikePattern map(IntUnaryOperator change) {
        return new LikePattern(elements.stream().map(change::applyAsInt).toList());
    }

    /** The characters before the first wildcard. */
    public int[] prefix() {
        return elements.stream().mapToInt(c -> c).takeWhile(c -> c >= 0).toArray();
    }

    public int[] characters() {
        return elements.stream().mapToInt(c -> c).filter(c -> c >= 0).toArray();
    }

    public boolean hasWildcard() {
        return elements.stream().anyMatch(c -> c < 0);
    }

    /** Whether {@link #text} must be followed by an ESCAPE clause. Without one, a server may take NUL for the escape. */
    boolean needsEscape() {
        return elements.stream().anyMatch(c -> c == '%' || c == '_' || c == '\\' || c == 0);
    }

    String text() {
        boolean escaped = needsEscape();
        StringBuilder text = new StringBuilder();
        for (int c : elements) {
            if (escaped && (c == '%' || c == '_' || c == WRITTEN_ESCAPE)) {
                text.append(WRITTEN_ESCAPE);
            }
            text.appendCodePoint(c == ANY ? '%' : c == ONE ? '_' : c);
        }
        return text.toString();
    }
}
