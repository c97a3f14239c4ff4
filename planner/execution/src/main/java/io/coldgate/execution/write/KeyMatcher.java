package io.coldgate.execution.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.ValueOrder;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.prune.FilterBinder;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.plan.session.SessionState;
import io.coldgate.plan.write.AssignmentCast;
import io.coldgate.sql.lexer.RawSql;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the rows that hold one of some values of a key. A part that is {@code OPAQUE} may be anything. */
final class KeyMatcher {
    /** Up to here each value is its own filter, which lets a composite key's bloom filter be used. */
    private static final int SEPARATE_VALUES = 64;

    private final Function<Column, @Nullable ValueOrder> orders;
    private final FilterBinder binder;
    private final SessionState state;
    private final List<Column> columns;
    private final List<Integer> prefixes;
    private final List<List<Constant>> values;
    private final boolean lenient;

    /**
     * Takes the values as they were written.
     *
     * @param prefixes for each column, how many of its first characters count; 0 for all
     * @param lenient whether the server stores the nearest value in place of one that does not fit
     */
    KeyMatcher(
            Shard shard,
            SessionState state,
            List<Column> columns,
            List<Integer> prefixes,
            List<List<Constant>> values,
            boolean lenient) {
        this.orders = column -> shard.orders().of(column.type());
        this.binder = new FilterBinder(orders, state.zone());
        this.state = state;
        this.columns = columns;
        this.prefixes = prefixes;
        this.lenient = lenient;
        this.values = values.stream()
                .filter(key -> !key.contains(Constant.Special.NULL))
                .toList();
    }

    /** Whether no row can match. */
    boolean isEmpty() {
        return values.isEmpty();
    }

    /** Keeps at least the matching rows. */
    Filter filter() {
        List<Integer> parts = IntStream.range(0, columns.size()).boxed().toList();
        return values.size() <= SEPARATE_VALUES
                ? Filter.or(values.stream()
                        .map(key -> Filter.and(
                                parts.stream().map(part -> filter(key, part)).toList()))
                        .toList())
                : Filter.and(parts.stream()
                        .map(part -> Filter.or(
                                values.stream().map(key -> filter(key, part)).toList()))
                        .toList());
    }

    private Filter filter(List<Constant> key, int part) {
        return prefixes.get(part) > 0 ? Filter.all() : whole(key, part);
    }

    private Filter whole(List<Constant> key, int part) {
        Column column = columns.get(part);
        List<Constant> forms = AssignmentCast.of(column, key.get(part));
        Filter filter = Filter.or(forms.stream()
                .map(form -> binder.compare(column, Comparison.EQUAL, form).filter())
                .toList());
        return forms.isEmpty() || (lenient && filter.equals(Filter.none())) ? Filter.all() : filter;
    }

    /** Null if nothing is known that narrows the archive. */
    @Nullable
    ReadSet wanted(ArchiveHandle archive, boolean oncePerValue) {
        List<Integer> exact = IntStream.range(0, columns.size())
                .filter(part -> values.stream()
                        .allMatch(key -> whole(key, part) instanceof Filter.In in
                                && in.valuesByKey().size() == 1))
                .boxed()
                .toList();
        Set<Tuple> tuples = values.stream()
                .map(key -> tuple(
                        exact,
                        part -> ((Filter.In) whole(key, part))
                                .valuesByKey()
                                .firstEntry()
                                .getValue()))
                .collect(Collectors.toSet());
        List<RawSql> residual = IntStream.range(0, columns.size())
                .mapToObj(this::condition)
                .filter(Objects::nonNull)
                .toList();
        Filter filter = filter();
        return filter.equals(Filter.all()) && exact.isEmpty() && residual.isEmpty()
                ? null
                : new ReadSet(
                        archive,
                        filter,
                        columns,
                        row -> tuples.contains(tuple(exact, part -> row[part])),
                        residual,
                        "t",
                        List.of(),
                        ReadSet.EVERY_ROW,
                        oncePerValue);
    }

    private Tuple tuple(List<Integer> parts, IntFunction<@Nullable Object> valueOf) {
        return new Tuple(parts.stream()
                .map(part -> {
                    Column column = columns.get(part);
                    Object value = valueOf.apply(part);
                    int length = prefixes.get(part);
                    if (length > 0 && value instanceof byte[] bytes) {
                        value = column.type().family() == TypeFamily.TEXT
                                ? AssignmentCast.cut(new String(bytes, UTF_8), length)
                                        .getBytes(UTF_8)
                                : Arrays.copyOf(bytes, Math.min(length, bytes.length));
                    }
                    return value == null
                            ? null
                            : requireNonNull(orders.apply(column)).key(value);
                })
                .toArray());
    }

    /** For text whose collation only the server can apply. */
    private @Nullable RawSql condition(int part) {
        Column column = columns.get(part);
        if (column.type().family() != TypeFamily.TEXT
                || orders.apply(column) != null
                || values.stream()
                        .anyMatch(
                                key -> AssignmentCast.of(column, key.get(part)).isEmpty())) {
            return null;
        }
        int length = prefixes.get(part);
        RawSql name = state.dialect().name(column.name());
        return values.stream()
                .map(key ->
                        (Constant.Text) AssignmentCast.of(column, key.get(part)).get(0))
                .map(text -> RawSql.format(
                        "CONVERT(%s USING %s) COLLATE %s",
                        Sql.string(AssignmentCast.cut(text.value(), length)),
                        column.type().charset(),
                        requireNonNull(column.type().collation())))
                .distinct()
                .collect(RawSql.joining(
                        ", ", (length > 0 ? RawSql.format("LEFT(%s, %s)", name, length) : name).concat(" IN ("), ")"));
    }
}
