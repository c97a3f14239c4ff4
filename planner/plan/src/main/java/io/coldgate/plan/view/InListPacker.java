package io.coldgate.plan.view;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Packs rows of literals into few conditions: those that differ in one column alone share an {@code IN}. */
final class InListPacker {
    /** The gateway takes up to 1,000 keys from a join, and asks the server for the value of up to 500 binary literals. */
    private static final int MAX_VALUES = 512;

    private static final int MAX_BINARY_VALUES = 128;
    private static final int MAX_GROUPS = 64;

    /** A large group is usually today's, and alone it needs nothing from the archive. */
    private static final int ALONE_FROM = 32;

    /**
     * Rows that share all columns but one.
     *
     * @param sample one of them
     */
    record Group(List<String> sample, int varying, List<String> values) {
        UnaryOperator<String> test(int column) {
            List<String> literals = column == varying ? values : List.of(sample.get(column));
            if (literals.size() == 1) {
                return sql -> sql + (literals.get(0).equals(PlainLiterals.NULL) ? " IS NULL" : " = " + literals.get(0));
            }
            // Lists of a few lengths share their plans.
            String list = IntStream.range(0, Integer.highestOneBit(literals.size() - 1) * 2)
                    .mapToObj(i -> literals.get(Math.min(i, literals.size() - 1)))
                    .collect(joining(",", " IN (", ")"));
            return sql -> sql + list;
        }
    }

    private InListPacker() {}

    /**
     * The groups for each statement.
     *
     * @param rows at least one
     * @param columns how many of the first columns may be the one that varies
     */
    static List<List<Group>> of(Collection<List<String>> rows, int columns) {
        int varying = IntStream.range(0, columns)
                .boxed()
                .max(Comparator.comparingLong(
                        i -> rows.stream().map(row -> row.get(i)).distinct().count()))
                .orElseThrow();
        Map<List<String>, List<List<String>>> alike = new LinkedHashMap<>();
        for (List<String> row : rows) {
            List<String> rest = new ArrayList<>(row);
            if (!row.get(varying).equals(PlainLiterals.NULL)) {
                rest.set(varying, "");
            }
            alike.computeIfAbsent(rest, unused -> new ArrayList<>()).add(row);
        }
        int most = rows.stream().flatMap(List::stream).anyMatch(value -> value.startsWith("x"))
                ? MAX_BINARY_VALUES
                : MAX_VALUES;
        List<List<Group>> statements = new ArrayList<>();
        List<Group> shared = new ArrayList<>();
        int room = 0;
        for (List<List<String>> same : alike.values()) {
            for (int from = 0; from < same.size(); from += most) {
                Group group = new Group(
                        same.get(0),
                        varying,
                        same.subList(from, Math.min(same.size(), from + most)).stream()
                                .map(row -> row.get(varying))
                                .toList());
                if (group.values().size() >= ALONE_FROM) {
                    statements.add(List.of(group));
                    continue;
                }
                if (group.values().size() > room) {
                    shared = new ArrayList<>();
                    statements.add(shared);
                    room = most;
                }
                room -= Math.max(group.values().size(), most / MAX_GROUPS);
                shared.add(group);
            }
        }
        return statements;
    }
}
