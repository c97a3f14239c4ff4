package io.coldgate.archive.schema;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads the encoding in which the server names a table's files, and InnoDB its tables. MySQL has no function for it. */
final class InnoDbFileNames {
    /** A reserved name such as {@code con} ends in {@code @@@}. */
    private static final Pattern ESCAPE = Pattern.compile("@@@$|@([0-9a-f]{4})|@(..)");

    /** The letters that have a code of two characters. Each word of the resource is a code and its letter. */
    private static final Map<String, String> LETTERS = letters();

    private InnoDbFileNames() {}

    private static Map<String, String> letters() {
        try (InputStream in = requireNonNull(InnoDbFileNames.class.getResourceAsStream("file-name-letters.txt"))) {
            return Pattern.compile("\\s+")
                    .splitAsStream(new String(in.readAllBytes(), UTF_8))
                    .collect(Collectors.toMap(word -> word.substring(0, 2), word -> word.substring(2)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String decode(String encoded) {
        return ESCAPE.matcher(encoded).replaceAll(escape -> Matcher.quoteReplacement(character(escape)));
    }

    private static String character(MatchResult escape) {
        if (escape.group(1) != null) {
            return Character.toString(Integer.parseInt(escape.group(1), 16));
        }
        return escape.group(2) == null ? "" : LETTERS.getOrDefault(escape.group(2), escape.group());
    }
}
