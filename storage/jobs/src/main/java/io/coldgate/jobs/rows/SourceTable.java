package io.coldgate.jobs.rows;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.HoldCatalog;
import io.coldgate.archive.catalog.JobRecord;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.RowHasher;
import io.coldgate.core.value.Tuple;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.Progress;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the live table by its key, in statements of bounded length. Not thread-safe. */
public final class SourceTable {
    /** A larger row stays in MySQL, which is what bounds the heap. */
    public static final int MAX_ROW_BYTES = 16 << 20;

    private static final int WINDOW_ROWS = 10_000;

    /** Takes the rows of a walk. */
    public interface Visitor {
        /**
         * Takes one row.
         *
         * @param wanted whether the row matches the walk's condition */
        void row(@Nullable Object[] values, boolean wanted);

        /** A row that cannot be stored exactly. It is not given to {@link #row}. */
        default void unstorable() {}

        /** No statement is open, and every key up to this one has been seen. Not called after the last window. */
        default void windowEnd(List<Object> lastKey, int rows) {}
    }

    private final DbConnection db;
    private final TableLayout layout;
    private final ZoneOffset zone;
    private final String from;
    private final String keyList;
    private final String selectList;
    private final String storable;

    /** Fixes the connection's {@code NOW()} at the cutoff. */
    public SourceTable(DbConnection db, TableLayout layout, JobRecord.Cutoff cutoff) {
        this.db = db;
        this.layout = layout;
        this.zone = cutoff.zone();
        LiveTable live = unchanged(db, layout);
        this.from = layout.name().sql() + " FORCE INDEX (" + Sql.name(live.indexOn(layout.key())) + ")";
        this.keyList = layout.key().stream().map(Column::sql).collect(joining(", "));
        long maxRowBytes = Math.min(db.number("SELECT @@max_allowed_packet"), MAX_ROW_BYTES);
        String small = isSmall(layout, maxRowBytes);
        this.storable = isStorable(layout, small);
        this.selectList = layout.columns().stream()
                        .map(column -> isLarge(column) ? "IF(" + small + ", " + read(column) + ", NULL)" : read(column))
                        .map(expression -> expression + " AS _coldgate_value")
                        .collect(joining(", "))
                + ", " + storable;
        // The condition may name other tables of the schema.
        db.update("USE " + Sql.name(layout.name().schema()));
        db.update(
                "SET time_zone = ?, timestamp = ?, net_write_timeout = 600",
                zone.getTotalSeconds() == 0 ? "+00:00" : zone.getId(),
                BigDecimal.valueOf(cutoff.epochMicros(), 6));
        // MariaDB would turn a long IN list into a subquery, and lock rows outside the batch.
        db.update("SET autocommit = 1 /*M! , in_predicate_conversion_threshold = 0 */");
    }

    /** The live table, which must have these columns. */
    public static LiveTable unchanged(DbConnection db, TableLayout layout) {
        LiveTable live = LiveTable.read(db, layout.name())
                .orElseThrow(() -> new ColdgateException(
                        layout.name() + " no longer exists; put it back, or see `coldgate adopt --help`"));
        requireUnchanged(layout, live);
        return live;
    }

    static void requireUnchanged(TableLayout layout, LiveTable live) {
        String difference = layout.differenceFrom(live);
        if (difference != null) {
            throw new ColdgateException(
                    layout.name() + " has changed since it was archived: " + difference + "; run the command again");
        }
    }

    /** A cast takes the server longer than the rest of the row, and on a UTF-8 connection these arrive exactly without. */
    private static String read(Column column) {
        boolean plain = switch (column.type().family()) {
            case DATE, DATETIME -> true;
            case TEXT, ENUM ->
                column.type().charset().equals("utf8mb4")
                        && !column.type().members().contains("");
            default -> false;
        };
        return plain ? column.sql() : column.readExpression();
    }

    private static boolean isSet(byte @Nullable [] flag) {

        return flag != null && flag[0] == '1';
    }

    private static boolean isLarge(Column column) {
        TypeFamily family = column.type().family();
        return family == TypeFamily.JSON
                || family == TypeFamily.GEOMETRY
                || column.type().declared().matches("(medium|long)(text|blob)");
    }

    /** The server turns a value into NULL if reading it makes it longer than a packet, and latin1 can triple. */
    private static String isSmall(TableLayout layout, long maxBytes) {
        return layout.columns().stream()
                        .filter(SourceTable::isLarge)
                        .map(column -> (column.type().charset().equals("latin1") ? "3 * " : "") + "IFNULL(LENGTH("
                                + column.sql() + "), 0) + ")
                        .collect(joining())
                + "0 <= " + maxBytes;
    }

