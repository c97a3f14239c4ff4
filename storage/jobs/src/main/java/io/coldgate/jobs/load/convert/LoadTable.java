package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.core.value.Values;
import io.coldgate.sql.stored.PrintedDefault;
import io.coldgate.sql.stored.PrintedTable;
import io.coldgate.sql.tree.ColumnDefinition;
import io.coldgate.sql.tree.Expression.Call;
import io.coldgate.sql.tree.Expression.ColumnRef;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import io.coldgate.sql.tree.TableClause.CheckConstraint;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The table that is loaded, and the session settings under which its values are read. */
public final class LoadTable {
    private static final Pattern OWN_MODES = Pattern.compile(
            "NO_ZERO_\\w+|ALLOW_INVALID_DATES|NO_AUTO_VALUE_ON_ZERO|ERROR_FOR_DIVISION_BY_ZERO|TIME_\\w+_FRACTIONAL");
    private static final ColumnType ANY_TEXT =
            ColumnType.parse("longtext", "utf8mb4_bin").orElseThrow();

    private final Server server;
    private final LiveTable live;
    private final List<Column> columns;
    private final List<Column> key;
    private final PrintedTable definition;
    private final Set<String> varyingDefaults;
    private final Set<String> jsonText;
    private final String mode;
    private final String zoneName;
    private final @Nullable ZoneOffset zone;
    private final boolean triggerSetsKey;

    /**
     * @param key empty if the table has none
     * @param timeZone null for the server's
     */
    public LoadTable(Server server, DbConnection db, LiveTable live, List<String> key, @Nullable String timeZone) {
        this.server = server;
        this.live = live;
        this.columns = new ArrayList<>(live.columns());
        db
                .list(
                        "SELECT COLUMN_NAME, IS_NULLABLE = 'YES' FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION",
                        row -> Map.entry(row.getString(1), row.getBoolean(2)),
                        name().schema(),
                        name().name())
                .stream()
                .filter(column -> live.column(column.getKey()).isEmpty())
                .forEach(column -> columns.add(
                        new Column(0, columns.size(), column.getKey(), ANY_TEXT, column.getValue(), false)));
        this.key =
                key.stream().<Column>map(part -> requireNonNull(column(part))).toList();
        this.triggerSetsKey = db
                .list(
                        "SELECT TRIGGER_NAME, COALESCE(ACTION_STATEMENT, '') FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ? AND EVENT_MANIPULATION = 'INSERT'",
                        row -> new StoredProgram(
                                StoredProgram.Kind.TRIGGER,
                                new TableName(name().schema(), row.getString(1)),
                                row.getString(2),
                                name(),
                                "INSERT"),
                        name().schema(),
                        name().name())
                .stream()
                .anyMatch(trigger -> key.stream().anyMatch(trigger::sets));
        db.update("SET sql_quote_show_create = 1");
        this.definition = new PrintedTable(
                db.list("SHOW CREATE TABLE " + name().sql(), row -> row.getString(2))
                        .get(0),
                server.version());
        this.jsonText = definition.checks().stream()
                .flatMap(check -> Stream.ofNullable(jsonColumnOf(check)))
                .collect(Collectors.toSet());
        this.varyingDefaults = varyingDefaults(db, live, server.version());
        this.mode = Stream.of(db.strings("SELECT @@global.sql_mode").get(0).split(",", -1))
                .filter(OWN_MODES.asMatchPredicate())
                .map(one -> "," + one)
                .collect(joining("", "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION", ""));
        this.zoneName = timeZone == null
                ? db.strings("SELECT @@global.time_zone").get(0)
                : timeZone.replaceFirst("(?i)^(UTC|Z)$", "+00:00");
        String actual = zoneName.equals("SYSTEM")
                ? db.strings("SELECT @@system_time_zone").get(0)
                : zoneName;
        try (DbConnection trial = connect()) {
            String offset = trial.strings("SELECT @@time_zone").get(0);
            this.zone = actual.matches("(Etc/)?UTC")
                    ? ZoneOffset.UTC
                    : offset.matches("[-+]\\d\\d:\\d\\d") ? ZoneOffset.of(offset) : null;
        }
    }

    /** The column of a {@code CHECK (JSON_VALID(column))}; null for any other. */
    private static @Nullable String jsonColumnOf(CheckConstraint check) {
        return check.enforced()
                        && check.condition() instanceof Call call
                        && call.is("JSON_VALID")
                        && call.arguments().get(0) instanceof ColumnRef column
                ? column.name()
                : null;
    }

    /** The columns whose default is neither a literal nor the clock, which a load stops. */
    private static Set<String> varyingDefaults(DbConnection db, LiveTable live, ServerVersion version) {
        // MySQL prints a literal without its quotes, so only this flag tells it from an expression.
        List<String> expressions = version.mariaDb()
                ? live.defaults().keySet().stream()
                        .filter(name -> !PrintedDefault.isLiteral(
                                requireNonNull(live.defaults().get(name))))
                        .toList()
                : db.strings(
                        "SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND EXTRA LIKE '%DEFAULT_GENERATED%'",
                        live.name().schema(), live.name().name());
        return expressions.stream()
                .filter(name -> PrintedDefault.clockDigits(live.defaults().getOrDefault(name, ""))
                        .isEmpty())
                .collect(Collectors.toSet());
    }

