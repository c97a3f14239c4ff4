package io.coldgate.archive.schema;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Temporals;
import io.coldgate.core.value.TypeConversion;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.sql.stored.PrintedDefault;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the value that a table's rows got when a column was added. */
public final class InitialValues {
    private static final Pattern ZERO_TIME = Pattern.compile("'?0000-00-00 00:00:00(\\.0+)?'?");

    private final DbConnection db;
    private final LiveTable live;
    private final boolean mariaDb;

    public InitialValues(DbConnection db, LiveTable live, boolean mariaDb) {
        this.db = db;
        this.live = live;
        this.mariaDb = mariaDb;
    }

    /** What a NOT NULL column without a default is filled with, or null if that cannot be held exactly. */
    public static @Nullable Object implicit(ColumnType type) {
        return switch (type.family()) {
            case INTEGER, DECIMAL -> Values.fromUnscaled(type, BigInteger.ZERO);
            case FLOAT, DOUBLE, BIT, YEAR, DATE, DATETIME, TIMESTAMP, TIME -> 0L;
            case TEXT, SET -> new byte[0];
            case BINARY -> new byte[type.declared().startsWith("binary") ? type.precision() : 0];
            case ENUM -> {
                String first = type.members().get(0);
                yield type.heldAsUtf8() && first.codePoints().allMatch(c -> c != '?' && Charsets.canHold("utf8mb3", c))
                        ? first.getBytes(UTF_8)
                        : null;
            }
            case JSON, GEOMETRY -> null;
        };
    }

    /** Throws unless the column's definition gives one value for all rows. */
    @Nullable
    Object byDefinition(Column column, DdlIntent.@Nullable Clock clock) {
        if (live.generatedColumns().contains(column.name()) || column.name().equals(live.autoIncrementColumn())) {
            throw new SchemaMismatchException(
                    live.name(),
                    "the server computes new column " + column.sql() + ", which archived rows lack",
                    "drop it, run `coldgate restore " + live.name() + "`, and add it again");
        }
        Object value = ofDefault(column, clock);
        if (value == null && !column.nullable()) {
            throw unknown(column);
        }
        return value;
    }

    private @Nullable Object ofDefault(Column column, DdlIntent.@Nullable Clock clock) {
        ColumnType type = column.type();
        String text = live.defaults().get(column.name());
        if (text == null) {
            return column.nullable() ? null : implicit(type);
        }
        // UNIX_TIMESTAMP() gives 0 for the zero value only when it reads a column, and NULL for its DEFAULT().
        if (type.family() == TypeFamily.TIMESTAMP && ZERO_TIME.matcher(text).matches()) {
            return implicit(type);
        }
        boolean literal = mariaDb
                ? PrintedDefault.isLiteral(text)
                : db.number(
                                "SELECT EXTRA LIKE '%DEFAULT_GENERATED%' FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND COLUMN_NAME = ?",
                                live.name().schema(), live.name().name(), column.name())
                        == 0;
        if (literal) {
            // information_schema prints a default with loss. DEFAULT() is exact but needs a row, which the LIMIT makes.
            return parse(
                            type,
                            "SELECT " + Values.readExpression(type, "DEFAULT(" + column.sql() + ")")
                                    + " FROM (SELECT t." + column.sql() + " FROM (SELECT 1) one LEFT JOIN "
                                    + live.name().sql() + " t ON FALSE LIMIT 1) filled")
                    .get(0);
        }
        OptionalInt digits = PrintedDefault.clockDigits(text);
        if (clock == null
                || digits.isEmpty()
                || (type.family() != TypeFamily.DATETIME && type.family() != TypeFamily.TIMESTAMP)) {
            throw unknown(column);
        }
        return Temporals.truncate(
                type.family() == TypeFamily.TIMESTAMP ? clock.epochMicros() : clock.local(),
                Math.min(digits.getAsInt(), type.scale()));
    }

