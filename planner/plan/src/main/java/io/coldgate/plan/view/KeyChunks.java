package io.coldgate.plan.view;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.view.ViewQuery.TableColumn;
import io.coldgate.sql.lexer.RawSql;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts all keys into ranges of one key column: the first that is a table's own column, or else one that rises with a time.
 * A bound is a literal: the column's last value, or the first day of the last period. Null is the open end.
 */
public final class KeyChunks {
    private final ViewQuery query;
    private final ViewKeyPart part;
    private final TableColumn source;

    /** Null for a table's own column. */
    private final @Nullable ChronoUnit unit;

    private KeyChunks(ViewQuery query, ViewKeyPart part) {
        this.query = query;
        this.part = part;
        this.source = part.inputs().get(0);
        this.unit = KeyPeriod.rising(query, part);
    }

    /** Null if the view has to be read in one piece. */
    static @Nullable KeyChunks of(ViewQuery query, List<ViewKeyPart> key) {
        // An ENUM is sorted by its positions, and compared by its labels.
        Stream<ViewKeyPart> plain = key.stream()
                .filter(part -> part.plain() != null && part.column().type().family() != TypeFamily.ENUM);
        return Stream.concat(plain, key.stream().filter(part -> KeyPeriod.rising(query, part) != null))
                .findFirst()
                .map(part -> new KeyChunks(query, part))
                .orElse(null);
    }

    ViewKeyPart part() {
        return part;
    }

    /** A query for the value that lies so many of its table's rows further on, for {@link #bound}. */
    public String boundQuery(@Nullable String after, long rows) {
        String column = source.column().sql();
        LocalDateTime next = periodAfter(after);
        String where = next != null
                ? " WHERE " + column + " >= " + KeyPeriod.literal(next)
                : after != null
                        ? " WHERE " + column + " > " + after
                        : source.column().nullable() ? " WHERE " + column + " IS NOT NULL" : "";
        return "SELECT " + column + " FROM "
                + query.source(source.table()).live().name().sql() + where + " ORDER BY " + column + " LIMIT 1 OFFSET "
                + rows;
    }

    /** Null where the rest must be one chunk, as after a zero date. */
    public @Nullable String bound(byte[] printed) {
        String literal = PlainLiterals.of(source.column().type(), printed);
        if (unit == null) {
            return literal;
        }
        String day = switch (unit) {
            case YEARS -> literal.substring(0, "'2000".length()) + "-01-01'";
            case MONTHS -> literal.substring(0, "'2000-01".length()) + "-01'";
            default -> literal.substring(0, "'2000-01-01".length()) + "'";
        };
        return periodAfter(day) == null ? null : day;
    }

    private @Nullable LocalDateTime periodAfter(@Nullable String bound) {
        if (unit == null || bound == null) {
            return null;
        }
        LocalDateTime start = KeyPeriod.parse(bound.replace("'", "") + "T00:00");
        return start == null ? null : start.plus(1, unit);
    }

    /** The keys above one bound and up to another. NULL comes first. */
    public KeyScope between(@Nullable String after, @Nullable String last) {
        if (after == null && last == null) {
            return KeyScope.ALL;
        }
        if (unit == null) {
            return new KeyScope(List.of(new KeyScope.Term(
                    Map.of(part, range(after == null ? null : " > " + after, last == null ? null : " <= " + last)),
                    Map.of())));
        }
        LocalDateTime from = after == null ? null : requireNonNull(periodAfter(after));
        LocalDateTime to = last == null ? null : requireNonNull(periodAfter(last));
        UnaryOperator<String> keys =
                range(from == null ? null : " >= " + keyAt(from), to == null ? null : " < " + keyAt(to));
        // The second before takes in a date such as 2020-03-00.
        UnaryOperator<String> times = range(
                from == null ? null : " >= " + KeyPeriod.literal(from.minusSeconds(1)),
                to == null ? null : " < " + KeyPeriod.literal(to));
        return new KeyScope(List.of(new KeyScope.Term(Map.of(part, keys), Map.of(source, times))));
    }

    private String keyAt(LocalDateTime time) {
        return part.over(query, column -> RawSql.of(KeyPeriod.literal(time)));
    }

    private UnaryOperator<String> range(@Nullable String low, @Nullable String high) {
        if (low == null) {
            return sql -> source.column().nullable() ? "(" + sql + " IS NULL OR " + sql + high + ")" : sql + high;
        }
        return sql -> sql + low + (high == null ? "" : " AND " + sql + high);
    }
}
