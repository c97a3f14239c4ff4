package io.coldgate.core.table;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.value.ColumnType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table as information_schema describes it now.
 *
 * @param kind {@code BASE TABLE} for an ordinary one
 * @param unsupportedColumns name and type of each column that is left out of {@code columns}
 * @param uniqueKeys the primary key first
 * @param virtualColumns the expression of each column that is computed when it is read
 * @param defaults as information_schema prints them, which the two servers do differently
 * @param stampedOnUpdate the columns with ON UPDATE CURRENT_TIMESTAMP
 */
public record LiveTable(
        TableName name,
        String kind,
        String engine,
        List<Column> columns,
        List<String> unsupportedColumns,
        List<UniqueKey> uniqueKeys,
        Map<String, String> virtualColumns,
        Set<String> generatedColumns,
        Map<String, String> defaults,
        Set<String> stampedOnUpdate,
        @Nullable String autoIncrementColumn) {
    /**
     * A primary or unique key.
     *
     * @param whole false if a part is an expression or the prefix of a column
     * @param prefixes for each column, how many of its first characters the key holds; 0 for all
     */
    public record UniqueKey(String name, List<String> columns, boolean whole, List<Integer> prefixes) {}

    private record ColumnRow(
            String name,
            String type,
            @Nullable String collation,
            boolean nullable,
            String extra,
            String expression,
            @Nullable String fallback) {}

    private record KeyPart(String key, @Nullable String column, boolean prefix, int length) {}

    private static final String OF_TABLE = " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?";

    /** Empty if there is no such table, or the account cannot see it. */
    public static Optional<LiveTable> read(DbConnection db, TableName name) {
        List<List<String>> found = db.list(
                "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE, COALESCE(ENGINE, '') FROM information_schema.TABLES"
                        + OF_TABLE,
                row -> List.of(row.getString(1), row.getString(2), row.getString(3), row.getString(4)),
                name.schema(),
                name.name());
        if (found.isEmpty()) {
            return Optional.empty();
        }
        List<Column> columns = new ArrayList<>();
        List<String> unsupported = new ArrayList<>();
        Map<String, String> virtual = new LinkedHashMap<>();
        Set<String> generated = new HashSet<>();
        Map<String, String> defaults = new HashMap<>();
        Set<String> stamped = new HashSet<>();
        String autoIncrement = null;
        for (ColumnRow row : db.list(
                "SELECT COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE = 'YES', UPPER(EXTRA), COALESCE(GENERATION_EXPRESSION, ''), COLUMN_DEFAULT FROM information_schema.COLUMNS"
                        + OF_TABLE + " ORDER BY ORDINAL_POSITION",
                row -> new ColumnRow(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getBoolean(4),
                        row.getString(5),
                        row.getString(6),
                        row.getString(7)),
                name.schema(),
                name.name())) {
            ColumnType.parse(row.type(), row.collation())
                    .ifPresentOrElse(
                            type -> columns.add(new Column(
                                    columns.size() + 1,
                                    columns.size(),
                                    row.name(),
                                    type,
                                    row.nullable(),
                                    row.extra().contains("INVISIBLE"))),
                            () -> unsupported.add(Sql.name(row.name()) + " " + row.type()));
            if (row.extra().contains("VIRTUAL")) {
                virtual.put(row.name(), row.expression());
            }
            if (!row.expression().isEmpty()) {
                generated.add(row.name());
            }
            if (row.fallback() != null) {
                defaults.put(row.name(), row.fallback());
            }
            if (row.extra().contains("ON UPDATE")) {
                stamped.add(row.name());
            }
            if (row.extra().contains("AUTO_INCREMENT")) {
                autoIncrement = row.name();
            }
        }
        List<String> table = found.get(0);
        return Optional.of(new LiveTable(
                new TableName(table.get(0), table.get(1)),
                table.get(2),
                table.get(3),
                columns,
                unsupported,
                readKeys(db, name),
                virtual,
                generated,
                defaults,
                stamped,
                autoIncrement));
    }

    private static List<UniqueKey> readKeys(DbConnection db, TableName name) {
        Map<String, List<KeyPart>> keys = db
                .list(
                        "SELECT INDEX_NAME, COLUMN_NAME, SUB_PART IS NOT NULL OR INDEX_TYPE <> 'BTREE', SUB_PART FROM information_schema.STATISTICS"
                                + OF_TABLE
                                + " AND NON_UNIQUE = 0 ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX",
                        row -> new KeyPart(row.getString(1), row.getString(2), row.getBoolean(3), row.getInt(4)),
                        name.schema(),
                        name.name())
                .stream()
                .collect(Collectors.groupingBy(KeyPart::key, LinkedHashMap::new, Collectors.toList()));
        return keys.entrySet().stream()
                .map(key -> new UniqueKey(
                        key.getKey(),
                        key.getValue().stream()
                                .flatMap(part -> Stream.ofNullable(part.column()))
                                .toList(),
                        key.getValue().stream().allMatch(part -> part.column() != null && !part.prefix()),
                        key.getValue().stream()
                                .filter(part -> part.column() != null)
                                .map(KeyPart::length)
                                .toList()))
                .toList();
    }

    /**
     * This table with the archive's column ids and initial values. The layout must not {@linkplain
     * TableLayout#differenceFrom differ}.
     */
    public LiveTable as(TableLayout layout) {
        return new LiveTable(
                name,
                kind,
                engine,
                layout.columns(),
                unsupportedColumns,
                uniqueKeys,
                virtualColumns,
                generatedColumns,
                defaults,
                stampedOnUpdate,
                autoIncrementColumn);
    }

    /** Whether a delete takes part in a transaction, and really removes the row. */
    public boolean canMoveRows() {
        return kind.equals("BASE TABLE") && engine.equalsIgnoreCase("InnoDB");
    }

    public Optional<Column> column(String columnName) {
        return columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(columnName))
                .findFirst();
    }

    /** The first unique key that names every row and can be walked with {@code >}. */
    public Optional<UniqueKey> usableKey() {
        return uniqueKeys.stream()
                .filter(key -> key.whole()
                        && key.columns().stream()
                                .allMatch(part ->
                                        column(part).filter(LiveTable::walkable).isPresent()))
                .findFirst();
    }

    /** The index over exactly these columns. */
    public String indexOn(List<Column> key) {
        List<String> names = key.stream().map(Column::name).toList();
        return uniqueKeys.stream()
                .filter(unique -> unique.columns().equals(names))
                .findFirst()
                .orElseThrow()
                .name();
    }

    private static boolean walkable(Column column) {
        return !column.nullable()
                && switch (column.type().family()) {
                    case FLOAT, DOUBLE, ENUM, SET, JSON, GEOMETRY -> false;
                    default -> true;
                };
    }
}
