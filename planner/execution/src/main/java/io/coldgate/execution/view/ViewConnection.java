package io.coldgate.execution.view;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.view.ViewDictionary;
import io.coldgate.plan.view.ViewSettings;
import io.coldgate.plan.view.ViewSourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A connection of Coldgate's own, on which views are defined and computed. */
public record ViewConnection(DbConnection db) implements ViewDictionary {
    /** A key for a table that has none, since a server may insist on one. */
    public static final String ROW_ID = CatalogTables.PREFIX + "row";

    public static final String ROW_ID_TYPE = ROW_ID + " BIGINT UNSIGNED NOT NULL AUTO_INCREMENT";

    /** Gives a session the settings under which every view is computed. */
    public static void enter(DbConnection db, ViewSettings settings) {
        try {
            db.update("USE " + Sql.name(settings.name().schema()));
        } catch (DatabaseException e) {
            throw e.missingTable()
                    ? settings.refusal("there is no schema " + settings.name().schema())
                    : e;
        }
        db.update("SET NAMES utf8mb4");
        db.update("SET time_zone = '+00:00', group_concat_max_len = 1073741824, wait_timeout = 2147483"
                + " /*M! , in_predicate_conversion_threshold = 0 */");
    }

    /** Without Coldgate's own, and those of a type that it does not know. */
    public static List<Column> columnsOf(DbConnection db, String table) {
        List<Column> found = new ArrayList<>();
        db.stream("SHOW FULL COLUMNS FROM " + table, row -> {
            String name = row.getString("Field");
            boolean nullable = row.getString("Null").equals("YES");
            ColumnType.parse(row.getString("Type"), row.getString("Collation"))
                    .filter(type -> !name.equals(ROW_ID))
                    .ifPresent(
                            type -> found.add(new Column(found.size() + 1, found.size(), name, type, nullable, false)));
        });
        return found;
    }

    /** For the server's error about the definition, unless it is about the account or the moment. */
    public static ColdgateException refusalUnlessPassing(ViewSettings view, DatabaseException e) {
        return e.denied() || e.unreachable() || e.contended() ? e : view.refusal(ColdgateException.reason(e));
    }

    @Override
    public boolean namesIgnoreCase() {
        return db.number("SELECT @@lower_case_table_names") != 0;
    }

    @Override
    public List<String> storedFunctions(String schema) {
        return db.strings(
                "SELECT LOWER(ROUTINE_NAME) FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_TYPE = 'FUNCTION'",
                schema);
    }

    @Override
    public Optional<ViewSourceTable> table(TableName name) {
        return LiveTable.read(db, name)
                .map(live -> new ViewSourceTable(
                        live,
                        db.strings(
                                "SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION",
                                name.schema(),
                                name.name())));
    }

    @Override
    public List<ServerObjects.ForeignKey> foreignKeys() {
        return ServerObjects.foreignKeys(db);
    }

    /** The connection must have been through {@link #enter}. */
    @Override
    public List<Column> resultColumns(ViewSettings view, String query) {
        String scratch = CatalogTables.PREFIX + "result";
        try {
            db.update("CREATE TEMPORARY TABLE " + scratch + " (" + ROW_ID_TYPE + " PRIMARY KEY) " + query + " LIMIT 0");
        } catch (DatabaseException e) {
            throw refusalUnlessPassing(view, e);
        }
        List<Column> described = columnsOf(db, scratch);
        db.update("DROP TEMPORARY TABLE " + scratch);
        return described;
    }
}
