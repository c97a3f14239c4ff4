package io.coldgate.sql.lexer;

import java.util.Set;

/**
 * A word, literal or symbol of a statement.
 *
 * @param text one char for each byte, with its quotes
 * @param keyword an unquoted word in upper case, or a symbol; empty for the rest, and for a word beside a dot, which is
 *     always a name
 * @param gap what to write before it: nothing, a space, or an optimizer hint
 * @param start its offset in the statement
 */
public record Token(Kind kind, String text, String keyword, String gap, int start) {
    /** The kinds of token. */
    public enum Kind {
        WORD,
        QUOTED_NAME,
        STRING,
        NUMBER,
        VARIABLE,
        PARAMETER,
        /** Also an unreserved word where it is an option of SELECT. */
        SYMBOL,
        END
    }

    public static final Token NOTHING = new Token(Kind.END, "", "", "", 0);

    public boolean is(String wanted) {
        return keyword.equals(wanted);
    }

    public boolean in(Set<String> wanted) {
        return wanted.contains(keyword);
    }

    /** Whether it can name a table, column or alias. */
    public boolean isName() {
        return kind == Kind.QUOTED_NAME || (kind == Kind.WORD && !Keywords.RESERVED.contains(keyword));
    }

    public RawSql sql() {
        return new RawSql(text);
    }

    /** The {@link #gap}. A hint in it may hold names. */
    public RawSql gapSql() {
        return new RawSql(gap);
    }

    public int end() {
        return start + text.length();
    }

    /** The name or alias that it spells. */
    public String name(Dialect dialect) {
        return dialect.decode(new RawSql(kind == Kind.QUOTED_NAME || kind == Kind.STRING ? content(dialect) : text));
    }

    /** A quoted token's content, in the form of {@link #text}. */
    public String content(Dialect dialect) {
        StringBuilder content = new StringBuilder();
        for (int i = 1; i < text.length() - 1; i++) {
            char c = text.charAt(i);
            if (dialect.startsPair(c)) {
                content.append(c).append(text.charAt(++i));
            } else if (c == '\\' && kind == Kind.STRING && dialect.backslashEscapes()) {
                char escaped = text.charAt(++i);
                int known = "0bnrtZ".indexOf(escaped);
                content.append(escaped == '%' || escaped == '_' ? "\\" : "")
                        .append(known < 0 ? escaped : "\0\b\n\r\t\032".charAt(known));
            } else {
                content.append(c);
                i += c == text.charAt(0) ? 1 : 0;
            }
        }
        return content.toString();
    }
}
