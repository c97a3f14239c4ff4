package io.coldgate.sql.scan;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** The words and symbols of a stored program's lower-case text, with those inside its strings and comments. */
final class ProgramWords {
    private static final Dialect ANY_SERVER = new Dialect(new ServerVersion(true, 999_999), "utf8mb4", false, true);

    /** Stands where a comment may start. */
    private static final String COMMENT = "~";

    private final List<String> words;

    ProgramWords(String text) {
        String exposed = text;
        for (String quoteOrEscape : List.of("'", "\"", "`", "\\n", "\\r", "\\t", "\\")) {
            exposed = exposed.replace(quoteOrEscape, " ");
        }
        for (String opener : List.of("/*", "--", "#")) {
            exposed = exposed.replace(opener, " " + COMMENT + " ");
        }
        words = lex(exposed).stream().map(Token::text).toList();
    }

    static List<Token> lex(String text) {
        Lexer lexer = Lexer.ofDecoded(text, ANY_SERVER);
        List<Token> tokens = new ArrayList<>();
        for (Token token = lexer.next(); token.kind() != Token.Kind.END; token = lexer.next()) {
            tokens.add(token);
        }
        return tokens;
    }

    List<String> all() {
        return words;
    }

    boolean mayCall(String function) {
        return IntStream.range(0, words.size())
                .anyMatch(i -> at(i).equals(function)
                        && (at(i + 1).equals("(") || at(i + 1).equals(COMMENT)));
    }

    /** Whether one of the later words comes anywhere after the first. */
    boolean hasInOrder(String first, String... later) {
        int at = words.indexOf(first);
        return at >= 0 && words.stream().skip(at).anyMatch(List.of(later)::contains);
    }

    /** Whether it names the session's value of one of these system variables. */
    boolean hasSessionVariable(Set<String> names) {
        for (int i = 0; i < words.size(); i++) {
            for (String prefix : List.of("@@", "@@session.", "@@local.")) {
                if (at(i).startsWith(prefix)) {
                    // A name that was in backticks is a word of its own.
                    String name = at(i).equals(prefix) ? at(i + 1) : at(i).substring(prefix.length());
                    if (names.contains(name)) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private String at(int index) {
        return index < words.size() ? words.get(index) : "";
    }
}
