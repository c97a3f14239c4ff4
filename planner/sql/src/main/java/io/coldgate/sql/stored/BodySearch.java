package io.coldgate.sql.stored;

import io.coldgate.sql.lexer.Token;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Searches the body of a stored program. Where its strings end is uncertain: that depends on the {@code sql_mode} under
 * which it was created, and MySQL's information_schema prints {@code 'it\'s'} without the backslash. So each search errs
 * towards yes, and looks inside strings and comments too.
 */
public final class BodySearch {
    private BodySearch() {}

    /** Whether the text has the word or name, in any case, other than as part of a longer word. */
    public static boolean hasWord(String text, String word) {
        return hasSpelling(text, word) || (word.contains("`") && hasSpelling(text, word.replace("`", "``")));
    }

    private static boolean hasSpelling(String text, String word) {
        for (int at = 0; at + word.length() <= text.length(); at++) {
            if (!isWordChar(text, at - 1)
                    && text.regionMatches(true, at, word, 0, word.length())
                    && !isWordChar(text, at + word.length())) {
                return true;
            }
        }
        return false;
    }

    private static boolean isWordChar(String text, int at) {
        char c = at >= 0 && at < text.length() ? text.charAt(at) : ' ';
        return c == '_' || c == '$' || (c < 0x80 && Character.isLetterOrDigit(c));
    }

    /** Whether a trigger may set a column of the new row: by SET, by INTO, or as a procedure's argument. */
    public static boolean setsNew(String body, String column) {
        return hasWord(body, column) && readings(body).stream().anyMatch(tokens -> setsNew(tokens, column));
    }

    private static boolean setsNew(List<Token> tokens, String column) {
        boolean inCall = false;
        boolean inTargets = false;
        for (int i = 1; i + 2 < tokens.size(); i++) {
            Token before = tokens.get(i - 1);
            inCall = before.is("CALL") || (inCall && !before.is(";"));
            inTargets = before.is("INTO") || (inTargets && !before.is(";") && !before.is("("));
            if (spells(tokens.get(i), "NEW") && tokens.get(i + 1).is(".") && spells(tokens.get(i + 2), column)) {
                Token after = i + 3 < tokens.size() ? tokens.get(i + 3) : Token.NOTHING;
                boolean assigned = (before.is("SET") || before.is(",")) && (after.is("=") || after.is(":="));
                if (assigned || inCall || (inTargets && (before.is("INTO") || before.is(",")))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Every name that may be in backticks. */
    static Set<String> quotedNames(String body) {
        return readings(body).stream()
                .flatMap(List::stream)
                .filter(token -> token.kind() == Token.Kind.QUOTED_NAME)
                .map(NameScanner::name)
                .collect(Collectors.toSet());
    }

    /** The tokens as they are most likely meant, and those of the text without anything that starts a string or comment. */
    private static List<List<Token>> readings(String body) {
        String exposed = body;
        for (String opener : List.of("'", "\"", "#", "--", "/*")) {
            exposed = exposed.replace(opener, " ");
        }
        return List.of(NameScanner.tokens(body), NameScanner.tokens(exposed));
    }

    private static boolean spells(Token token, String name) {
        return NameScanner.name(token).equalsIgnoreCase(name);
    }
}
