package io.coldgate.sql.lexer;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A statement without its values, by which it can be named in a log or a report. */
public final class StatementShape {
    public static final int MAX_CHARS = 1000;

    private static final int MAX_READ_CHARS = 64 << 10;

    /** Where a string or name ends depends on the session's character set here, which may not be known. */
    private static final Pattern DOUBTFUL = Pattern.compile("[\\x80-\\xff][\\\\`]");

    /** A statement that failed may have too few quotes, which would turn its values or password into words. */
    private static final Pattern DOUBTFUL_IF_FAILED =
            Pattern.compile("(?i)['\"]|(?<=identified|password)|" + DOUBTFUL.pattern());

    private StatementShape() {}

    /** The start of a statement, up to where the lexer could take a value for a word and so leak it into the shape. */
    public static RawSql safePrefix(RawSql sql, boolean succeeded) {
        RawSql start = sql.substring(0, Math.min(sql.length(), MAX_READ_CHARS));
        Matcher doubt = (succeeded ? DOUBTFUL : DOUBTFUL_IF_FAILED).matcher(start.chars());
        return doubt.find() ? start.substring(0, doubt.start()) : start;
    }

    /** Each literal becomes {@code ?}, a list of them {@code ?, ...}, and comments go. A long statement is cut. */
    public static String of(RawSql sql, Dialect dialect) {
        StringBuilder shape = new StringBuilder();
        Lexer lexer = new Lexer(sql, dialect);
        for (Token token = lexer.next();
                token.kind() != Token.Kind.END && shape.length() < MAX_CHARS;
                token = lexer.next()) {
            boolean value = token.kind() == Token.Kind.STRING
                    || token.kind() == Token.Kind.NUMBER
                    || token.kind() == Token.Kind.PARAMETER;
            if (value && endsWith(shape, "?,")) {
                shape.append(" ...");
            } else if (value && endsWith(shape, "?, ...,")) {
                shape.setLength(shape.length() - 1);
            } else {
                shape.append(token.gap().isEmpty() || shape.isEmpty() ? "" : " ")
                        .append(value ? "?" : token.text());
            }
        }
        shape.setLength(Math.min(shape.length(), MAX_CHARS));
        return dialect.decode(new RawSql(shape.toString())).replaceAll("\\p{Cntrl}", " ");
    }

    private static boolean endsWith(StringBuilder text, String end) {
        return text.length() >= end.length() && text.indexOf(end, text.length() - end.length()) >= 0;
    }
}
