package io.coldgate.core.filter;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnVector;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.core.value.Values;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A condition on rows that Coldgate evaluates exactly as MySQL would. There is no NOT, so a comparison with NULL can
 * count as false.
 */
public sealed interface Filter {
    static Filter all() {
        return new And(List.of());
    }

    static Filter none() {
        return new Or(List.of());
    }

    /** The ranges of the columns' values in some part of the archive. */
    interface Ranges {
        ValueRange of(Column column, @Nullable ValueOrder order);
    }

    /** One page of rows. */
    interface Page {
        ColumnVector values(Column column);

        ColumnVector keys(Column column, ValueOrder order);

        /** Clears the rows that have no value with this key. */
        default void retainKey(Column column, ValueOrder order, Object key, BitSet rows) {
            values(column).retainKey(order, key, rows);
        }
    }

    /** False only if certainly no row within these ranges matches. */
    boolean mayMatch(Ranges ranges);

    /** Clears the rows that do not match. */
    void retain(Page page, BitSet rows);

    Stream<Column> columns();

    /** The condition in SQL. {@code literal} writes a value of a column. */
    String sql(BiFunction<Column, Object, String> literal);

    /** The condition in SQL, for a session at this offset. */
    default String sql(ZoneOffset zone) {
        return sql((column, value) -> Values.comparedLiteral(column.type(), value, zone));
    }

    /** The part of this filter that limits a column to a few values in every matching row, or null if there is none. */
    default @Nullable In pinning(Column column) {
        return null;
    }

    static Filter and(List<Filter> parts) {
        List<Filter> flat = new ArrayList<>(parts.size());
        for (Filter part : parts) {
            if (part instanceof And and) {
                flat.addAll(and.parts());
            } else {
                flat.add(part);
            }
        }
        return flat.contains(none()) ? none() : flat.size() == 1 ? flat.get(0) : new And(List.copyOf(flat));
    }

    /** Equalities on one column become one {@link In}. */
    static Filter or(List<Filter> parts) {
        List<Filter> flat = new ArrayList<>();
        Map<Column, List<In>> lists = new LinkedHashMap<>();
        parts.stream()
                .flatMap(part -> part instanceof Or or ? or.parts().stream() : Stream.of(part))
                .forEach(part -> {
                    if (part instanceof In in) {
                        lists.computeIfAbsent(in.column(), unused -> new ArrayList<>())
                                .add(in);
                    } else {
                        flat.add(part);
                    }
                });
        lists.values().forEach(same -> flat.add(In.union(same)));
        return flat.contains(all()) ? all() : flat.size() == 1 ? flat.get(0) : new Or(flat);
    }

    static Filter compare(Column column, ValueOrder order, Comparison operator, Object value) {
        if (operator != Comparison.EQUAL) {
            return new Compare(column, order, operator, value, order.key(value));
        }
        NavigableMap<Object, Object> one = new TreeMap<>(order);
        one.put(order.key(value), value);
        return new In(column, order, one);
    }

