package io.coldgate.gateway.text;

import static java.util.stream.Collectors.joining;

import java.io.PrintWriter;
import java.util.List;
import java.util.stream.IntStream;

/** Prints rows as aligned columns. */
public final class TextTable {
    private TextTable() {}

    public static void print(PrintWriter out, String indent, List<List<String>> rows) {
        int[] widths = IntStream.range(0, rows.get(0).size())
                .map(i ->
                        rows.stream().mapToInt(row -> row.get(i).length()).max().orElse(0))
                .toArray();
        for (List<String> row : rows) {
            out.println(indent
                    + IntStream.range(0, widths.length)
                            .mapToObj(i -> row.get(i)
                                    + " ".repeat(widths[i] - row.get(i).length()))
                            .collect(joining("  "))
                            .stripTrailing());
        }
    }
}
