package io.coldgate.plan.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.plan.catalog.ArchivedTableInfo;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An ORDER BY over rows whose values stand in the order of some terms. NULL sorts first, as in MySQL. */
public final class SortOrder {
    /** By default, the server's sort looks at 1,024 bytes of a string's weights, which is at least this much of it. */
    public static final int SORTED_LENGTH = 256;

    private record SortTerm(TablePlan.SortKey sort, int slot, UnaryOperator<Object> toKey, Comparator<Object> order) {}

    private final List<SortTerm> keys;
    private final int width;

    private SortOrder(List<SortTerm> keys, int width) {
        this.keys = keys;
        this.width = width;
    }

    /** Null if only the server can sort by one of the keys. */
    public static @Nullable SortOrder of(
            List<TablePlan.SortKey> order, List<TablePlan.Term> terms, ArchivedTableInfo archive) {
        boolean cut = order.stream()
                .filter(key -> key.term().operation() != TablePlan.Operation.COUNT)
                .map(key -> key.term().source().type())
                .anyMatch(type -> (type.family() == TypeFamily.TEXT || type.family() == TypeFamily.BINARY)
                        && type.maxLength() > SORTED_LENGTH);
        return cut ? null : ofWholeValues(order, terms, archive);
    }

    /** As {@link #of}, also for strings so long that the server may take different ones for equal. */
    public static @Nullable SortOrder ofWholeValues(
            List<TablePlan.SortKey> order, List<TablePlan.Term> terms, ArchivedTableInfo archive) {
        List<SortTerm> keys = new ArrayList<>();
        for (TablePlan.SortKey sort : order) {
            TablePlan.Term term = sort.term();
            int slot = terms.indexOf(term);
            if (term.operation() == TablePlan.Operation.COUNT) {
                keys.add(new SortTerm(sort, slot, value -> value, ValueOrder.Natural.SIGNED));
            } else if (term.operation() == TablePlan.Operation.SUM || term.operation() == TablePlan.Operation.AVG) {
                keys.add(new SortTerm(sort, slot, value -> value, Comparator.comparing(BigDecimal.class::cast)));
            } else if (term.source().type().family() == TypeFamily.ENUM) {
                List<String> members = term.source().type().members();
                if (!term.source().type().membersKnown()) {
                    return null;
                }
                keys.add(new SortTerm(
                        sort,
                        slot,
                        label -> (long) members.indexOf(new String((byte[]) label, UTF_8)),
                        ValueOrder.Natural.SIGNED));
            } else {
                ValueOrder natural = archive.order(term.source());
                if (natural == null) {
                    return null;
                }
                keys.add(new SortTerm(sort, slot, natural::key, natural));
            }
        }
        return new SortOrder(keys, terms.size());
    }

    public boolean isEmpty() {
        return keys.isEmpty();
    }

    /** For rows that are not aggregated: the clause, or nothing. */
    public String sql() {
        return keys.isEmpty()
                ? ""
                : keys.stream()
                        .map(key ->
                                key.sort().term().source().sql() + (key.sort().descending() ? " DESC" : ""))
                        .collect(joining(", ", " ORDER BY ", ""));
    }

    /** The row with its sort keys after its values. */
    public @Nullable Object[] keyed(@Nullable Object[] row) {
        @Nullable Object[] keyed = Arrays.copyOf(row, width + keys.size());
        for (int i = 0; i < keys.size(); i++) {
            Object value = row[keys.get(i).slot()];
            keyed[width + i] = value == null ? null : keys.get(i).toKey().apply(value);
        }
        return keyed;
    }

    public int compare(@Nullable Object[] left, @Nullable Object[] right) {
        for (int i = 0; i < keys.size(); i++) {
            Object a = left[width + i];
            Object b = right[width + i];
            int order = a == null || b == null
                    ? Boolean.compare(a != null, b != null)
                    : keys.get(i).order().compare(a, b);
            if (order != 0) {
                return keys.get(i).sort().descending() ? -order : order;
            }
        }
        return 0;
    }

    /** A condition that every row sorting no later than this one meets. */
    public Filter notAfter(@Nullable Object[] row) {
        SortTerm first = keys.get(0);
        if (!(first.order() instanceof ValueOrder order) || !prunes(first)) {
            return Filter.all();
        }
        Column column = first.sort().term().source();
        Object value = row[first.slot()];
        if (first.sort().descending()) {
            return value == null ? Filter.all() : Filter.compare(column, order, Comparison.GREATER_OR_EQUAL, value);
        }
        return Filter.or(List.of(
                new Filter.NullTest(column, true),
                value == null ? Filter.none() : Filter.compare(column, order, Comparison.LESS_OR_EQUAL, value)));
    }

    /** Puts first the files that are likeliest to hold the first rows. */
    public Comparator<ArchiveFile> fileOrder() {
        if (keys.isEmpty() || !(keys.get(0).order() instanceof ValueOrder order) || !prunes(keys.get(0))) {
            return Comparator.comparingInt(ArchiveFile::id);
        }
        Column column = keys.get(0).sort().term().source();
        return keys.get(0).sort().descending()
                ? Comparator.comparing(file -> file.of(column, order).max(), Comparator.nullsFirst(order.reversed()))
                : Comparator.comparing(file -> file.of(column, order).min(), Comparator.nullsFirst(order));
    }

    /** An ENUM's ranges go by label and its sort by position. */
    private static boolean prunes(SortTerm key) {
        return key.sort().term().operation() == TablePlan.Operation.VALUE
                && key.sort().term().source().type().family() != TypeFamily.ENUM;
    }
}