    /** Clears the rows that are NULL or fail the test. A string in the page's dictionary is tested once. */
    private static void retainMatching(ColumnVector values, BitSet rows, Predicate<Object> test) {
        BitSet matching = new BitSet();
        // By code: 1 for a value that matches, and -1 for one that does not.
        byte[] verdicts = new byte[values.ofBytes() && values.hasCodes() ? values.size() : 0];
        for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
            boolean matches;
            if (values.isNull(row)) {
                matches = false;
            } else if (verdicts.length == 0) {
                matches = test.test(values.get(row));
            } else {
                int code = (int) values.codeAt(row);
                if (verdicts[code] == 0) {
                    verdicts[code] = (byte) (test.test(values.get(row)) ? 1 : -1);
                }
                matches = verdicts[code] > 0;
            }
            if (matches) {
                matching.set(row);
            }
        }
        rows.and(matching);
    }

    /** Every part holds. */
    record And(List<Filter> parts) implements Filter {
        @Override
        public boolean mayMatch(Ranges ranges) {
            for (int i = 0; i < parts.size(); i++) {
                if (!parts.get(i).mayMatch(ranges)) {
                    return false;
                }
            }
            return true;
        }

        @Override
        public void retain(Page page, BitSet rows) {
            for (int i = 0; i < parts.size() && !rows.isEmpty(); i++) {
                parts.get(i).retain(page, rows);
            }
        }

        @Override
        public Stream<Column> columns() {
            return parts.stream().flatMap(Filter::columns);
        }

        @Override
        public String sql(BiFunction<Column, Object, String> literal) {
            return parts.isEmpty()
                    ? "TRUE"
                    : parts.stream().map(part -> part.sql(literal)).collect(joining(" AND "));
        }

        @Override
        public @Nullable In pinning(Column column) {
            In pin = null;
            for (int i = 0; pin == null && i < parts.size(); i++) {
                pin = parts.get(i).pinning(column);
            }
            return pin;
        }
    }

    /** Some part holds. */
    record Or(List<Filter> parts) implements Filter {
        @Override
        public boolean mayMatch(Ranges ranges) {
            return parts.stream().anyMatch(part -> part.mayMatch(ranges));
        }

        @Override
        public void retain(Page page, BitSet rows) {
            BitSet matched = new BitSet();
            for (Filter part : parts) {
                BitSet rest = (BitSet) rows.clone();
                rest.andNot(matched);
                part.retain(page, rest);
                matched.or(rest);
            }
            rows.and(matched);
        }

        @Override
        public Stream<Column> columns() {
            return parts.stream().flatMap(Filter::columns);
        }

        @Override
        public String sql(BiFunction<Column, Object, String> literal) {
            return parts.isEmpty()
                    ? "FALSE"
                    : parts.stream().map(part -> part.sql(literal)).collect(joining(" OR ", "(", ")"));
        }
    }

    /** A condition on one column. */
    sealed interface ColumnTest extends Filter {
        Column column();

        @Override
        default Stream<Column> columns() {
            return Stream.of(column());
        }
    }

    /** Any comparison but equality. */
    record Compare(Column column, ValueOrder order, Comparison operator, Object value, Object key)
            implements ColumnTest {
        @Override
        public boolean mayMatch(Ranges ranges) {
            ValueRange range = ranges.of(column, order);
            return range.hasValues()
                    && (range.min() == null
                            || range.max() == null
                            || operator.holds(order.compare(range.min(), key))
                            || operator.holds(order.compare(range.max(), key)));
        }

        @Override
        public void retain(Page page, BitSet rows) {
            ColumnVector keys = page.keys(column, order);
            for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
                Object candidate = keys.get(row);
                if (candidate == null || !operator.holds(order.compare(candidate, key))) {
                    rows.clear(row);
                }
            }
        }

        @Override
        public String sql(BiFunction<Column, Object, String> literal) {
            return column.sql() + " " + operator.sql() + " " + literal.apply(column, value);
        }
    }

    /** The column equals one of some values. */
    record In(Column column, ValueOrder order, NavigableMap<Object, Object> valuesByKey) implements ColumnTest {
        private static In union(List<In> lists) {
            In first = lists.get(0);
            NavigableMap<Object, Object> all = new TreeMap<>(first.order);
            lists.forEach(list -> all.putAll(list.valuesByKey));
            return new In(first.column, first.order, all);
        }

        @Override
        public boolean mayMatch(Ranges ranges) {
            ValueRange range = ranges.of(column, order);
            if (range.min() == null || range.max() == null) {
                return range.hasValues();
            }
            Object least = valuesByKey.ceilingKey(range.min());
            return least != null && order.compare(least, range.max()) <= 0;
        }

        @Override
        public void retain(Page page, BitSet rows) {
            if (valuesByKey.size() == 1) {
                page.retainKey(column, order, valuesByKey.firstKey(), rows);
                return;
            }
            retainMatching(page.keys(column, order), rows, valuesByKey::containsKey);
        }

        @Override
        public String sql(BiFunction<Column, Object, String> literal) {
            String values = valuesByKey.values().stream()
                    .map(value -> literal.apply(column, value))
                    .collect(joining(", "));
            return column.sql() + (valuesByKey.size() == 1 ? " = " + values : " IN (" + values + ")");
        }

        @Override
        public @Nullable In pinning(Column other) {
            return other.id() == column.id() ? this : null;
        }
    }

    /** {@code LIKE} or {@code NOT LIKE}. */
    record Like(Column column, ValueOrder order, LikeMatcher matcher, boolean negated) implements ColumnTest {
        @Override
        public boolean mayMatch(Ranges ranges) {
            ValueRange range = ranges.of(column, order);
            return range.hasValues()
                    && (negated
                            || range.min() == null
                            || range.max() == null
                            || matcher.mayMatchBetween(range.min(), range.max()));
        }

        @Override
        public void retain(Page page, BitSet rows) {
            retainMatching(page.values(column), rows, value -> matcher.matches(value) != negated);
        }

        @Override
        public String sql(BiFunction<Column, Object, String> literal) {
            LikePattern pattern = matcher.pattern();
            TypeFamily family = column.type().family();
            return column.sql()
                    + (negated ? " NOT LIKE " : " LIKE ")
                    + (family.hasDate()
                            ? "'" + pattern.text() + "'"
                            : literal.apply(
                                    column, pattern.text().getBytes(family == TypeFamily.BINARY ? ISO_8859_1 : UTF_8)))
                    + (pattern.needsEscape() ? " ESCAPE '" + LikePattern.WRITTEN_ESCAPE + "'" : "");
        }
    }

    /** {@code IS NULL}, or with {@code isNull} false, {@code IS NOT NULL}. */
    record NullTest(Column column, boolean isNull) implements ColumnTest {
        @Override
        public boolean mayMatch(Ranges ranges) {
            ValueRange range = ranges.of(column, null);
            return isNull ? range.hasNulls() : range.hasValues();
        }

        @Override
        public void retain(Page page, BitSet rows) {
            ColumnVector values = page.values(column);
            for (int row = rows.nextSetBit(0); row >= 0; row = rows.nextSetBit(row + 1)) {
                if (values.isNull(row) != isNull) {
                    rows.clear(row);
                }
            }
        }

        @Override
        public String sql(BiFunction<Column, Object, String> literal) {
            return column.sql() + (isNull ? " IS NULL" : " IS NOT NULL");
        }
    }
}
