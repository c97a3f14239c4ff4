package io.coldgate.jobs.load.convert;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.Values;
import io.coldgate.jobs.access.Grants;
import io.coldgate.jobs.load.input.BadRow;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection with temporary tables, on which MySQL converts the values that Coldgate cannot convert with certainty.
 * The tables' only index is on a row's number.
 */
public final class ServerConverter implements AutoCloseable {
    public static final String NUMBER = "_coldgate_record";

    private final LoadTable target;
    private final DbConnection db;
    private final Set<String> made = new HashSet<>();

    public ServerConverter(LoadTable target) {
        this.target = target;
        this.db = target.connect();
    }

    public DbConnection db() {
        return db;
    }

    /** An empty table that has the columns' types, and takes NULL in each. */
    public String fieldsTable() {
        return emptied(
                "fields",
                target.columns().stream()
                        .filter(column -> !target.isGenerated(column))
                        .map(column -> ", t." + column.sql())
                        .collect(joining(
                                "",
                                "(" + NUMBER + " INT PRIMARY KEY) ENGINE = InnoDB SELECT 0 AS " + NUMBER,
                                " FROM (SELECT 1) AS one LEFT JOIN "
                                        + target.name().sql() + " AS t ON FALSE LIMIT 0")));
    }

    private String emptied(String name, String definition) {
        String table = CatalogTables.sql(target.name().schema(), CatalogTables.PREFIX + name);
        try {
            db.update(
                    made.contains(name)
                            ? "TRUNCATE TABLE " + table
                            : "CREATE TEMPORARY TABLE " + table + " " + definition);
        } catch (DatabaseException e) {
            throw e.denied()
                    ? Grants.needed(db, "CREATE TEMPORARY TABLES", target.name().schema())
                    : e;
        }
        made.add(name);
        return table;
    }

    /** Inserts the rows' values of these columns, with computed ones last. */
    public void fill(String table, List<Column> columns, List<FileRow> rows, RowErrorClassifier.Listener listener) {
        // A column that takes NULL only by the join has no default.
        List<Column> others = target.columns().stream()
                .filter(column -> !target.isGenerated(column) && !columns.contains(column))
                .toList();
        String nulls = ",NULL".repeat(others.size());
        RowErrorClassifier.insert(
                db,
                start(table, Stream.concat(others.stream(), columns.stream()).toList()),
                rows,
                (sql, row) -> {
                    sql.append(row.record()).append(nulls);
                    for (Column column : columns.subList(0, columns.size() - row.expressions.size())) {
                        target.append(sql.append(','), column, row.values()[column.position()]);
                    }
                    row.expressions.forEach(expression -> sql.append(',').append(expression));
                },
                listener);
    }

    private static String start(String table, List<Column> columns) {
        return columns.stream()
                .map(column -> ", " + column.sql())
                .collect(joining("", "INSERT INTO " + table + " (" + NUMBER, ") VALUES "));
    }

    /** Has MySQL convert and compute the values of those rows that need it. Returns the rows that it refused. */
    public Set<FileRow> convert(FileSlice slice, List<FileRow> all, Consumer<BadRow> bad) {
        FieldMapping mapping = slice.mapping();
        List<FileRow> rows =
                all.stream().filter(row -> row.awaitsServer(mapping.given())).toList();
        Set<FileRow> refused = new HashSet<>();
        if (rows.isEmpty()) {
            return refused;
        }
        List<Column> wanted = mapping.given().stream()
                .filter(column -> mapping.computed().contains(column)
                        || rows.stream().anyMatch(row -> row.values()[column.position()] instanceof UnconvertedValue))
                .toList();
        String table = fieldsTable();
        try {
            fill(table, mapping.computed().isEmpty() ? wanted : mapping.given(), rows, (row, reason) -> {
                bad.accept(RowErrorClassifier.describe(slice, row, reason));
                refused.add(row);
            });
        } catch (DatabaseException e) {
            throw mapping.computed().isEmpty() || e.code() == 0
                    ? e
                    : new ConfigurationException(
                            "MySQL rejects an expression of --set (" + ColdgateException.reason(e) + "); correct it");
        }
        read(table, wanted, rows, (row, column, value) -> {
            if (value == null
                    && !column.nullable()
                    && !column.equals(target.autoIncrementColumn())
                    && refused.add(row)) {
                bad.accept(slice.bad(row.record(), List.of(column), "--set makes it NULL, and the column is NOT NULL"));
            }
            if (mapping.computed().contains(column) || row.values()[column.position()] instanceof UnconvertedValue) {
                row.values()[column.position()] = value;
            }
            row.expressions = List.of();
        });
        return refused;
    }

    /**
     * Has MySQL add defaults and generated columns to rows, and apply the table's checks. A row that it refuses is left
     * with no {@link FileRow#whole}.
     *
     * @param instead an expression that stands for a row's value of a column, or null to use what it has
     */
    void complete(List<FileRow> rows, BiFunction<FileRow, Column, @Nullable String> instead) {
        List<Column> stored = target.columns().stream()
                .filter(column -> !target.isGenerated(column))
                .toList();
        String table = emptied("rows", target.definitionWithoutKeys(NUMBER + " INT PRIMARY KEY"));
        RowErrorClassifier.insert(
                db,
                start(table, stored),
                rows,
                (sql, row) -> {
                    sql.append(row.record());
                    for (Column column : stored) {
                        String expression = instead.apply(row, column);
                        sql.append(',');
                        if (expression == null) {
                            target.append(sql, column, requireNonNull(row.whole)[column.position()]);
                        } else {
                            sql.append(expression);
                        }
                    }
                },
                (row, reason) -> row.whole = null);
        List<Column> wanted = target.columns().stream()
                .filter(column ->
                        target.isGenerated(column) || rows.stream().anyMatch(row -> instead.apply(row, column) != null))
                .toList();
        read(table, wanted, rows, (row, column, value) -> {
            if (target.isGenerated(column) || instead.apply(row, column) != null) {
                requireNonNull(row.whole)[column.position()] = value;
            }
        });
    }

    private interface Cells {
        void accept(FileRow row, Column column, @Nullable Object value);
    }

    private void read(String table, List<Column> columns, List<FileRow> rows, Cells cells) {
        Map<Integer, FileRow> byRecord = rows.stream().collect(Collectors.toMap(FileRow::record, row -> row));
        String select = columns.stream()
                .map(column -> ", "
                        + Values.readExpression(
                                column.type(),
                                target.hasServerOnlyType(column) ? "CONCAT(" + column.sql() + ")" : column.sql())
                        + " AS _coldgate_value")
                .collect(joining("", "SELECT " + NUMBER, " FROM " + table));
        db.stream(select, result -> {
            FileRow row = requireNonNull(byRecord.get(result.getInt(1)));
            for (int i = 0; i < columns.size(); i++) {
                cells.accept(row, columns.get(i), Values.parse(columns.get(i).type(), result.getBytes(i + 2)));
            }
        });
    }

    @Override
    public void close() {
        db.close();
    }
}
