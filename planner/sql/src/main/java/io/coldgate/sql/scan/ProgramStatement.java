package io.coldgate.sql.scan;

import io.coldgate.sql.lexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The text between two semicolons of a stored program, such as {@code IF a THEN UPDATE t SET b = 1}.
 *
 * @param tokens empty if it is uncertain where strings or comments end; the text is then all the rest of the body
 */
record ProgramStatement(String text, List<Token> tokens) {
    private static final Set<String> BRANCH_STARTS = Set.of("THEN", "DO", "LOOP", "REPEAT", "HANDLER");
    private static final Set<String> BRANCH_ENDS = Set.of("END", "ELSE", "ELSEIF", "WHEN");
    private static final Set<String> BEFORE_VERB = Set.of("BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT");
    private static final Set<String> VERBS = Set.of("INSERT", "UPDATE", "DELETE", "REPLACE", "SELECT", "EXECUTE");

    static List<ProgramStatement> split(String body) {
        List<Token> tokens = ProgramWords.lex(body);
        int certainTo = certainTo(body, tokens);
        List<ProgramStatement> statements = new ArrayList<>();
        int first = 0;
        int start = 0;
        for (int i = 0; i < tokens.size() && tokens.get(i).start() < certainTo; i++) {
            Token token = tokens.get(i);
            if (token.is(";")) {
                statements.add(new ProgramStatement(body.substring(start, token.start()), tokens.subList(first, i)));
                first = i + 1;
                start = token.end();
            }
        }
        statements.add(new ProgramStatement(
                body.substring(start), certainTo < body.length() ? List.of() : tokens.subList(first, tokens.size())));
        return statements;
    }

    /** The offset up to which the tokens are the same on any server and in any sql_mode. */
    private static int certainTo(String body, List<Token> tokens) {
        int end = body.length();
        for (String doubtful : List.of("\\'", "\\\"", "/*!", "/*m!")) {
            int at = body.indexOf(doubtful);
            end = at < 0 ? end : Math.min(end, at);
        }
        List<Token> strings = tokens.stream()
                .filter(token -> token.kind() == Token.Kind.STRING)
                .toList();
        return strings.stream().anyMatch(string -> lostBackslash(body, string))
                ? Math.min(end, strings.get(0).start())
                : end;
    }

    /** MySQL prints {@code 'it\'s'} as {@code 'it's'}: one string runs into a word, and the last is left open. */
    private static boolean lostBackslash(String body, Token string) {
        char quote = string.text().charAt(0);
        return string.end() < body.length()
                ? Character.isLetterOrDigit(body.charAt(string.end()))
                : string.text().chars().filter(c -> c == quote).count() % 2 != 0;
    }

    boolean isUncertain() {
        return tokens.isEmpty();
    }

    /** Whether what follows may be skipped. */
    boolean mayStartBranch() {
        return isUncertain() || tokens.stream().anyMatch(token -> token.in(BRANCH_STARTS));
    }

    /** Whether this may run although the statement before it did not. */
    boolean mayEndBranch() {
        return isUncertain() || tokens.get(0).in(BRANCH_ENDS);
    }

    boolean declaresHandler() {
        return indexOf("DECLARE") >= 0 && afterHandlerFor() > 0;
    }

    /** Whether the statements that follow are the body of the handler that this declares. */
    boolean opensHandlerBlock() {
        return tokens.stream().skip(afterHandlerFor()).anyMatch(token -> token.is("BEGIN"));
    }

    private int afterHandlerFor() {
        int at = indexOf("HANDLER");
        return at >= 0 && is(at + 1, "FOR") ? at + 2 : 0;
    }

    /** The first keyword of the query, write or EXECUTE that this certainly runs, or an empty string. */
    String verb() {
        for (int i = 0; i < tokens.size(); i++) {
            boolean function = (is(i, "INSERT") || is(i, "REPLACE")) && is(i + 1, "(");
            if (tokens.get(i).in(VERBS)
                    && !function
                    && (i == 0 || tokens.get(i - 1).in(BEFORE_VERB))) {
                return tokens.get(i).keyword();
            }
        }
        return "";
    }

    private int indexOf(String keyword) {
        return tokens.stream().map(Token::keyword).toList().indexOf(keyword);
    }

    private boolean is(int index, String keyword) {
        return index < tokens.size() && tokens.get(index).is(keyword);
    }
}
