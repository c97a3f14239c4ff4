package io.coldgate.archive.dependents;

import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** The stored programs and foreign keys of a whole server: everything that can reach a table without naming it. */
public record ServerObjects(List<StoredProgram> programs, List<ForeignKey> foreignKeys) {
    /** What happens to child rows when their parent is deleted or rekeyed. */
    public enum Rule {
        RESTRICT,
        CASCADE,
        SET_NULL;

        static Rule parse(String rule) {
            return rule.equals("CASCADE") ? CASCADE : rule.equals("SET NULL") ? SET_NULL : RESTRICT;
        }
    }

    /** A foreign key. Its two lists of columns pair up.
     *
     * @param computed whether the server itself sets a referenced column: it is generated, or has ON UPDATE
     */
    public record ForeignKey(
            String name,
            TableName child,
            List<String> childColumns,
            TableName parent,
            List<String> parentColumns,
            Rule onDelete,
            Rule onUpdate,
            boolean computed) {
        public Rule rule(boolean delete) {
            return delete ? onDelete : onUpdate;
        }

        /** Whether changing or deleting a parent row changes child rows. */
        public boolean cascades() {
            return onDelete != Rule.RESTRICT || onUpdate != Rule.RESTRICT;
        }
    }

    private record KeyPart(List<String> key, String column, TableName parent, String parentColumn) {}

    /** Follows a schema column in SQL. */
    public static final String USER_SCHEMA = " NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')";

    public static ServerObjects read(DbConnection db) {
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
        return new ServerObjects(programs, foreignKeys(db));
    }

    public static List<ForeignKey> foreignKeys(DbConnection db) {
        Map<List<String>, List<Rule>> rules = new HashMap<>();
        db.stream(
                "SELECT CONSTRAINT_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA"
                        + USER_SCHEMA,
                row -> rules.put(
                        List.of(row.getString(1), row.getString(2), row.getString(3)),
                        List.of(Rule.parse(row.getString(4)), Rule.parse(row.getString(5)))));
        Map<List<String>, List<KeyPart>> keys = db
                .list(
                        "SELECT TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME"
                                + " FROM information_schema.KEY_COLUMN_USAGE WHERE REFERENCED_TABLE_NAME IS NOT NULL AND TABLE_SCHEMA"
                                + USER_SCHEMA,
                        row -> new KeyPart(
                                List.of(row.getString(1), row.getString(2), row.getString(3)),
                                row.getString(4),
                                new TableName(row.getString(5), row.getString(6)),
                                row.getString(7)))
                .stream()
                .collect(Collectors.groupingBy(KeyPart::key, LinkedHashMap::new, Collectors.toList()));
        Set<List<String>> computed = computedColumns(
                db,
                keys.values().stream()
                        .map(parts -> parts.get(0).parent().name())
                        .distinct()
                        .toList());
        List<ForeignKey> all = new ArrayList<>();
        keys.forEach((key, parts) -> {
            // A key that was created between the two queries is assumed to cascade, which is the worst case.
            List<Rule> both = rules.getOrDefault(key, List.of(Rule.CASCADE, Rule.CASCADE));
            all.add(new ForeignKey(
                    key.get(2),
                    new TableName(key.get(0), key.get(1)),
                    parts.stream().map(KeyPart::column).toList(),
                    parts.get(0).parent(),
                    parts.stream().map(KeyPart::parentColumn).toList(),
                    both.get(0),
                    both.get(1),
                    parts.stream()
                            .anyMatch(part -> computed.contains(List.of(
                                    part.parent().schema(), part.parent().name(), part.parentColumn())))));
        });
        return all;
    }

    private static Set<List<String>> computedColumns(DbConnection db, List<String> tables) {
        return tables.isEmpty()
                ? Set.of()
                : new HashSet<>(db.list(
                        "SELECT TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME FROM information_schema.COLUMNS WHERE (GENERATION_EXPRESSION <> '' OR UPPER(EXTRA) LIKE '%ON UPDATE%') AND TABLE_NAME IN ("
                                + String.join(", ", Collections.nCopies(tables.size(), "?")) + ")",
                        row -> List.of(row.getString(1), row.getString(2), row.getString(3)),
                        tables.toArray()));
    }
}
