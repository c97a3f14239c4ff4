package io.coldgate.sql.stored;

import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.lexer.Token;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.parser.Parser;
import io.coldgate.sql.tree.AdminCommand;
import io.coldgate.sql.tree.Ddl;
import io.coldgate.sql.tree.InsertTarget;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.SessionCommand.Explain;
import io.coldgate.sql.tree.SessionCommand.HandlerCommand;
import java.util.List;
import java.util.StringJoiner;

/**
 * The tree of a stored program's body, and the text in it that may hold more than the tree shows. That is unknown
 * syntax, and whatever has a quote in it. A string may be dynamic SQL. It may also not end where it seems to: that
 * depends on the {@code sql_mode} under which the program was created, and MySQL's information_schema prints
 * {@code 'it\'s'} without the backslash.
 */
final class ParsedProgram {
    private static final Dialect STANDARD = ParsedSql.dialect(ParsedSql.ANY_SERVER);
    private static final Dialect ANSI_QUOTES = new Dialect(ParsedSql.ANY_SERVER, "utf8mb4", true, true);

    private final Tokens tokens;
    private final Node root;
    private final StringJoiner betweenTokens = new StringJoiner(";");
    private boolean hasExecutableComment;

    /** The tokens before this index are the same on any server and in any {@code sql_mode}. */
    private int certainTo;

    static ParsedProgram of(String body) {
        try {
            ParsedProgram standard = new ParsedProgram(body, STANDARD);
            if (!body.contains("\"") || !standard.root.has(Opaque.class)) {
                return standard;
            }
            ParsedProgram ansi = new ParsedProgram(body, ANSI_QUOTES);
            return ansi.root.has(Opaque.class) ? standard : ansi;
        } catch (SqlError tooLarge) {
            return new ParsedProgram(body);
        }
    }

    private ParsedProgram(String unparsed) {
        tokens = new Tokens(STANDARD.encode(""), STANDARD);
        root = new Opaque(new Span(0, 0), "", true, List.of());
        betweenTokens.add(unparsed);
    }

    private ParsedProgram(String body, Dialect dialect) {
        RawSql sql = dialect.encode(body);
        tokens = new Tokens(sql, dialect);
        root = Parser.parseProgram(tokens);
        certainTo = tokens.size();
        int firstString = tokens.size();
        for (int i = 0; i <= tokens.size(); i++) {
            Token token = tokens.get(i);
            int gapStart = i == 0 ? 0 : end(i - 1);
            noteGap(dialect.decode(sql.substring(gapStart, i < tokens.size() ? token.start() : sql.length())), i);
            if (token.kind() == Token.Kind.STRING) {
                firstString = Math.min(firstString, i);
                if (lostBackslash(sql.chars(), token)) {
                    certainTo = Math.min(certainTo, firstString);
                }
            }
            if (token.text().contains("\\'") || token.text().contains("\\\"")) {
                certainTo = Math.min(certainTo, i);
            }
        }
    }

    /** A token's own end would be wrong for a parameter, whose text is renumbered. */
    private int end(int index) {
        return tokens.get(index).start()
                + tokens.typed(new Span(index, index + 1)).length();
    }

    private void noteGap(String comments, int nextToken) {
        boolean executable = comments.contains("/*!") || comments.contains("/*M!");
        if (executable) {
            hasExecutableComment = true;
            certainTo = Math.min(certainTo, nextToken);
        }
        if (executable || hasQuote(comments)) {
            betweenTokens.add(comments);
        }
    }

    /** MySQL prints {@code 'it\'s'} as {@code 'it's'}: one string runs into a word, and the last is left open. */
    private static boolean lostBackslash(String body, Token string) {
        char quote = string.text().charAt(0);
        return string.end() < body.length()
                ? Character.isLetterOrDigit(body.charAt(string.end()))
                : string.text().chars().filter(c -> c == quote).count() % 2 != 0;
    }

    private static boolean hasQuote(String text) {
        return text.indexOf('\'') >= 0 || text.indexOf('"') >= 0;
    }

    /** A {@link StatementList}, or an {@link Opaque} node if the control flow cannot be read. */
    Node root() {
        return root;
    }

    /** Whether a server may run more or less of the body than the tree has, depending on its version. */
    boolean hasExecutableComment() {
        return hasExecutableComment;
    }

    /** Whether the node is surely code, and not a part of a string. */
    boolean isCertain(Node node) {
        return node.span().to() <= certainTo;
    }

    /** All the text that may hold more than the tree shows. */
    String doubtfulText() {
        return doubtfulText(root) + ";" + doubtfulComments();
    }

    /** The comments that may hold code. They belong to no node. */
    String doubtfulComments() {
        return betweenTokens.toString();
    }

    /** The text of one node that may hold more than its tree shows. */
    String doubtfulText(Node node) {
        StringJoiner text = new StringJoiner(";");
        for (Node part : node.all(Node.class)) {
            if (skipsText(part) && !part.span().isEmpty()) {
                text.add(tokens.dialect().decode(tokens.typed(part.span())));
            }
        }
        for (int i = node.span().from(); i < node.span().to(); i++) {
            if (hasQuote(tokens.get(i).text())) {
                text.add(tokens.dialect().decode(tokens.get(i).sql()));
            }
        }
        return text.toString();
    }

    /** The parser reads these statements only as far as the gateway needs. */
    private static boolean skipsText(Node node) {
        return node instanceof Opaque
                || node instanceof Ddl
                || node instanceof AdminCommand
                || node instanceof InsertTarget.LoadData
                || node instanceof HandlerCommand
                || node instanceof Explain;
    }
}