    ServerVersion version() {
        return server.version();
    }

    /** Whether every new row of a load gets the same default. */
    boolean hasConstantDefault(Column column) {
        return !varyingDefaults.contains(column.name());
    }

    /** A connection that stores values as the server's own sessions would in strict mode. */
    public DbConnection connect() {
        DbConnection db = server.connect();
        try {
            db.update("USE " + Sql.name(name().schema()));
            db.update("SET sql_mode = ?, time_zone = ?, wait_timeout = 2147483", mode, zoneName);
            return db;
        } catch (DatabaseException e) {
            db.close();
            throw e.code() == 1298
                    ? new ConfigurationException("the server knows no time zone " + zoneName
                            + "; give --time-zone an offset, such as +02:00")
                    : e;
        }
    }

    public TableName name() {
        return live.name();
    }

    LiveTable live() {
        return live;
    }

    public List<Column> columns() {
        return columns;
    }

    public List<Column> key() {
        return key;
    }

    @Nullable
    Column column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(columnName))
                .findFirst()
                .orElse(null);
    }

    /** The AUTO_INCREMENT column. */
    public @Nullable Column autoIncrementColumn() {
        return live.autoIncrementColumn() == null ? null : column(live.autoIncrementColumn());
    }

    boolean triggerSetsKey() {
        return triggerSetsKey;
    }

    /** The names of those in any schema. */
    List<String> storedFunctions() {
        return server.call(db -> db.strings(
                "SELECT DISTINCT ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_TYPE = 'FUNCTION' AND ROUTINE_SCHEMA"
                        + ServerObjects.USER_SCHEMA));
    }

    boolean zeroTakesNextId() {
        return !mode.contains("NO_AUTO_VALUE_ON_ZERO");
    }

    /** Null unless the session's offset is known never to change. */
    @Nullable
    ZoneOffset zone() {
        return zone;
    }

    /** Whether the column has a type that only the server knows, such as MariaDB's UUID. Its values travel as text. */
    boolean hasServerOnlyType(Column column) {
        return column.position() >= live.columns().size();
    }

    public boolean isGenerated(Column column) {
        return live.generatedColumns().contains(column.name());
    }

    boolean isJsonText(Column column) {
        return jsonText.contains(column.name());
    }

    boolean emptyIsNull(Column column) {
        return switch (column.type().family()) {
            case TEXT -> isJsonText(column) || hasServerOnlyType(column);
            case ENUM -> !column.type().members().contains("");
            case SET, BINARY -> false;
            default -> true;
        };
    }

    /** Whether the server computes or checks something of every row. */
    boolean hasRowRules() {
        return !live.generatedColumns().isEmpty()
                || definition.checks().stream().anyMatch(check -> jsonColumnOf(check) == null);
    }

    /** The column's default as information_schema prints it; null if it is NULL or there is none. */
    @Nullable
    String defaultOf(Column column) {
        String text = live.defaults().get(column.name());
        return server.version().mariaDb() && "NULL".equals(text) ? null : text;
    }

    /** What follows a table's name to define one with these columns, defaults and checks, and no key or trigger. */
    String definitionWithoutKeys(String firstColumn) {
        Column counted = autoIncrementColumn();
        StringJoiner elements = new StringJoiner(",\n", "(", ") ENGINE = InnoDB").add(firstColumn);
        for (Node clause : definition.clauses()) {
            if (counted != null
                    && clause instanceof ColumnDefinition column
                    && column.name().equals(counted.name())) {
                elements.add(counted.sql() + " " + counted.type().declared());
            } else if (clause instanceof ColumnDefinition
                    || clause instanceof CheckConstraint
                    || clause instanceof Opaque) {
                elements.add(definition.text(clause));
            }
        }
        return elements
                + Stream.of("CHARSET", "COLLATE")
                        .filter(option -> definition.option(option) != null)
                        .map(option -> " " + option + "=" + definition.option(option))
                        .collect(joining());
    }

    /** Appends a value as a statement on one of {@link #connect these connections} must have it. */
    public void append(StringBuilder sql, Column column, @Nullable Object value) {
        ColumnType type = column.type();
        if (value instanceof Long number && number >= 0 && type.family() == TypeFamily.INTEGER) {
            sql.append((long) number);
        } else if (value instanceof UnconvertedValue unconverted) {
            quote(sql, new String(unconverted.text(), UTF_8));
        } else if (value instanceof byte[] text && type.family() == TypeFamily.TEXT && type.heldAsUtf8()) {
            quote(sql, new String(text, UTF_8));
        } else if (value instanceof Long instant && instant != 0 && type.family() == TypeFamily.TIMESTAMP) {
            sql.append(
                    zone == null
                            ? "FROM_UNIXTIME(" + BigDecimal.valueOf(instant, 6).toPlainString() + ")"
                            : Values.literal(type, value, zone));
        } else {
            sql.append(RowInserts.literal(type, value));
        }
    }

    /** These connections speak UTF-8, and never have NO_BACKSLASH_ESCAPES. */
    static void quote(StringBuilder sql, String text) {
        sql.append('\'')
                .append(text.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\0"))
                .append('\'');
    }
}
