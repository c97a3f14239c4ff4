package io.coldgate.sql.stored;

import io.coldgate.sql.lexer.Token;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Recognises a trigger that does nothing while a user variable is set. */
public final class TriggerGuard {
    private static final Set<String> BEFORE_STATEMENT = Set.of(";", "THEN", "ELSE", "BEGIN", "DO", "LOOP", "REPEAT");

    private TriggerGuard() {}

    /**
     * Whether the body is one {@code IF variable IS NULL THEN ... END IF} with no ELSE. An IF that is miscounted leaves it
     * open, which means no.
     */
    public static boolean isGuarded(String body, String variable) {
        List<String> guard = List.of("IF", variable.toUpperCase(Locale.ROOT), "IS", "NULL", "THEN");
        // What an executable comment holds counts, whichever server it is for.
        List<String> words = NameScanner.tokens(body.replace("/*!", " ! ").replace("/*M!", " ! ")).stream()
                .map(token ->
                        token.kind() == Token.Kind.VARIABLE ? token.text().toUpperCase(Locale.ROOT) : token.keyword())
                .toList();
        int from = 0;
        int to = words.size();
        while (to - from > guard.size()
                && (words.get(to - 1).equals(";")
                        || (words.get(from).equals("BEGIN") && words.get(to - 1).equals("END")))) {
            from += words.get(--to).equals(";") ? 0 : 1;
        }
        if (Collections.indexOfSubList(words, guard) != from) {
            return false;
        }
        int ifs = 1;
        int cases = 0;
        for (int i = from + guard.size(); i < to; i++) {
            String word = words.get(i);
            String before = words.get(i - 1);
            if (word.equals("IF") && before.equals("END") && --ifs == 0) {
                return i == to - 1;
            }
            ifs += word.equals("IF") && BEFORE_STATEMENT.contains(before) ? 1 : 0;
            cases += word.equals("CASE") && !before.equals("END") ? 1 : word.equals("END") && cases > 0 ? -1 : 0;
            if (ifs == 1 && cases == 0 && (word.equals("ELSE") || word.equals("ELSEIF"))) {
                return false;
            }
        }
        return false;
    }
}
