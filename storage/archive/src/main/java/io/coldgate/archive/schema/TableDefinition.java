package io.coldgate.archive.schema;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import io.coldgate.sql.stored.NameScanner;
import io.coldgate.sql.stored.NormalForm;
import io.coldgate.sql.stored.ParsedSql;
import io.coldgate.sql.stored.PrintedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a table's definition demands of its rows, beyond the types of its columns. Columns are named by their ids in the
 * archive, as in {@code #3}, so that renaming one changes nothing.
 *
 * @param version the server's, since another may print the same expression differently
 * @param generated the expression of each generated column, by its id
 * @param uniqueKeys the parts of each, with the length of a prefix after a colon
 */
public record TableDefinition(
        @JsonProperty("version") int version,
        @JsonProperty("lastColumnId") int lastColumnId,
        @JsonProperty("generated") Map<Integer, String> generated,
        @JsonProperty("checks") Set<String> checks,
        @JsonProperty("uniqueKeys") Set<List<String>> uniqueKeys,
        @JsonProperty("partitioning") Partitioning partitioning) {
    /** The table must fit the archive's layout. */
    public static TableDefinition read(DbConnection db, ServerVersion version, ArchivedTable table, LiveTable live) {
        TableLayout layout = table.layout();
        Map<Integer, String> generated = new TreeMap<>();
        GeneratedColumns.expressions(db, live)
                .forEach((name, expression) ->
                        generated.put(idOf(layout, name), withIds(ParsedSql.unescaped(expression, version), layout)));
        return new TableDefinition(
                version.number(),
                table.lastColumnId(),
                generated,
                checks(db, version, live.name()).stream()
                        .map(clause -> withIds(clause, layout))
                        .collect(Collectors.toSet()),
                live.uniqueKeys().stream().map(key -> partsOf(key, layout)).collect(Collectors.toSet()),
                Partitioning.read(db, live.name()));
    }

    /** The conditions of the CHECK constraints that the server enforces. */
    public static List<String> checks(DbConnection db, ServerVersion version, TableName name) {
        if (version.mariaDb()) {
            return db.strings(
                    "SELECT CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = ? AND TABLE_NAME = ?",
                    name.schema(),
                    name.name());
        }
        // MySQL's information_schema garbles the literals that are not ASCII.
        return new PrintedTable(showCreate(db, name), version).enforcedConditions();
    }

    static String showCreate(DbConnection db, TableName name) {
        return db.list("SHOW CREATE TABLE " + name.sql(), row -> row.getString(2))
                .get(0);
    }

    private static int idOf(TableLayout layout, String column) {
        return requireNonNull(layout.column(column)).id();
    }

    private static String withIds(String expression, TableLayout layout) {
        return NormalForm.of(expression, name -> {
            Column column = layout.column(name);
            return column == null ? null : "#" + column.id();
        });
    }

    /** A key with an expression in it is known by its name too. */
    private static List<String> partsOf(LiveTable.UniqueKey key, TableLayout layout) {
        List<String> parts = new ArrayList<>();
        for (int i = 0; i < key.columns().size(); i++) {
            parts.add("#" + idOf(layout, key.columns().get(i)) + ":"
                    + key.prefixes().get(i));
        }
        if (!key.whole() && key.prefixes().stream().allMatch(length -> length == 0)) {
            parts.add(key.name());
        }
        return parts;
    }

    /** Whether rows that met this definition are certain to meet a unique key. */
    public boolean implies(LiveTable.UniqueKey key, TableLayout layout) {
        return uniqueKeys.stream().anyMatch(partsOf(key, layout)::containsAll);
    }

    /** Whether a CHECK was part of this definition. */
    public boolean hasCheck(String clause, TableLayout layout) {
        return checks.contains(withIds(clause, layout));
    }

    /** The columns that an expression names. */
    public static List<Column> columnsIn(String expression, TableLayout layout) {
        return NameScanner.quotedNames(expression).stream()
                .flatMap(name -> Stream.ofNullable(layout.column(name)))
                .distinct()
                .toList();
    }
}