    /**
     * The default may have changed since the column was added, or the column may have been backfilled. So the table's
     * first row must have the same value.
     */
    @Nullable
    Object confirmedByFirstRow(Column column, List<Column> key) {
        Object value = byDefinition(column, null);
        List<@Nullable Object> first = firstValue(column, key);
        if (!first.isEmpty() && !Objects.deepEquals(first.get(0), value)) {
            throw unknown(column);
        }
        return value;
    }

    private List<@Nullable Object> firstValue(Column column, List<Column> key) {
        return parse(
                column.type(),
                "SELECT " + column.readExpression() + " AS _coldgate_value FROM "
                        + live.name().sql() + " ORDER BY "
                        + key.stream().map(Column::sql).collect(joining(", ")) + " LIMIT 1");
    }

    private List<@Nullable Object> parse(ColumnType type, String query) {
        List<@Nullable Object> values = new ArrayList<>();
        db.stream(query, row -> values.add(Values.parse(type, row.getBytes(1))));
        return values;
    }

    private SchemaMismatchException unknown(Column column) {
        return new SchemaMismatchException(
                live.name(),
                "it is not known what new column " + column.sql() + " holds in archived rows",
                "say so with `coldgate adopt " + live.name() + " --value " + column.name() + "=VALUE`");
    }

    /** Reads a value that an operator has typed. A TIMESTAMP is in UTC, and binary strings are in hex after 0x. */
    static @Nullable Object typed(Column column, String text) {
        if (text.equals("NULL") && column.nullable()) {
            return null;
        }
        Object value;
        try {
            value = read(column.type(), text);
        } catch (IllegalArgumentException | java.time.DateTimeException e) {
            value = null;
        }
        if (value == null || text.equals("NULL")) {
            throw new ConfigurationException("column " + column.sql() + " "
                    + column.type().declared() + " cannot hold " + text + "; correct --value");
        }
        return value;
    }

    private static @Nullable Object read(ColumnType type, String text) {
        return switch (type.family()) {
            case INTEGER, DECIMAL -> Values.ofDecimal(type, new BigDecimal(text));
            case FLOAT -> as("float", type, Double.doubleToRawLongBits(new BigDecimal(text).floatValue()));
            case DOUBLE -> as("double", type, Double.doubleToRawLongBits(new BigDecimal(text).doubleValue()));
            case BIT -> as("bit(64)", type, Long.parseUnsignedLong(text));
            case YEAR -> text.matches("0|19(?!00)\\d\\d|20\\d\\d|21[0-4]\\d|215[0-5]") ? Long.valueOf(text) : null;
            case DATE, DATETIME, TIMESTAMP -> {
                LocalDateTime time = LocalDateTime.parse(text.contains(" ") ? text.replace(' ', 'T') : text + "T00:00");
                long micros = time.toEpochSecond(ZoneOffset.UTC) * Temporals.SECOND
                        + time.get(java.time.temporal.ChronoField.MICRO_OF_SECOND);
                yield as(
                        "datetime(6)",
                        type,
                        type.family() == TypeFamily.TIMESTAMP ? micros : Temporals.fromEpochMicros(micros));
            }
            case TIME ->
                text.matches("-?[0-7]?\\d?\\d:[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?")
                        ? as("time(6)", type, Temporals.parseTime(text.getBytes(US_ASCII)))
                        : null;
            case TEXT, ENUM, SET -> as("longtext", type, text.getBytes(UTF_8));
            case BINARY ->
                as(
                        "longblob",
                        type,
                        text.startsWith("0x") ? HexFormat.of().parseHex(text.substring(2)) : text.getBytes(UTF_8));
            // Only these are certain to be printed by the server as they are typed.
            case JSON -> Set.of("[]", "{}", "null").contains(text) ? text.getBytes(UTF_8) : null;
            case GEOMETRY -> null;
        };
    }

    private static @Nullable Object as(String read, ColumnType type, Object value) {
        return new TypeConversion(ColumnType.parse(read, "utf8mb4_bin").orElseThrow(), type).exact(value);
    }
}