    /** MySQL's JSON can hold dates, decimals and doubles that do not survive being printed and parsed. */
    private static String isStorable(TableLayout layout, String small) {
        StringBuilder sql = new StringBuilder(small);
        for (Column column : layout.columns()) {
            if (column.type().family() == TypeFamily.JSON) {
                String again = "CAST(CAST(" + column.sql() + " AS CHAR) AS JSON)";
                sql.append(
                        " AND (%1$s IS NULL OR %2$s = %1$s AND JSON_STORAGE_SIZE(%2$s) = JSON_STORAGE_SIZE(JSON_EXTRACT(%1$s, '$')))"
                                .formatted(column.sql(), again));
            }
        }
        return sql.toString();
    }

    /** The line break ends a trailing {@code --} comment. */
    public static String enclosed(String condition) {
        return "(" + condition + "\n)";
    }

    /** The condition, enclosed, for the rows that no restore holds in MySQL. */
    public String unlessHeld(ArchivedTable table, String condition) {
        return "(" + enclosed(condition) + new HoldCatalog(db, table).andNotHeld() + ")";
    }

    public String sql(Filter filter) {
        return filter.sql(zone);
    }

    /**
     * Visits the rows with keys in {@code (after, last]} that match {@code where}, in key order. An empty key is open.
     */
    public void walk(List<Object> after, List<Object> last, String where, String wanted, Visitor visitor) {
        windows(after, last, (range, end) -> {
            db.streamCells(
                    "SELECT " + selectList + ", " + wanted + " IS TRUE FROM " + from + " WHERE " + range + " AND "
                            + where + " ORDER BY " + keyList,
                    row -> {
                        int flags = layout.columns().size();
                        if (isSet(row[flags])) {
                            visitor.row(Column.parseRow(layout.columns(), row), isSet(row[flags + 1]));
                        } else {
                            visitor.unstorable();
                        }
                    });
            requireNoConversion(range, where);
            if (!end.isEmpty()) {
                visitor.windowEnd(end, WINDOW_ROWS);
            }
        });
    }

    /** How many rows there are, match the condition, and match but cannot be stored. */
    public record Counts(long rows, long matching, long unstorable) {}

    public Counts count(String condition, Progress progress) {
        long[] sums = new long[3];
        windows(List.of(), List.of(), (range, end) -> {
            db.stream(
                    "SELECT COUNT(*), SUM(IF(%1$s, 1, 0)), SUM(IF(%1$s, NOT (%2$s), 0)) FROM %3$s WHERE %4$s"
                            .formatted(condition, storable, from, range),
                    row -> {
                        for (int i = 0; i < sums.length; i++) {
                            sums[i] += row.getLong(i + 1);
                        }
                        progress.advance(row.getLong(1));
                    });
            requireNoConversion(range, condition);
        });
        return new Counts(sums[0], sums[1], sums[2]);
    }

    /** Some matching rows, in key order, that take at most about this much heap. */
    public List<@Nullable Object[]> sample(String condition, long heapBytes) {
        List<@Nullable Object[]> rows = new ArrayList<>();
        long[] taken = {0};
        String matching = condition + " AND " + storable;
        windows(
                List.of(),
                List.of(),
                () -> taken[0] < heapBytes,
                (range, end) -> db.stream(
                        "SELECT " + selectList + " FROM " + from + " WHERE " + range + " AND " + matching + " ORDER BY "
                                + keyList,
                        row -> {
                            if (taken[0] < heapBytes) {
                                rows.add(parse(layout.columns(), row));
                                taken[0] += Values.heapBytes(rows.get(rows.size() - 1));
                            }
                        }));
        return rows;
    }

    /** Locks the rows with these keys until the transaction ends, and returns each one's hash by its key. */
    public Map<Tuple, Long> lock(List<List<Object>> keys) {
        return lock(keys, "");
    }

    /** @param option follows {@code FOR UPDATE} */
    Map<Tuple, Long> lock(List<List<Object>> keys, String option) {
        Map<Tuple, Long> hashes = new HashMap<>();
        RowHasher hasher = layout.hasher();
        db.streamCells(selectByKey(selectList, keys) + " FOR UPDATE" + option, row -> {
            if (isSet(row[layout.columns().size()])) {
                @Nullable Object[] values = Column.parseRow(layout.columns(), row);
                hashes.put(new Tuple(layout.keyOf(values).toArray()), hasher.hash(values));
            }
        });
        return hashes;
    }

