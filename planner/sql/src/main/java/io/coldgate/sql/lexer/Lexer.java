package io.coldgate.sql.lexer;

import io.coldgate.sql.lexer.Token.Kind;
import java.util.List;
import java.util.Locale;

/** Splits SQL into tokens as the server does, executable comments included. It accepts any input. */
public final class Lexer {
    private static final List<String> LONG_SYMBOLS =
            List.of("<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "&&", "||", ":=", "->", "\\N");

    /** No name is as long, even in quotes and in a character set of four bytes. */
    public static final int MAX_NAME_CHARS = 1024;

    private final String sql;
    private final Dialect dialect;
    private int at;
    private boolean inExecutableComment;
    private boolean afterDot;
    private boolean afterName;
    private boolean dependsOnDialect;

    public Lexer(RawSql sql, Dialect dialect) {
        this(sql.chars(), dialect);
    }

    /** Reads decoded text, in which any character above ASCII is a letter. Its tokens hold decoded text too. */
    public static Lexer ofDecoded(String sql, Dialect dialect) {
        return new Lexer(sql, dialect);
    }

    private Lexer(String sql, Dialect dialect) {
        this.sql = sql;
        this.dialect = dialect;
    }

    /** Whether another character set or ANSI_QUOTES setting might have given other names so far. */
    public boolean dependsOnDialect() {
        return dependsOnDialect;
    }

    /** The next token; at the end, one of kind {@link Kind#END}. */
    public Token next() {
        String gap = skipGap();
        int start = at;
        if (at >= sql.length()) {
            return new Token(Kind.END, "", "", gap, sql.length());
        }
        Kind kind = scan(gap.isEmpty());
        at = Math.min(at, sql.length());
        String text = sql.substring(start, at);
        boolean qualifier = peek(0) == '.' && (isWordChar(peek(1)) || peek(1) == '`');
        String keyword = kind == Kind.SYMBOL
                ? text
                : kind == Kind.WORD && !afterDot && !qualifier && text.length() <= MAX_NAME_CHARS
                        ? text.toUpperCase(Locale.ROOT)
                        : "";
        afterDot = keyword.equals(".");
        afterName = kind == Kind.WORD || kind == Kind.QUOTED_NAME;
        dependsOnDialect |= afterName && !Dialect.isAscii(text);
        return new Token(kind, text, keyword, gap, start);
    }

    private Kind scan(boolean adjacent) {
        char c = peek(0);
        if (c == '\'' || c == '"' || c == '`') {
            boolean name = c == '`' || (c == '"' && dialect.ansiQuotes());
            skipQuoted(!name && dialect.backslashEscapes());
            return name ? Kind.QUOTED_NAME : Kind.STRING;
        }
        if (c == '@') {
            at += peek(1) == '@' ? 2 : 1;
            if (peek(0) == '\'' || peek(0) == '"' || peek(0) == '`') {
                skipQuoted(peek(0) != '`' && dialect.backslashEscapes());
            } else {
                skipWord(true);
            }
            return Kind.VARIABLE;
        }
        if (c == '?') {
            at++;
            skipDigits();
            return Kind.PARAMETER;
        }
        if (!(afterDot && adjacent)
                && (isDigit(c) || (c == '.' && isDigit(peek(1)) && !(afterName && adjacent)))
                && skipNumber()) {
            return Kind.NUMBER;
        }
        if (isWordChar(c)) {
            int start = at;
            skipWord(false);
            return c == '0' && sql.substring(start, at).matches("0x\\p{XDigit}+|0b[01]+") ? Kind.NUMBER : Kind.WORD;
        }
        for (String symbol : LONG_SYMBOLS) {
            if (sql.startsWith(symbol, at)) {
                at += symbol.length();
                return Kind.SYMBOL;
            }
        }
        at++;
        return Kind.SYMBOL;
    }

    /** Leaves the position alone, and returns false, for a name that starts with digits. */
    private boolean skipNumber() {
        int start = at;
        skipDigits();
        boolean fraction = peek(0) == '.';
        if (fraction) {
            at++;
            skipDigits();
        }
        int sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
        if ((peek(0) == 'e' || peek(0) == 'E') && isDigit(peek(1 + sign))) {
            at += 1 + sign;
            skipDigits();
        } else if (!fraction && isWordChar(peek(0))) {
            at = start;
        }
        return at > start;
    }

    private void skipDigits() {
        while (isDigit(peek(0))) {
            at++;
        }
    }

    private void skipWord(boolean withDots) {
        while (isWordChar(peek(0)) || (withDots && peek(0) == '.')) {
            at += dialect.startsPair(peek(0)) && peek(1) >= '@' ? 2 : 1;
        }
    }

    private void skipQuoted(boolean escapes) {
        char quote = sql.charAt(at++);
        dependsOnDialect |= quote == '"';
        while (at < sql.length()) {
            char c = sql.charAt(at++);
            if (c >= 0x80) {
                dependsOnDialect |= peek(0) == '\\' || peek(0) == '`';
                at += dialect.startsPair(c) && peek(0) >= '@' ? 1 : 0;
            } else if ((c == '\\' && escapes) || (c == quote && peek(0) == quote)) {
                at++;
            } else if (c == quote) {
                return;
            }
        }
    }

    private String skipGap() {
        int start = at;
        String hint = null;
        while (at < sql.length()) {
            char c = peek(0);
            if (c == ' '
                    || (c >= '\t' && c <= '\r')
                    || (c == 0xA0 && dialect.charset().matches("latin.|cp125."))) {
                at++;
            } else if (c == '#' || (c == '-' && peek(1) == '-' && (peek(2) <= ' ' || peek(2) == 0x7F))) {
                int end = sql.indexOf('\n', at);
                at = end < 0 ? sql.length() : end;
            } else if (c == '*' && peek(1) == '/' && inExecutableComment) {
                inExecutableComment = false;
                at += 2;
            } else if (c == '/' && peek(1) == '*') {
                int comment = at;
                skipCommentOrItsOpening();
                hint = sql.startsWith("/*+", comment) ? " " + sql.substring(comment, at) + " " : hint;
            } else {
                break;
            }
        }
        return hint != null ? hint : at > start ? " " : "";
    }

    private void skipCommentOrItsOpening() {
        boolean mariaDb = dialect.version().mariaDb();
        boolean forMariaDb = mariaDb && sql.startsWith("/*M!", at);
        if (!forMariaDb && peek(2) != '!') {
            skipComment(0);
            return;
        }
        int digitsAt = forMariaDb ? 4 : 3;
        int digits = 0;
        while (digits < 6 && isDigit(peek(digitsAt + digits))) {
            digits++;
        }
        if (digits == 6 && !mariaDb && peek(digitsAt + 6) > ' ') {
            digits = 5;
        }
        int version = digits < 5 ? 0 : Integer.parseInt(sql, at + digitsAt, at + digitsAt + digits, 10);
        // MariaDB leaves out what is marked for MySQL 5.7 and later.
        if (version > dialect.version().number()
                || (mariaDb && !forMariaDb && version >= 50_700 && version <= 99_999)) {
            skipComment(1);
        } else {
            inExecutableComment = true;
            at += digitsAt + (digits < 5 ? 0 : digits);
        }
    }

    private void skipComment(int nesting) {
        at += 2;
        while (at < sql.length() && !sql.startsWith("*/", at)) {
            if (nesting > 0 && sql.startsWith("/*", at)) {
                skipComment(nesting - 1);
            } else {
                at++;
            }
        }
        at = Math.min(at + 2, sql.length());
    }

    private char peek(int ahead) {
        return at + ahead < sql.length() ? sql.charAt(at + ahead) : '\0';
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    private static boolean isWordChar(char c) {
        return c >= 0x80 || c == '_' || c == '$' || isDigit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    }
}
