package io.coldgate.plan.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.view.ViewQuery.TableColumn;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * The way from a changed row to the keys that it can affect, for one use of a table. The first step is evaluated over the
 * row's images. Each further one looks up, in another table, the rows that are joined to the result of the one before.
 *
 * <p>A look-up sees today's rows, and so misses a path that has been cut since. But the change that cut it has an image
 * of its own, which is nearer to the key.
 */
public final class KeyLookupPath {
    /** An expression over one table's columns. */
    public record Output(String sql, ColumnType type) {}

    /**
     * One table on the way.
     *
     * @param matched the columns that must equal the outputs of the step before; for the first, those that it reads */
    public record Step(TableName table, List<Column> matched, List<Output> outputs) {
        public String select(String from) {
            return outputs.stream().map(Output::sql).collect(joining(", ", "SELECT DISTINCT ", " FROM " + from));
        }

        /** The queries for the rows that are joined to these values. */
        public List<String> lookUps(Collection<List<String>> values) {
            List<List<String>> joinable = values.stream()
                    .filter(row -> !row.contains(PlainLiterals.NULL))
                    .toList();
            return joinable.isEmpty()
                    ? List.of()
                    : InListPacker.of(joinable, matched.size()).stream()
                            .map(groups -> groups.stream()
                                    .map(group -> IntStream.range(0, matched.size())
                                            .mapToObj(i -> group.test(i)
                                                    .apply(matched.get(i).sql()))
                                            .collect(joining(" AND ")))
                                    .collect(joining(" OR ", select(table.sql()) + " WHERE ", "")))
                            .toList();
        }
    }

    private final List<Step> steps;
    private final List<Integer> positions;
    private final List<ViewKeyPart> parts;
    private final List<KeyPeriod> periods;

    /** The last step gives the {@code parts}, and then the start of each of the {@code periods}. */
    KeyLookupPath(List<Step> steps, List<Integer> positions, List<ViewKeyPart> parts, List<KeyPeriod> periods) {
        this.steps = steps;
        this.positions = positions;
        this.parts = parts;
        this.periods = periods;
    }

    public List<Step> steps() {
        return steps;
    }

    /** Where a row image has the columns that the first step reads. */
    public List<Integer> positions() {
        return positions;
    }

    /** The part of the key that it finds. Every row of the view that agrees in these is computed again. */
    List<ViewKeyPart> parts() {
        return parts;
    }

    /** A scope for each statement, from the rows of the last step. */
    public List<KeyScope> scopes(Collection<List<String>> keys) {
        return keys.isEmpty()
                ? List.of()
                : InListPacker.of(keys, parts.size()).stream()
                        .map(groups ->
                                new KeyScope(groups.stream().map(this::term).toList()))
                        .toList();
    }

    private KeyScope.Term term(InListPacker.Group group) {
        Map<ViewKeyPart, UnaryOperator<String>> keys = new LinkedHashMap<>();
        IntStream.range(0, parts.size()).forEach(i -> keys.put(parts.get(i), group.test(i)));
        Map<TableColumn, UnaryOperator<String>> implied = new LinkedHashMap<>();
        for (int i = 0; i < periods.size(); i++) {
            KeyPeriod period = periods.get(i);
            UnaryOperator<String> test = period.test(group.sample().get(parts.size() + i));
            // Invalid dates of any period can give NULL.
            if (test != null
                    && period.parts().stream()
                            .noneMatch(part ->
                                    group.sample().get(parts.indexOf(part)).equals(PlainLiterals.NULL))) {
                implied.put(period.place(), test);
            }
        }
        return new KeyScope.Term(keys, implied);
    }
}
