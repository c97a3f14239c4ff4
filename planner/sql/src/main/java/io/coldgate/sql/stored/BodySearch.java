package io.coldgate.sql.stored;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Searches text that has no tree to rely on: unknown syntax, strings that may hold SQL, or a statement that is cut short.
 * Each search errs towards yes.
 */
public final class BodySearch {
    private static final List<String> QUOTES_AND_ESCAPES = List.of("'", "\"", "`", "\\n", "\\r", "\\t", "\\");

    private BodySearch() {}

    /** Whether the text has the word or name, in any case, other than as part of a longer word. */
    public static boolean hasWord(String text, String word) {
        return hasSpelling(text, word) || (word.contains("`") && hasSpelling(text, word.replace("`", "``")));
    }

    private static boolean hasSpelling(String text, String word) {
        for (int at = 0; at + word.length() <= text.length(); at++) {
            // In a string, the n of \n is no part of the word that follows it.
            boolean starts = !isWordChar(text, at - 1) || text.startsWith("\\", at - 2);
            if (starts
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

    /** Whether the text has a phrase such as {@code NEW.id}, in any case, and however it is spaced or quoted. */
    static boolean hasPhrase(String text, String phrase) {
        return compact(text).contains(compact(phrase));
    }

    private static String compact(String text) {
        StringBuilder kept = new StringBuilder();
        unquoted(text).chars().filter(c -> c > ' ').forEach(c -> kept.append((char) c));
        return kept.toString();
    }

    /** Every word, in lower case. */
    static Set<String> words(String text) {
        String plain = unquoted(text);
        Set<String> words = new HashSet<>();
        for (int start = 0, end = 0; end <= plain.length(); end++) {
            if (end == plain.length() || (!isWordChar(plain, end) && plain.charAt(end) < 0x80)) {
                if (end > start) {
                    words.add(plain.substring(start, end));
                }
                start = end + 1;
            }
        }
        return words;
    }

    private static String unquoted(String text) {
        String plain = text.toLowerCase(Locale.ROOT);
        for (String mark : QUOTES_AND_ESCAPES) {
            plain = plain.replace(mark, " ");
        }
        return plain;
    }

    /** Whatever lies between two backticks, and so every quoted name. */
    static Set<String> quotedNames(String text) {
        return Stream.of(text.replace("``", "\0").split("`", -1))
                .map(name -> name.replace('\0', '`'))
                .collect(Collectors.toSet());
    }
}
