package io.coldgate.core.table;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The SQL that puts archived rows back into their table exactly. Rows hold every column of the layout. */
public final class RowInserts {
    /** The user variable that is set while Coldgate moves rows, so that triggers can stay quiet. */
    public static final String MOVING = "@coldgate_moving";

    /**
     * What the session must be set to. The mode lets in a 0 for AUTO_INCREMENT, zero dates and the invalid ENUM value;
     * that nothing else changes is shown by reading the rows back.
     */
    public static final Map<String, String> SETTINGS = Map.of(
            "sql_mode",
            "'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
            "time_zone",
            "'+00:00'",
            "foreign_key_checks",
            "0",
            "unique_checks",
            "1",
            MOVING,
            "1");

    private static final int STATEMENT_BYTES = 1 << 20;

    private final TableLayout layout;
    private final List<Column> stored;
    private final String index;

    public RowInserts(TableLayout layout, LiveTable live) {
        this.layout = layout;
        this.index = live.indexOn(layout.key());
        this.stored = layout.columns().stream()
                .filter(column -> !live.generatedColumns().contains(column.name()))
                .toList();
    }

    /** Gives a connection the {@link #SETTINGS}. */
    public static void enter(DbConnection db) {
        db.update(SETTINGS.entrySet().stream()
                .map(setting -> setting.getKey() + " = " + setting.getValue())
                .collect(joining(", ", "SET timestamp = DEFAULT, ", "")));
    }

    /** Statements of about a megabyte; a larger row has its own. */
    public void statements(List<@Nullable Object[]> rows, Consumer<String> run) {
        String start = "INSERT /* coldgate move */ INTO " + layout.name().sql()
                + stored.stream().map(Column::sql).collect(joining(", ", " (", ") VALUES "));
        StringBuilder values = new StringBuilder();
        for (@Nullable Object[] row : rows) {
            String next = stored.stream()
                    .map(column -> literal(column.type(), row[column.position()]))
                    .collect(joining(",", "(", ")"));
            if (!values.isEmpty() && values.length() + next.length() > STATEMENT_BYTES) {
                run.accept(start + values);
                values.setLength(0);
            }
            values.append(values.isEmpty() ? "" : ",").append(next);
        }
        if (!values.isEmpty()) {
            run.accept(start + values);
        }
    }

    /** An INSERT of no rows, which takes the metadata lock that a real insert needs. */
    public String ofNoRows() {
        return "INSERT INTO " + layout.name().sql()
                + stored.stream().map(Column::sql).collect(joining(", ", " (", ") SELECT "))
                + String.join(", ", Collections.nCopies(stored.size(), "NULL")) + " FROM DUAL WHERE FALSE";
    }

    /** A locking query for these rows' {@linkplain Column#readExpression read expressions}. */
    public String readBack(List<@Nullable Object[]> rows) {
        return layout.columns().stream()
                        .map(column -> column.readExpression() + " AS _coldgate_value")
                        .collect(joining(", ", "SELECT ", ""))
                + " FROM " + layout.name().sql() + " FORCE INDEX (" + Sql.name(index) + ") WHERE "
                + anyOf(layout.key(), rows.stream().map(layout::keyOf).toList(), ZoneOffset.UTC)
                + " LIMIT " + rows.size() + " LOCK IN SHARE MODE";
    }

    /** A condition that holds for rows with one of these keys. */
    public static String anyOf(List<Column> columns, List<List<Object>> keys, ZoneOffset zone) {
        if (columns.size() == 1) {
            return keys.stream()
                    .map(key -> Values.literal(columns.get(0).type(), key.get(0), zone))
                    .collect(joining(",", columns.get(0).sql() + " IN (", ")"));
        }
        return keys.stream()
                .map(key -> IntStream.range(0, key.size())
                        .mapToObj(i -> columns.get(i).sql() + " = "
                                + Values.literal(columns.get(i).type(), key.get(i), zone))
                        .collect(joining(" AND ")))
                .collect(joining(" OR ", "(", ")"));
    }

    /** A literal to compare a column with, which means the same in any session's time zone. */
    public static String literalInAnyZone(ColumnType type, Object value) {
        return type.family() == TypeFamily.TIMESTAMP
                ? "FROM_UNIXTIME(" + BigDecimal.valueOf((Long) value, 6).toPlainString() + ")"
                : Values.literal(type, value, ZoneOffset.UTC);
    }

    /** A value as an INSERT must have it, under {@link #SETTINGS}. */
    public static String literal(ColumnType type, @Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        return switch (type.family()) {
            // Without an exponent the server reads a DECIMAL, which has no -0.
            case FLOAT, DOUBLE -> Values.text(type, value, ZoneOffset.UTC).replaceFirst("^[^E]*$", "$0E0");
            case JSON -> Sql.string("utf8mb4", (byte[]) value);
            case ENUM ->
                Arrays.equals((byte[]) value, Values.INVALID_MEMBER.getBytes(US_ASCII))
                        ? "0"
                        : Values.literal(type, value, ZoneOffset.UTC);
            default -> Values.literal(type, value, ZoneOffset.UTC);
        };
    }
}
