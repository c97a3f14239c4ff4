package io.coldgate.planner.view;

import static java.util.Objects.requireNonNull;

import io.coldgate.planner.sql.Statement;
import io.coldgate.planner.view.ViewQuery.Place;
import io.coldgate.storage.table.TableName;
import io.coldgate.storage.value.Family;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts all keys into ranges of one key column: the first that is a table's own column, or else the date of one. A bound is a
 * literal, and null is the open end.
 */
public final class Chunks {
    private final KeyPart part;
    private final Place source;
    private final TableName table;

    private Chunks(ViewQuery query, KeyPart part) {
        this.part = part;
        this.source = part.inputs().get(0);
        this.table = query.source(source.table()).live().name();
    }

    /** Null if the view has to be read in one piece. */
    static @Nullable Chunks of(ViewQuery query, List<KeyPart> key) {
        Statement sql = query.sql();
        // An ENUM is sorted by its positions, and compared by its labels.
        Stream<KeyPart> plain = key.stream()
                .filter(part -> part.plain() != null && part.column().type().family() != Family.ENUM);
        Stream<KeyPart> dates = key.stream().filter(part -> {
            int start = part.expression().from();
            Place argument = sql.is(start, "DATE")
                            && sql.isCall(start)
                            && sql.after(start + 1) == part.expression().to()
                    ? query.place(sql.inside(start + 1))
                    : null;
            return argument != null
                    && !part.inputs().isEmpty()
                    && argument.column().type().family().hasDate();
        });
        return Stream.concat(plain, dates)
                .findFirst()
                .map(part -> new Chunks(query, part))
                .orElse(null);
    }

    KeyPart part() {
        return part;
    }

    /** A query for the value that lies so many of its table's rows further on, for {@link #bound}. */
    public String boundQuery(@Nullable String after, long rows) {
        String column = source.column().sql();
        LocalDateTime day = after == null ? null : nextDay(after);
        String where = day != null
                ? " WHERE " + column + " >= " + Period.literal(day)
                : after != null
                        ? " WHERE " + column + " > " + after
                        : source.column().nullable() ? " WHERE " + column + " IS NOT NULL" : "";
        return "SELECT " + column + " FROM " + table.sql() + where + " ORDER BY " + column + " LIMIT 1 OFFSET " + rows;
    }

    /** Null where the rest must be one chunk, as after a zero date. */
    public @Nullable String bound(byte[] printed) {
        String literal = Literals.of(source.column().type(), printed);
        if (part.plain() != null) {
            return literal;
        }
        String day = literal.substring(0, "'2000-01-01".length()) + "'";
        return nextDay(day) == null ? null : day;
    }

    private @Nullable LocalDateTime nextDay(String bound) {
        LocalDateTime day = part.plain() != null ? null : Period.parse(bound.replace("'", "") + "T00:00");
        return day == null ? null : day.plusDays(1);
    }

    /** The keys above one bound and up to another. NULL comes first. */
    public Scope between(@Nullable String after, @Nullable String last) {
        if (after == null && last == null) {
            return Scope.ALL;
        }
        UnaryOperator<String> keys = range(after == null ? null : " > " + after, last == null ? null : " <= " + last);
        Map<Place, UnaryOperator<String>> implied = part.plain() != null
                ? Map.of()
                : Map.of(
                        source,
                        range(
                                after == null
                                        ? null
                                        : " >= "
                                                + Period.literal(requireNonNull(nextDay(after))
                                                        .minusSeconds(1)),
                                last == null ? null : " < " + Period.literal(requireNonNull(nextDay(last)))));
        return new Scope(List.of(new Scope.Term(Map.of(part, keys), implied)));
    }

    private UnaryOperator<String> range(@Nullable String low, @Nullable String high) {
        if (low == null) {
            return sql -> source.column().nullable() ? "(" + sql + " IS NULL OR " + sql + high + ")" : sql + high;
        }
        return sql -> sql + low + (high == null ? "" : " AND " + sql + high);
    }
}
