package io.coldgate.storage.schema;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.table.Column;
import io.coldgate.storage.table.LiveTable;
import io.coldgate.storage.value.Conversion;
import io.coldgate.storage.value.Family;
import io.coldgate.storage.value.Values;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A table's first and last few hot rows, to know it again by. Its queries fail rather than wait for a lock. */
public final class RowSample {
    private static final int AT_EACH_END = 4;
    private static final int LONGEST_HASHED = 4096;

    /** One comment for each server. MySQL has no lock wait below a second. */
    private static final String WITHOUT_WAITING =
            "/*M! SET STATEMENT lock_wait_timeout = 0, max_statement_time = 0.2 FOR */ SELECT /*+ MAX_EXECUTION_TIME(50) */ ";

    /** How much of the sample a table has. */
    public enum Trace {
        NO_KEY,
        KEYS_ONLY,
        A_ROW
    }

    /** @param where finds the row by its key */
    private record Row(String where, long checksum) {}

    private final LiveTable source;
    private final List<Column> key;
    private final Set<Row> rows = new HashSet<>();

    public RowSample(Database db, LiveTable source, List<Column> key) {
        this.source = source;
        this.key = key;
        for (String direction : List.of("", " DESC")) {
            String order = key.stream()
                    .map(part -> "t." + part.sql() + direction)
                    .collect(joining(", ", "ORDER BY ", " LIMIT " + AT_EACH_END));
            rows.addAll(read(db, source, order));
        }
    }

    /** Fewer rows come and go together too easily to tell anything. */
    public boolean telling() {
        return rows.size() >= AT_EACH_END;
    }

    private boolean sameColumns(LiveTable table) {
        return table.columns().equals(source.columns());
    }

    public boolean canBeSoughtIn(LiveTable table) {
        return table.canMoveRows()
                && key.stream()
                        .allMatch(part -> table.column(part.name())
                                .map(now -> new Conversion(part.type(), now.type()))
                                .filter(conversion -> conversion.widens() && conversion.keepsForm())
                                .isPresent());
    }

    /** Where the columns have changed, a key stands for its row. */
    public Trace traceIn(Database db, LiveTable table) {
        List<Row> found = read(db, table, rows.stream().map(Row::where).collect(joining(" OR ", "WHERE ", "")));
        if (found.isEmpty()) {
            return Trace.NO_KEY;
        }
        return !sameColumns(table) || found.stream().anyMatch(rows::contains) ? Trace.A_ROW : Trace.KEYS_ONLY;
    }

    private List<Row> read(Database db, LiveTable table, String rest) {
        String checksum = table.columns().stream()
                .filter(RowSample::isSmall)
                .map(column -> ", COALESCE(CRC32(" + column.readExpression() + "), '')")
                .collect(joining("", "CRC32(CONCAT_WS(',', ''", "))"));
        List<Row> found = new ArrayList<>();
        db.stream(
                WITHOUT_WAITING
                        + Stream.concat(key.stream().map(Column::readExpression), Stream.of(checksum))
                                .collect(joining(", "))
                        + " FROM " + table.name().sql() + " t " + rest,
                row -> {
                    List<String> parts = new ArrayList<>();
                    for (Column part : key) {
                        parts.add(equality(
                                part, requireNonNull(Values.parse(part.type(), row.getBytes(parts.size() + 1)))));
                    }
                    found.add(new Row(String.join(" AND ", parts), row.getLong(key.size() + 1)));
                });
        return found;
    }

    private static boolean isSmall(Column column) {
        return switch (column.type().family()) {
            case JSON, GEOMETRY -> false;
            case TEXT, BINARY -> column.type().maxLength() <= LONGEST_HASHED;
            default -> true;
        };
    }

    /** A TIMESTAMP literal would depend on the session's time zone. */
    private static String equality(Column part, Object value) {
        return part.type().family() == Family.TIMESTAMP
                ? part.readExpression() + " = "
                        + BigDecimal.valueOf((Long) value, 6).toPlainString()
                : part.sql() + " = " + Values.literal(part.type(), value, ZoneOffset.UTC);
    }
}
