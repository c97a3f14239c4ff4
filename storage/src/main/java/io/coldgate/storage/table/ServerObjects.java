package io.coldgate.storage.table;

import io.coldgate.storage.mysql.Database;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The stored programs and foreign keys of a whole server: everything that can reach a table without naming it. */
public record ServerObjects(List<StoredProgram> programs, List<ForeignKey> foreignKeys) {
    /**
     * One column of a foreign key.
     *
     * @param cascades whether changing or deleting a parent row changes child rows
     */
    public record ForeignKey(String name, TableName child, TableName parent, String parentColumn, boolean cascades) {}

    /** Follows a schema column in SQL. */
    public static final String USER_SCHEMA = " NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')";

    public static ServerObjects read(Database db) {
        List<StoredProgram> programs = new ArrayList<>();
        for (String query : List.of(
                "'VIEW', TABLE_SCHEMA, TABLE_NAME, VIEW_DEFINITION, NULL, NULL FROM information_schema.VIEWS WHERE TABLE_SCHEMA",
                "ROUTINE_TYPE, ROUTINE_SCHEMA, ROUTINE_NAME, ROUTINE_DEFINITION, NULL, NULL FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA",
                "'TRIGGER', TRIGGER_SCHEMA, TRIGGER_NAME, ACTION_STATEMENT, EVENT_OBJECT_TABLE, EVENT_MANIPULATION FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA",
                "'EVENT', EVENT_SCHEMA, EVENT_NAME, EVENT_DEFINITION, NULL, NULL FROM information_schema.EVENTS WHERE EVENT_SCHEMA")) {
            programs.addAll(db.list(
                    "SELECT " + query + USER_SCHEMA,
                    row -> new StoredProgram(
                            // MariaDB's packages hold routines, and are called by the package's name.
                            row.getString(1).startsWith("PACKAGE")
                                    ? StoredProgram.Kind.PROCEDURE
                                    : StoredProgram.Kind.valueOf(row.getString(1)),
                            new TableName(row.getString(2), row.getString(3)),
                            Objects.requireNonNullElse(row.getString(4), ""),
                            row.getString(5) == null ? null : new TableName(row.getString(2), row.getString(5)),
                            row.getString(6))));
        }
        Set<List<String>> cascading = new HashSet<>(db.list(
                "SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS"
                        + " WHERE (UPDATE_RULE IN ('CASCADE', 'SET NULL') OR DELETE_RULE IN ('CASCADE', 'SET NULL')) AND CONSTRAINT_SCHEMA"
                        + USER_SCHEMA,
                row -> List.of(row.getString(1), row.getString(2), row.getString(3))));
        List<ForeignKey> foreignKeys = db.list(
                "SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME"
                        + " FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_NAME IS NOT NULL AND TABLE_SCHEMA"
                        + USER_SCHEMA,
                row -> new ForeignKey(
                        row.getString(3),
                        new TableName(row.getString(1), row.getString(2)),
                        new TableName(row.getString(4), row.getString(5)),
                        row.getString(6),
                        cascading.contains(List.of(row.getString(1), row.getString(2), row.getString(3)))));
        return new ServerObjects(programs, foreignKeys);
    }
}
