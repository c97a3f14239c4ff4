package io.coldgate.plan.model;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a query over one table does with the rows that match, where the gateway can do that itself.
 *
 * @param groups null if the query does not aggregate
 */
public record TablePlan(@Nullable List<Column> groups, List<Term> outputs, List<SortKey> order) {
    /** How a term is computed from its column. */
    public enum Operation {
        VALUE,
        COUNT,
        SUM,
        AVG,
        MIN,
        MAX
    }

    /**
     * A column, or an aggregate of one.
     *
     * @param column null only in {@code COUNT(*)} */
    public record Term(Operation operation, @Nullable Column column) {
        public static Term of(Column column) {
            return new Term(Operation.VALUE, column);
        }

        public Column source() {
            return requireNonNull(column);
        }
    }

    /** One entry of ORDER BY. */
    public record SortKey(Term term, boolean descending) {}

    /** Everything that must be computed, each once. Grouping columns come first. */
    public List<Term> terms() {
        Stream<Term> grouping =
                groups == null ? Stream.empty() : groups.stream().map(Term::of);
        return Stream.of(grouping, outputs.stream(), order.stream().map(SortKey::term))
                .flatMap(Function.identity())
                .distinct()
                .toList();
    }
}
