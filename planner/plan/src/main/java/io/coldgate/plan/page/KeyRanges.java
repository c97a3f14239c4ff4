package io.coldgate.plan.page;

import io.coldgate.core.filter.Comparison;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.plan.model.SortOrder;
import io.coldgate.sql.lexer.RawSql;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Conditions on a row's place in a sort order. A place is given by its values of the first keys. */
public final class KeyRanges {
    private KeyRanges() {}

    public static Filter before(List<PageKey> keys, @Nullable Object[] place) {
        return range(keys, place, false);
    }

    /** As {@link #before}, and the rows that tie with the place. */
    public static Filter through(List<PageKey> keys, @Nullable Object[] place) {
        return range(keys, place, true);
    }

    /** The rows that are not {@link #before} the place. */
    public static Filter from(List<PageKey> keys, @Nullable Object[] place) {
        return range(keys.stream().map(PageKey::reversed).toList(), place, true);
    }

    private static Filter range(List<PageKey> keys, @Nullable Object[] place, boolean withTies) {
        Filter rest = withTies ? Filter.all() : Filter.none();
        for (int i = Math.min(keys.size(), place.length) - 1; i >= 0; i--) {
            PageKey key = keys.get(i);
            rest = Filter.or(List.of(key.before(place[i]), Filter.and(List.of(key.equalTo(place[i]), rest))));
        }
        return rest;
    }

    /**
     * One of these conditions in SQL. Unlike {@link Filter#sql}, it holds for a TIMESTAMP in any time zone.
     *
     * @param names gives a column's name
     * @param zone null if the session's offset can change
     */
    public static RawSql sql(Filter range, Function<Column, RawSql> names, @Nullable ZoneOffset zone) {
        if (range instanceof Filter.And and) {
            return joined(and.parts(), " AND ", "TRUE", names, zone);
        }
        if (range instanceof Filter.Or or) {
            return joined(or.parts(), " OR ", "FALSE", names, zone);
        }
        Column column = ((Filter.ColumnTest) range).column();
        if (range instanceof Filter.NullTest test) {
            return names.apply(column).concat(test.isNull() ? " IS NULL" : " IS NOT NULL");
        }
        if (range instanceof Filter.Compare compare) {
            return compared(column, compare.operator(), compare.value(), names, zone);
        }
        return ((Filter.In) range)
                .valuesByKey().values().stream()
                        .map(value -> compared(column, Comparison.EQUAL, value, names, zone))
                        .collect(RawSql.joining(" OR ", "(", ")"));
    }

    private static RawSql joined(
            List<Filter> parts,
            String operator,
            String ifNone,
            Function<Column, RawSql> names,
            @Nullable ZoneOffset zone) {
        return parts.isEmpty()
                ? RawSql.of(ifNone)
                : parts.stream().map(part -> sql(part, names, zone)).collect(RawSql.joining(operator, "(", ")"));
    }

    private static RawSql compared(
            Column column,
            Comparison operator,
            Object value,
            Function<Column, RawSql> names,
            @Nullable ZoneOffset zone) {
        RawSql name = names.apply(column);
        if (column.type().family() == TypeFamily.TIMESTAMP && zone == null) {
            String seconds = BigDecimal.valueOf((Long) value, 6).toPlainString();
            return RawSql.format("UNIX_TIMESTAMP(%s) %s %s", name, operator.sql(), seconds);
        }
        String literal = Values.comparedLiteral(column.type(), value, Objects.requireNonNullElse(zone, ZoneOffset.UTC));
        return RawSql.format("%s %s %s", name, operator.sql(), literal);
    }

    /**
     * The place as far as a comparison with its values divides the rows as the server's sort does. MySQL may reject a
     * zero date there, and it sorts a long string by its start alone.
     */
    public static @Nullable Object[] nameable(List<PageKey> keys, @Nullable Object[] place) {
        int length = 0;
        while (length < keys.size()
                && !isOffCalendar(keys.get(length).column().type(), place[length])
                && !(place[length] instanceof byte[] bytes && bytes.length > SortOrder.SORTED_LENGTH)) {
            length++;
        }
        return Arrays.copyOf(place, length);
    }

    /** Whether the value is a zero date, or another that only a lenient {@code sql_mode} lets in. */
    public static boolean isOffCalendar(ColumnType type, @Nullable Object value) {
        TypeFamily family = type.family();
        return family.hasDate()
                && value instanceof Long time
                && (family == TypeFamily.TIMESTAMP ? time == 0 : !Temporals.onCalendar(time));
    }
}