    /** The rows that have these keys. */
    public List<@Nullable Object[]> find(List<List<Object>> keys) {
        return db.<@Nullable Object[]>list(selectByKey(selectList, keys), row -> parse(layout.columns(), row));
    }

    String selectByKey(String columns, List<List<Object>> keys) {
        return "SELECT " + columns + " FROM " + from + " WHERE " + anyOf(keys);
    }

    /** Hands over the keys of the matching rows, some at a time, while no statement is open. */
    public void keys(String condition, int batchRows, Consumer<List<List<Object>>> batch) {
        windows(List.of(), List.of(), (range, end) -> {
            List<List<Object>> keys = selectKeys(range + " AND " + condition, "");
            requireNoConversion(range, condition);
            for (int start = 0; start < keys.size(); start += batchRows) {
                batch.accept(keys.subList(start, Math.min(keys.size(), start + batchRows)));
            }
        });
    }

    /** Follows a statement with the condition. Reading a column can raise a warning too, so the condition is tried alone. */
    private void requireNoConversion(String range, String condition) {
        if (ConversionWarnings.first(db).isPresent()) {
            db.number("SELECT COUNT(*) FROM " + from + " WHERE " + range + " AND " + condition);
            ConversionWarnings.requireNone(db, layout.name());
        }
    }

    private List<List<Object>> selectKeys(String condition, String limit) {
        return db.list(
                layout.key().stream()
                        .map(column -> column.readExpression() + " AS _coldgate_value")
                        .collect(joining(
                                ", ",
                                "SELECT ",
                                " FROM " + from + " WHERE " + condition + " ORDER BY " + keyList + limit)),
                row -> Stream.of(parse(layout.key(), row))
                        .<Object>map(Objects::requireNonNull)
                        .toList());
    }

    /** Deletes those of these rows that still match. */
    public long erase(List<List<Object>> keys, String condition) {
        return db.update("DELETE /* coldgate erase */ " + layout.name().sql() + " FROM " + from + " WHERE "
                + anyOf(keys) + " AND " + condition);
    }

    long delete(List<List<Object>> keys) {
        return db.update(
                "DELETE /* coldgate purge */ " + layout.name().sql() + " FROM " + from + " WHERE " + anyOf(keys));
    }

    private void windows(List<Object> after, List<Object> last, BiConsumer<String, List<Object>> window) {
        windows(after, last, () -> true, window);
    }

    /**
     * Splits a key range into windows. Each window's end is found in the index first, so that a condition which few
     * rows match cannot make a statement run long.
     */
    private void windows(
            List<Object> after, List<Object> last, BooleanSupplier more, BiConsumer<String, List<Object>> window) {
        List<Object> start = after;
        do {
            List<Object> end = selectKeys(between(start, last), " LIMIT 1 OFFSET " + (WINDOW_ROWS - 1)).stream()
                    .findFirst()
                    .orElse(List.of());
            window.accept(between(start, end.isEmpty() ? last : end), end);
            start = end;
        } while (!start.isEmpty() && more.getAsBoolean());
    }

    private static @Nullable Object[] parse(List<Column> columns, ResultSet row) throws SQLException {
        @Nullable Object[] values = new Object[columns.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = Values.parse(columns.get(i).type(), row.getBytes(i + 1));
        }
        return values;
    }

    private String between(List<Object> after, List<Object> last) {
        return (after.isEmpty() ? "TRUE" : beyond(after, 0, ">", ">"))
                + (last.isEmpty() ? "" : " AND " + beyond(last, 0, "<", "<="));
    }

    /**
     * A key comparison spelled out with AND and OR, because neither server uses an index for a comparison of row
     * constructors.
     */
    private String beyond(List<Object> key, int part, String operator, String lastOperator) {
        Column column = layout.key().get(part);
        String value = literal(column, key.get(part));
        return part == key.size() - 1
                ? column.sql() + " " + lastOperator + " " + value
                : "(%1$s %2$s %3$s OR %1$s = %3$s AND %4$s)"
                        .formatted(column.sql(), operator, value, beyond(key, part + 1, operator, lastOperator));
    }

    private String anyOf(List<List<Object>> keys) {
        return RowInserts.anyOf(layout.key(), keys, zone);
    }

    private String literal(Column column, Object value) {
        return Values.literal(column.type(), value, zone);
    }
}
