package io.coldgate.plan.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.plan.view.ViewQuery.TableColumn;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Some of a view's keys, as a condition that can be put on its table and on its query. */
public final class KeyScope {
    /**
     * One alternative. Each test makes a condition of an expression.
     *
     * @param implied what the keys imply for columns of the query's tables
     */
    record Term(Map<ViewKeyPart, UnaryOperator<String>> keys, Map<TableColumn, UnaryOperator<String>> implied) {}

    public static final KeyScope ALL = new KeyScope(List.of(new Term(Map.of(), Map.of())));

    private final List<Term> terms;

    KeyScope(List<Term> terms) {
        this.terms = terms;
    }

    /** The condition on a table with the view's columns. */
    public String on(String alias) {
        List<String> conjuncts = conjuncts(part -> alias + "." + part.column().sql(), place -> null);
        return conjuncts.isEmpty() ? "TRUE" : String.join(" AND ", conjuncts);
    }

    /** Leaves out the tests that have no expression to go on. Empty if what remains holds for every row. */
    List<String> conjuncts(
            Function<ViewKeyPart, @Nullable String> key, Function<TableColumn, @Nullable String> column) {
        Set<List<String>> alternatives = new LinkedHashSet<>();
        for (Term term : terms) {
            List<String> tests = new ArrayList<>();
            term.implied()
                    .forEach((place, test) ->
                            Optional.ofNullable(column.apply(place)).map(test).ifPresent(tests::add));
            term.keys()
                    .forEach((part, test) ->
                            Optional.ofNullable(key.apply(part)).map(test).ifPresent(tests::add));
            if (tests.isEmpty() || terms.size() == 1) {
                return tests;
            }
            alternatives.add(tests);
        }
        return List.of(
                alternatives.stream().map(tests -> String.join(" AND ", tests)).collect(joining(" OR ", "(", ")")));
    }
}
