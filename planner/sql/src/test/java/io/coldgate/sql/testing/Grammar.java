package io.coldgate.sql.testing;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;

/**
 * Generates text from rules. A line is {@code name: choice ; choice}, and further lines of that name add choices. A line
 * that starts with {@code mysql} or {@code mariadb} holds for that server alone. In a choice, {@code $name} uses a rule
 * and {@code [ words ]} are optional. The first choice of a rule must lead to an end, as it is taken once the text is deep
 * enough.
 */
public final class Grammar {
    private final Map<String, List<List<String>>> rules = new HashMap<>();

    public Grammar(String text, boolean mariaDb) {
        for (String line : text.lines().toList()) {
            if (line.isBlank() || line.startsWith("#") || line.startsWith(mariaDb ? "mysql " : "mariadb ")) {
                continue;
            }
            String[] sides = line.replaceFirst("^(mysql|mariadb) ", "").split(": ", 2);
            for (String choice : sides[1].split(" ; ")) {
                rules.computeIfAbsent("$" + sides[0], name -> new ArrayList<>()).add(List.of(choice.split(" ")));
            }
        }
    }

    /** @param depth how many choices other than a rule's first may lie inside each other */
    public String generate(String rule, int depth, Random random) {
        StringJoiner text = new StringJoiner(" ");
        expand("$" + rule, depth, random, text);
        return text.toString();
    }

    private void expand(String rule, int depth, Random random, StringJoiner text) {
        List<List<String>> choices = Objects.requireNonNull(rules.get(rule), rule);
        boolean leaf = choices.stream().flatMap(List::stream).noneMatch(word -> word.startsWith("$"));
        int chosen = leaf || depth > 0 ? random.nextInt(choices.size()) : 0;
        int open = 0;
        int skipped = 0;
        for (String word : choices.get(chosen)) {
            if (word.equals("[")) {
                open++;
                skipped += skipped > 0 || (depth <= 0 && !leaf) || random.nextInt(5) < 3 ? 1 : 0;
            } else if (word.equals("]")) {
                open--;
                skipped = Math.max(0, skipped - 1);
            } else if (skipped == 0 && word.startsWith("$")) {
                expand(word, chosen > 0 || open > 0 ? depth - 1 : depth, random, text);
            } else if (skipped == 0) {
                text.add(word);
            }
        }
    }
}
