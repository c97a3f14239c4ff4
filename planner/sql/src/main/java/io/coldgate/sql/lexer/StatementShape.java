package io.coldgate.sql.lexer;

/** A statement without its values, by which it can be named in a log or a report. */
public final class StatementShape {
    public static final int MAX_CHARS = 1000;

    private StatementShape() {}

    /** Each literal becomes {@code ?}, a list of them {@code ?, ...}, and comments go. A long statement is cut. */
    public static String of(String raw, Dialect dialect) {
        StringBuilder shape = new StringBuilder();
        Lexer lexer = new Lexer(raw, dialect);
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
        return dialect.fromRaw(shape.toString()).replaceAll("\\p{Cntrl}", " ");
    }

    private static boolean endsWith(StringBuilder text, String end) {
        return text.length() >= end.length() && text.indexOf(end, text.length() - end.length()) >= 0;
    }
}
